// SPDX-License-Identifier: GPL-2.0
/* A stack of distinct functions, of any depth. */
#include <err.h>
#include <execinfo.h>

#include "bench.h"

#define MAX_FRAMES	256

typedef long (*link_fn)(int left);

static const link_fn links[MAX_FRAMES];
static long (*at_bottom)(void);

/* Frames of several sizes, some of which save registers. */
#define LINK(a, b)							\
	static __attribute__((noipa)) long link_##a##b(int left)	\
	{								\
		char local[8 + 0x##b * 24];				\
		long result;						\
									\
		asm volatile("" : : "r"(local) : "memory");		\
		if (0x##a##b % 3 == 0)					\
			asm volatile("" : : : "rbx", "r12");		\
		result = left ? links[left - 1](left - 1) : at_bottom();	\
		return result + (0x##a##b % 2 ? left : 0x##a##b + 1);	\
	}
#define NAME(a, b)	link_##a##b,

#define SIXTEEN(M, a)							\
	M(a, 0) M(a, 1) M(a, 2) M(a, 3) M(a, 4) M(a, 5) M(a, 6) M(a, 7)	\
	M(a, 8) M(a, 9) M(a, A) M(a, B) M(a, C) M(a, D) M(a, E) M(a, F)
#define ALL(M)									\
	SIXTEEN(M, 0) SIXTEEN(M, 1) SIXTEEN(M, 2) SIXTEEN(M, 3) SIXTEEN(M, 4)	\
	SIXTEEN(M, 5) SIXTEEN(M, 6) SIXTEEN(M, 7) SIXTEEN(M, 8) SIXTEEN(M, 9)	\
	SIXTEEN(M, A) SIXTEEN(M, B) SIXTEEN(M, C) SIXTEEN(M, D) SIXTEEN(M, E)	\
	SIXTEEN(M, F)

ALL(LINK)
static const link_fn links[MAX_FRAMES] = { ALL(NAME) };

/* Calls @bottom so that it is the last of @frames, counted from the root. */
long descend(int frames, long (*bottom)(void))
{
	void *callers[MAX_FRAMES];
	/* Subtract the frames from here to the root, the last link, and @bottom. */
	int left = frames - backtrace(callers, MAX_FRAMES) - 2;

	if (left < 0 || left >= MAX_FRAMES)
		errx(2, "cannot make a stack of %d frames", frames);
	at_bottom = bottom;
	return links[left](left) + 1;
}
