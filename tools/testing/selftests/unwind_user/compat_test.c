// SPDX-License-Identifier: GPL-2.0
/* 32-bit tasks, which are walked by their frame pointers. */
#include "lib/selftest.h"

WAITS_FOR_TABLES;

/* The tracepoints of single system calls do not fire for these tasks. */
static struct perf_event_attr waitpid_event(void)
{
	return tracepoint_event("sched/sched_process_wait");
}

TEST(chain_that_ends_in_null_is_whole)
{
	struct target target;

	EXPECT_TRUE(is_whole(target_sample(&target, "./compat_alone", waitpid_event()),
			     &target.truth));
}

/* glibc has no frame pointers, so the chain goes no further than the caller of main(). */
TEST(program_with_glibc)
{
	const struct record *sample;
	struct target target;

	sample = target_sample(&target, "./compat_glibc", waitpid_event());
	EXPECT_TRUE(stack_equals(sample->user, &target.truth));
}

TEST(plain_event)
{
	struct perf_event_attr attr = undeferred(waitpid_event());
	const struct record *sample;
	struct target target;

	sample = target_sample(&target, "./compat_alone", attr);
	EXPECT_FALSE(sample->deferred);
	EXPECT_TRUE(stack_equals(sample->user, &target.truth));
}

TEST_HARNESS_MAIN
