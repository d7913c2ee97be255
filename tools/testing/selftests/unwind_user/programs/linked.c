// SPDX-License-Identifier: GPL-2.0
/* A target, as lib/target.h runs them, that is sampled beneath a function of glibc's. */
#include <stdlib.h>
#include <unistd.h>

#include "../lib/stack.h"

static struct stack truth;

static int sample_and_compare(const void *left, const void *right)
{
	sample_here(&truth);
	return 0;
}

int main(void)
{
	char bytes[2] = {};

	qsort(bytes, sizeof(bytes), 1, sample_and_compare);
	return write(STDOUT_FILENO, &truth, sizeof(truth)) < 0 || read(STDIN_FILENO, bytes, 1) != 1;
}
