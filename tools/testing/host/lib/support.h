/* SPDX-License-Identifier: GPL-2.0 */
/* For the tests in C and their helper functions, which check with assert(). */
#ifndef _HOST_SUPPORT_H
#define _HOST_SUPPORT_H

#undef NDEBUG
#include <assert.h>
#include <stdio.h>

#include <unwind_user/port.h>

/* Describes the current iteration of a loop. The text is printed if an assertion fails. */
extern char test_case[128];
#define CASE(...)	snprintf(test_case, sizeof(test_case), __VA_ARGS__)

/* Gives the same numbers in each run, unless TEST_SEED in the environment chooses others. */
u64 random_u64(void);

static inline u64 random_below(u64 bound)
{
	return random_u64() % bound;
}

static inline bool one_in(u64 n)
{
	return !random_below(n);
}

#endif /* _HOST_SUPPORT_H */
