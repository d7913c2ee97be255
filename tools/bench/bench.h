/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BENCH_H
#define _BENCH_H

#include <err.h>
#include <time.h>

#define MUST(condition)						\
	do {							\
		if (!(condition))				\
			err(1, "failed: %s", #condition);	\
	} while (0)

/* Nanoseconds, which under --icount are instructions. */
static inline long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* One of an array of functions, each of which calls the next. */
struct hop {
	long (*call)(const struct hop *next);
};

long descend(int frames, long (*bottom)(void));

#endif /* _BENCH_H */
