// SPDX-License-Identifier: GPL-2.0
/* 32-bit tasks. The oracle has those without frame pointers. */
#include "lib/selftest.h"

WAITS_FOR_TABLES;

/* The tracepoints of single system calls do not fire for these tasks. */
static struct perf_event_attr waitpid_event(void)
{
	return tracepoint_event("sched/sched_process_wait");
}

TEST(program_without_libc)
{
	struct target target;

	EXPECT_TRUE(is_whole(target_sample(&target, "./compat_alone", waitpid_event()),
			     &target.truth));
}

/* The shadow stack ends at the caller of main(). Then come __libc_start_main() and _start. */
TEST(program_with_glibc)
{
	const struct record *sample;
	struct target target;
	struct stack known;

	sample = target_sample(&target, "./compat_glibc", waitpid_event());
	ASSERT_NE(NULL, sample->user);
	ASSERT_EQ(target.truth.nr + 2, sample->user->nr);
	known = *sample->user;
	known.nr -= 2;
	EXPECT_TRUE(stack_equals(&known, &target.truth));
	EXPECT_EQ(UNWIND_USER_ROOT, sample->end);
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
