/* SPDX-License-Identifier: GPL-2.0 */
/* Each test runs in a process of its own, so a sanitizer's report fails that test alone. */
#ifndef _HOST_HARNESS_H
#define _HOST_HARNESS_H

#include <stdio.h>

#include <unwind_user/port.h>

struct test {
	const char *name;
	void (*run)(void);
	struct test *next;
};

void register_test(struct test *test);

#define TEST(id)								\
	static void id(void);							\
	static void __attribute__((__constructor__)) register_##id(void)	\
	{									\
		static struct test test = { #id, id };				\
										\
		register_test(&test);						\
	}									\
	static void id(void)

/* A check that fails ends the test. */
void check_equal(u64 got, u64 wanted, const char *what, const char *file, int line);

#define CHECK_EQ(got, wanted)	check_equal(got, wanted, #got, __FILE__, __LINE__)
#define CHECK(condition)	check_equal(!!(condition), true, #condition, __FILE__, __LINE__)

/* Names the case at hand, for a failed check to print. */
extern char test_case[128];
#define CASE(...)	snprintf(test_case, sizeof(test_case), __VA_ARGS__)

/* The same numbers in each run, unless TEST_SEED in the environment chooses others. */
u64 random_u64(void);

static inline u64 random_below(u64 bound)
{
	return random_u64() % bound;
}

static inline bool one_in(u64 n)
{
	return !random_below(n);
}

#endif /* _HOST_HARNESS_H */
