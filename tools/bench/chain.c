// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: chain FRAMES ROUNDS
 *
 * Spins at the bottom of a stack of FRAMES distinct functions, and prints when it
 * began and ended in nanoseconds.
 */
#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MAX_FRAMES	256

typedef long (*link_fn)(int left);

static const link_fn links[MAX_FRAMES];
static long rounds;

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static __attribute__((noipa)) long spin(void)
{
	long long start = now();

	for (long i = 0; i < rounds; i++)
		asm volatile("");
	return printf("%lld %lld\n", start, now());
}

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
		result = left ? links[left - 1](left - 1) : spin();	\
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

int main(int argc, char **argv)
{
	void *callers[MAX_FRAMES];
	int left;

	if (argc != 3)
		return 2;

	/* Less the frames from here up, the last link and spin(). */
	left = atoi(argv[1]) - backtrace(callers, MAX_FRAMES) - 2;
	rounds = atol(argv[2]);
	return left < 0 || left >= MAX_FRAMES ? 2 : links[left](left) < 0;
}
