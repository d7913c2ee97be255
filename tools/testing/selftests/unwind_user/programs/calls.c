// SPDX-License-Identifier: GPL-2.0
/*
 * An ordinary program for the stock tools to look at. Its stack runs through a library of
 * its own and through libc. Each argument is a step:
 *
 *  mark	call getppid() from marked()
 *  jit	the same, from beneath generated code that keeps a frame pointer
 *  spin	burn some CPU time in spinning()
 *  wait	print "waiting", and read an empty line
 */
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>

#include "../lib/jit.h"
#include "../lib/raw_syscall.h"
#include "../lib/system.h"

#define SPIN_CLOCKS	(CLOCKS_PER_SEC / 5)
#define SPIN_ROUNDS	1000000

hop_fn hop;

static own_frame void marked(void)
{
	raw_syscall(SYS_getppid, 0, 0, 0);
}

static own_frame void spinning(void)
{
	unsigned int i;

	for (i = 0; i < SPIN_ROUNDS; i++)
		asm volatile("");
}

static own_frame void inner(void *step)
{
	clock_t end = clock() + SPIN_CLOCKS;

	if (!strcmp(step, "mark")) {
		marked();
	} else if (!strcmp(step, "jit")) {
		jit_with_frame_pointer()(inner, "mark");
	} else if (!strcmp(step, "spin")) {
		while (clock() < end)
			spinning();
	} else {
		puts("waiting");
		fflush(stdout);
		REQUIRE(getchar() == '\n');
	}
}

static own_frame void outer(char *step)
{
	hop(inner, step);
}

int main(int argc, char **argv)
{
	while (*++argv)
		outer(*argv);
	return 0;
}
