// SPDX-License-Identifier: GPL-2.0
/* System calls that never return to the stack that made them. No table is ready beforehand. */
#include "lib/selftest.h"

WAITS_FOR_TABLES;

FIXTURE(cold) {
	struct target target;
	const char *program;
};

FIXTURE_SETUP(cold)
{
	self->program = fresh_copy("./target", NULL);
}

FIXTURE_TEARDOWN(cold) {}

static struct recorder *trace(const struct target *target, const char *tracepoint)
{
	return recorder_open(from_exec(tracepoint_event(tracepoint)), target->pid);
}

TEST_F(cold, exit)
{
	struct perf_event_attr attr = tracepoint_event("syscalls/sys_enter_exit_group");
	const struct record *sample = target_sample(&self->target, self->program, attr);

	EXPECT_TRUE(stack_equals(sample->user, &self->target.truth));
}

/* Which of its memory and its events a task loses first depends on the kernel. */
TEST_F(cold, exit_delivers_before_anything_is_torn_down)
{
	struct target *target = &self->target;
	struct recorder *exit, *teardown;

	target_fork(target, self->program, NULL);
	exit = trace(target, "syscalls/sys_enter_exit_group");
	target_advance(target);
	teardown = recorder_open(kprobe_event("exit_itimers"), target->pid);
	target_finish(target);

	ASSERT_TRUE(stack_equals(recorder_next(exit)->user, &target->truth));
	EXPECT_LT(recorder_last_chain(exit)->time, recorder_next(teardown)->time);
}

/* At this tracepoint, older kernels have already released the task's memory and events. */
TEST_F(cold, late_in_exit_nothing_is_promised)
{
	struct recorder *recorder = recorder_open(tracepoint_event("sched/sched_process_exit"),
						  EVERY_TASK);
	unsigned int i, found = 0;

	target_sample(&self->target, self->program, marker_event());
	recorder_read(recorder);
	for (i = 0; i < recorder->samples.nr; i++) {
		found += recorder->samples.at[i]->tid == self->target.pid;
		EXPECT_FALSE(recorder->samples.at[i]->deferred);
	}
	EXPECT_EQ(1, found);
}

/* A killed task is not held, so its stack comes when its events have left it. */
TEST_F(cold, killed_in_its_sleep)
{
	struct target *target = &self->target;
	const struct record *sample;
	struct recorder *recorder;

	target_fork(target, self->program, NULL);
	recorder = trace(target, "syscalls/sys_enter_read");
	target_advance(target);
	ASSERT_EQ(0, kill(target->pid, SIGKILL));
	ASSERT_FALSE(exits_cleanly(target->pid));

	sample = recorder_next(recorder);
	EXPECT_TRUE(is_whole(sample, &target->truth));
}

static bool is_at_entry_point(const struct record *sample, const struct target *target)
{
	const struct stack *truth = &target->truth;
	struct stack entry = { 1, { truth->ips[truth->nr - 1] - START_TO_RETURN } };

	return stack_equals(sample->user, &entry);
}

TEST_F(cold, exec)
{
	struct target *target = &self->target;
	struct recorder *entry, *exit;
	struct stack before;

	target_fork(target, self->program, fresh_copy("./target_large", NULL));
	target_advance(target);
	before = target->truth;
	entry = recorder_open(tracepoint_event("syscalls/sys_enter_execve"), target->pid);
	exit = recorder_open(tracepoint_event("syscalls/sys_exit_execve"), target->pid);
	target_advance(target);
	target_finish(target);

	EXPECT_TRUE(stack_equals(recorder_next(entry)->user, &before));

	/* The same kernel entry ends in the new program. */
	EXPECT_TRUE(is_at_entry_point(recorder_next(exit), target));
}

TEST_F(cold, failed_exec)
{
	struct target *target = &self->target;
	struct recorder *recorder;

	target_fork(target, self->program, "./no_such_program");
	recorder = trace(target, "syscalls/sys_enter_execve");
	target_advance(target);
	target_finish(target);
	EXPECT_TRUE(is_whole(recorder_next(recorder), &target->truth));
}

TEST_F(cold, inside_exec)
{
	struct perf_event_attr attr = tracepoint_event("sched/sched_process_exec");
	const struct record *sample = target_sample(&self->target, self->program, attr);

	EXPECT_TRUE(is_at_entry_point(sample, &self->target));
}

TEST_HARNESS_MAIN
