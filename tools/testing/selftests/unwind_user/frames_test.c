// SPDX-License-Identifier: GPL-2.0
/* The walker's choice of a rule, frame by frame. */
#include <setjmp.h>

#include "lib/selftest.h"

WAITS_FOR_TABLES;

FIXTURE(frames) {
	struct recorder *recorder;
	struct stack truth;
};

FIXTURE_SETUP(frames)
{
	stay_on_this_cpu();
	self->recorder = recorder_open(marker_event(), THIS_THREAD);
}

FIXTURE_TEARDOWN(frames) {}

TEST_F(frames, recursion)
{
	const unsigned int depth = 100;

	sample_at_depth(&self->truth, depth);
	ASSERT_LT(depth, self->truth.nr);
	EXPECT_TRUE(is_whole(recorder_next(self->recorder), &self->truth));
}

TEST_F(frames, recursion_past_the_system_limit)
{
	unsigned int limit = atoi(read_text("/proc/sys/kernel/perf_event_max_stack"));
	const struct record *sample;

	sample_at_depth(&self->truth, limit);
	sample = recorder_next(self->recorder);
	EXPECT_TRUE(stack_is_cut(sample->user, &self->truth, limit));
	EXPECT_EQ(UNWIND_USER_DEPTH_LIMIT, sample->end);
}

/* Its return address is the first byte of another function, whose rule differs. */
hop_fn ends_in_a_call, follows_the_call;
asm(".pushsection .text\n"
".globl ends_in_a_call, follows_the_call\n"
"ends_in_a_call:\n"
"	.cfi_startproc\n"
	ASM_OPEN_FRAME ASM_CALL_BACK
"	.cfi_endproc\n"
"follows_the_call:\n"
"	.cfi_startproc\n"
	ASM_RETURN
"	.cfi_endproc\n"
".popsection");

static jmp_buf escape;

static own_frame void sample_and_escape(void *truth)
{
	sample_here(truth);
	longjmp(escape, 1);
}

TEST_F(frames, noreturn_call_at_the_end_of_a_function)
{
	if (!setjmp(escape))
		ends_in_a_call(sample_and_escape, &self->truth);

	ASSERT_EQ((unsigned long)follows_the_call, self->truth.ips[3]);
	EXPECT_TRUE(is_whole(recorder_next(self->recorder), &self->truth));
}

TEST_F(frames, table_then_frame_pointer_then_table)
{
	hop_fn *hop = jit_with_frame_pointer();
	int pass;

	/* The second time, the rules come from the cache. */
	for (pass = 0; pass < 2; pass++) {
		sample_through(hop, &self->truth);
		EXPECT_TRUE(is_whole(recorder_next(self->recorder), &self->truth));
	}
}

TEST_F(frames, neither_table_nor_frame_pointer)
{
	long ends = module_stat("end.no_rule");
	const struct record *sample;

	sample_through(jit_frameless(SFRAME_V3).hop, &self->truth);
	sample = recorder_next(self->recorder);
	EXPECT_TRUE(stack_is_cut(sample->user, &self->truth, FRAMES_TO_HOP));
	EXPECT_EQ(UNWIND_USER_NO_RULE, sample->end);
	EXPECT_EQ(ends + 1, module_stat("end.no_rule"));
}

TEST(null_return_address_at_the_first_sp_is_the_root)
{
	struct recorder *recorder;
	struct target target;
	unsigned int i;

	stay_on_this_cpu();
	target_fork(&target, "./target", NULL);
	recorder = recorder_open(from_exec(marker_event()), target.pid);
	recorder_add(recorder, from_exec(tracepoint_event("syscalls/sys_enter_write")));
	target_advance(&target);
	target_finish(&target);

	ASSERT_EQ(2, recorder_read(recorder));
	for (i = 0; i < 2; i++)
		EXPECT_TRUE(is_whole(recorder->samples.at[i], &target.truth));
}

static struct stack *handler_truth;

static void sample_in_handler(int signal)
{
	sample_here(handler_truth);
}

TEST_F(frames, signal_frames_are_marked_as_exact)
{
	const unsigned int trampoline = TRAMPOLINE_FRAME;

	handler_truth = &self->truth;
	signal(SIGUSR1, sample_in_handler);
	raise(SIGUSR1);

	ASSERT_TRUE(is_whole(recorder_next(self->recorder), &self->truth));
	EXPECT_TRUE(marks_signals(self->recorder->deferred.at[0], &trampoline, 1));
}

TEST_HARNESS_MAIN
