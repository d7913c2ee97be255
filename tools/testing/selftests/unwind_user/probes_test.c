// SPDX-License-Identifier: GPL-2.0
/* uprobes on compiled code, on any architecture. uprobes_test has x86-64's many kinds. */
#include "lib/selftest.h"

LOADS_OWN_TABLES_FIRST;

static struct stack truth;

static own_frame void note_callers(void (*callback)(void *), void *argument)
{
	stack_of_callers(&truth);
}

static own_frame void probed(void (*callback)(void *), void *argument)
{
	callback(argument);
}

/* glibc cannot get past a return probe, so a stand-in is called from the same instruction. */
static own_frame void call_probed(void (*callback)(void *))
{
	void (*hops[])(void (*)(void *), void *) = { note_callers, probed };
	unsigned int i;

	for (i = 0; i < 2; i++) {
		asm("" : "+r" (i));	/* or the loop is unrolled */
		hops[i](callback, NULL);
	}
}

static void do_nothing(void *argument)
{
}

static void mark(void *argument)
{
	getppid();
}

TEST(at_entry)
{
	struct recorder *recorder = recorder_open(uprobe_event(probed, ON_ENTRY), THIS_THREAD);
	const struct record *sample;

	call_probed(do_nothing);
	sample = recorder_next(recorder);
	ASSERT_TRUE(stack_ends_with(sample->user, &truth));
	EXPECT_EQ(1 + truth.nr, sample->user->nr);
	EXPECT_EQ((unsigned long)probed, sample->user->ips[0]);
}

TEST(at_return)
{
	struct recorder *recorder = recorder_open(uprobe_event(probed, ON_RETURN), THIS_THREAD);

	call_probed(do_nothing);
	EXPECT_TRUE(is_whole(recorder_next(recorder), &truth));
}

TEST(beneath_a_return_probe)
{
	struct recorder *returns = recorder_open(uprobe_event(probed, ON_RETURN), THIS_THREAD);
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	const struct record *sample;

	call_probed(mark);
	ASSERT_EQ(1, recorder_read(returns));
	sample = recorder_next(recorder);
	EXPECT_TRUE(stack_ends_with(sample->user, &truth));
	EXPECT_EQ(UNWIND_USER_ROOT, sample->end);
}

TEST_HARNESS_MAIN
