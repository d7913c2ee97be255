// SPDX-License-Identifier: GPL-2.0
/* A small program, and a library for pauses.c. */
#include "bench.h"

#define ROUNDS	750000

long hop(const struct hop *next)
{
	return next->call(next + 1) + 1;
}

int main(void)
{
	for (long i = ROUNDS; i; i--)
		asm volatile("");
	return 0;
}
