// SPDX-License-Identifier: GPL-2.0
/* System calls that never return to the stack that made them. No table is ready beforehand. */
#include "lib/selftest.h"

WAITS_FOR_TABLES

FIXTURE(cold) {
	struct subject subject;
	const char *program;
};

FIXTURE_SETUP(cold)
{
	self->program = fresh_copy("./subject", NULL);
}

FIXTURE_TEARDOWN(cold)
{
}

static struct recorder *trace(const struct subject *subject, const char *tracepoint)
{
	return recorder_open(from_exec(tracepoint_event(tracepoint)), subject->pid);
}

TEST_F(cold, exit)
{
	struct perf_event_attr attr = tracepoint_event("syscalls/sys_enter_exit_group");
	const struct record *sample = subject_sample(&self->subject, self->program, attr);

	EXPECT_TRUE(stack_equals(sample->user, &self->subject.truth));
}

/* Which of its memory and its events a task loses first depends on the kernel. */
TEST_F(cold, exit_delivers_before_anything_is_torn_down)
{
	struct subject *subject = &self->subject;
	struct recorder *exit, *teardown;

	subject_fork(subject, self->program, NULL);
	exit = trace(subject, "syscalls/sys_enter_exit_group");
	subject_advance(subject);
	teardown = recorder_open(kprobe_event("exit_itimers"), subject->pid);
	subject_finish(subject);

	ASSERT_TRUE(stack_equals(recorder_next(exit)->user, &subject->truth));
	EXPECT_LT(recorder_last_chain(exit)->time, recorder_next(teardown)->time);
}

/* By then older kernels have let go of the task's memory and its own events. */
TEST_F(cold, late_in_exit_nothing_is_promised)
{
	struct recorder *recorder = recorder_open(tracepoint_event("sched/sched_process_exit"),
						  EVERY_TASK);
	unsigned int i, found = 0;

	subject_sample(&self->subject, self->program, marker_event());
	recorder_read(recorder);
	for (i = 0; i < recorder->samples.nr; i++) {
		found += recorder->samples.at[i]->tid == self->subject.pid;
		EXPECT_FALSE(recorder->samples.at[i]->deferred);
	}
	EXPECT_EQ(1, found);
}

/* Nothing waits for a table on behalf of a killed task, so the stack may be short. */
TEST_F(cold, killed_in_its_sleep)
{
	struct subject *subject = &self->subject;
	const struct record *sample;
	struct recorder *recorder;

	subject_fork(subject, self->program, NULL);
	recorder = trace(subject, "syscalls/sys_enter_read");
	subject_advance(subject);
	ASSERT_EQ(0, kill(subject->pid, SIGKILL));
	ASSERT_FALSE(exits_cleanly(subject->pid));

	sample = recorder_next(recorder);
	ASSERT_NE(NULL, sample->user);
	EXPECT_TRUE(stack_is_cut(sample->user, &subject->truth,
				 sample->end == UNWIND_USER_NOT_READY ? sample->user->nr :
									subject->truth.nr));
}

static bool is_at_entry_point(const struct record *sample, const struct subject *subject)
{
	const struct stack *truth = &subject->truth;
	struct stack entry = { 1, { truth->ips[truth->nr - 1] - START_TO_RETURN } };

	return stack_equals(sample->user, &entry);
}

TEST_F(cold, exec)
{
	struct subject *subject = &self->subject;
	struct recorder *entry, *exit;
	struct stack before;

	subject_fork(subject, self->program, fresh_copy("./subject_large", NULL));
	subject_advance(subject);
	before = subject->truth;
	entry = recorder_open(tracepoint_event("syscalls/sys_enter_execve"), subject->pid);
	exit = recorder_open(tracepoint_event("syscalls/sys_exit_execve"), subject->pid);
	subject_advance(subject);
	subject_finish(subject);

	EXPECT_TRUE(stack_equals(recorder_next(entry)->user, &before));

	/* The same kernel entry ends in the new program. */
	EXPECT_TRUE(is_at_entry_point(recorder_next(exit), subject));
}

TEST_F(cold, failed_exec)
{
	struct subject *subject = &self->subject;
	struct recorder *recorder;

	subject_fork(subject, self->program, "./no_such_program");
	recorder = trace(subject, "syscalls/sys_enter_execve");
	subject_advance(subject);
	subject_finish(subject);
	EXPECT_TRUE(is_whole(recorder_next(recorder), &subject->truth));
}

TEST_F(cold, inside_exec)
{
	struct perf_event_attr attr = tracepoint_event("sched/sched_process_exec");
	const struct record *sample = subject_sample(&self->subject, self->program, attr);

	EXPECT_TRUE(is_at_entry_point(sample, &self->subject));
}

TEST_HARNESS_MAIN
