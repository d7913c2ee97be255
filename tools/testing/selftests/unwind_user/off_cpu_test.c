// SPDX-License-Identifier: GPL-2.0
/* A task that falls asleep before its stack can be walked, and does not wake. */
#include <sys/ioctl.h>

#include "lib/selftest.h"

WAITS_FOR_TABLES;

FIXTURE(off_cpu) {
	struct perf_event_attr attr;
	struct target target;
};

FIXTURE_VARIANT(off_cpu) {
	bool by_tracepoint;
	bool system_wide;
};

FIXTURE_VARIANT_ADD(off_cpu, sched_switch) { true, false };
FIXTURE_VARIANT_ADD(off_cpu, sched_switch_system_wide) { true, true };
FIXTURE_VARIANT_ADD(off_cpu, context_switches) { false, false };

FIXTURE_SETUP(off_cpu)
{
	self->attr = variant->by_tracepoint ? tracepoint_event("sched/sched_switch") :
					      software_event(PERF_COUNT_SW_CONTEXT_SWITCHES);
	stay_on_this_cpu();
	target_fork(&self->target, fresh_copy("./target", NULL), NULL);
	/* If it were preempted, it would be sampled and copy its own stack before it sleeps. */
	REQUIRE(!sched_setscheduler(self->target.pid, SCHED_FIFO, &(struct sched_param){ 1 }));
}

FIXTURE_TEARDOWN(off_cpu)
{
	settings_restore();
}

/* On a slow guest, the switches of all tasks fill a ring before the target sleeps. */
static void keep_only_switches_of(const struct recorder *recorder, pid_t pid)
{
	unsigned int i;
	char filter[32];

	snprintf(filter, sizeof(filter), "prev_pid == %d", pid);
	for (i = recorder->nr_rings; i < recorder->nr_events; i++)
		REQUIRE(!ioctl(recorder->events[i], PERF_EVENT_IOC_SET_FILTER, filter));
}

/* This task shares the target's CPU, so it is often running when the stack is delivered. */
TEST_F(off_cpu, gets_its_stack_and_nobody_else_does)
{
	struct target *target = &self->target;
	struct recorder *recorder, *mine;
	unsigned int i;

	mine = recorder_open(marker_event(), THIS_THREAD);
	recorder = variant->system_wide ? recorder_open(self->attr, EVERY_TASK) :
					  recorder_open(from_exec(self->attr), target->pid);
	if (variant->system_wide)
		keep_only_switches_of(recorder, target->pid);
	target_advance(target);

	/* Spin without sleeping, to be the running task at the delivery. */
	do {
		recorder_read(recorder);
	} while (!recorder_last_of(recorder, target->pid)->user);
	EXPECT_TRUE(is_whole(recorder_last_of(recorder, target->pid), &target->truth));
	EXPECT_TRUE(is_asleep(target->pid));

	recorder_read(mine);
	for (i = 0; i < mine->all.nr; i++)
		EXPECT_EQ(getpid(), mine->all.at[i]->pid);
	target_finish(target);
}

/* The kernel reports a loss with the next record, and in the name of whoever writes that. */
TEST_F(off_cpu, keeps_its_name_after_lost_records)
{
	struct target *target = &self->target;
	struct recorder *recorder = recorder_open(from_exec(self->attr), target->pid);
	struct perf_event_mmap_page *ring = recorder->rings[0];

	module_hold_converter();
	/* The ring then seems to be full. */
	ring->data_tail = ring->data_head + 1;
	target_advance(target);
	ASSERT_TRUE(EVENTUALLY(is_asleep(target->pid)));
	ring->data_tail = ring->data_head;
	recorder->losses_due = 1;
	module_release_converter();

	ASSERT_TRUE(EVENTUALLY(!recorder_read(recorder) && recorder->deferred.nr));
	EXPECT_EQ(0, recorder->losses_due);
	EXPECT_EQ(target->pid, recorder->deferred.at[0]->tid);
	target_finish(target);
}

TEST_HARNESS_MAIN
