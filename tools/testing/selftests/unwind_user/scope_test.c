// SPDX-License-Identifier: GPL-2.0
/* Whose stacks an event gets, and who may ask for them. */
#include "lib/selftest.h"

WAITS_FOR_TABLES;

#define PARANOID	"/proc/sys/kernel/perf_event_paranoid"

struct task {
	pid_t tid;
	struct stack truth;
};

enum { PARENT, THREAD, CHILD, NR_TASKS };

static void *sample_task(void *argument)
{
	struct task *task = argument;

	task->tid = gettid();
	sample_here(&task->truth);
	return NULL;
}

static const struct task *sample_family(void)
{
	struct task *tasks = map_anonymous(NR_TASKS * sizeof(*tasks), PROT_READ | PROT_WRITE,
					   MAP_SHARED);
	pthread_t thread;
	pid_t child = fork();

	if (!child) {
		sample_task(&tasks[CHILD]);
		_exit(0);
	}
	REQUIRE(!pthread_create(&thread, NULL, sample_task, &tasks[THREAD]));
	sample_task(&tasks[PARENT]);
	REQUIRE(!pthread_join(thread, NULL) && exits_cleanly(child));
	return tasks;
}

FIXTURE(scope) {
	struct recorder *recorder;
};

FIXTURE_VARIANT(scope) {
	pid_t pid;
	bool inherit;
	unsigned int nr_tasks;
};

FIXTURE_VARIANT_ADD(scope, per_task) { THIS_THREAD, false, 1 };
FIXTURE_VARIANT_ADD(scope, inherited) { THIS_THREAD, true, NR_TASKS };
FIXTURE_VARIANT_ADD(scope, system_wide) { EVERY_TASK, false, NR_TASKS };

FIXTURE_SETUP(scope)
{
	struct perf_event_attr attr = marker_event();

	attr.inherit = variant->inherit;
	self->recorder = recorder_open(attr, variant->pid);
}

FIXTURE_TEARDOWN(scope) {}

TEST_F(scope, each_task_gets_its_own_stack)
{
	const struct task *tasks = sample_family();
	unsigned int i, j, nr = recorder_read(self->recorder);

	for (i = 0; i < NR_TASKS; i++) {
		unsigned int found = 0;

		for (j = 0; j < nr; j++) {
			const struct record *sample = self->recorder->samples.at[j];

			if (sample->tid != tasks[i].tid)
				continue;
			found++;
			EXPECT_TRUE(is_whole(sample, &tasks[i].truth));
		}
		EXPECT_EQ(i < variant->nr_tasks, found);
	}
}

TEST(other_tasks_records_stay_private)
{
	struct recorder *mine = recorder_open(marker_event(), THIS_THREAD);

	EXPECT_TRUE(target_is_whole("./target"));
	recorder_read(mine);
	EXPECT_EQ(0, mine->all.nr);
}

TEST(kernel_threads_are_promised_nothing)
{
	struct recorder *recorder;
	unsigned int i, idle = 0;

	recorder = recorder_open(tracepoint_event("sched/sched_switch"), EVERY_TASK);
	for (i = 0; idle < 10; i++) {
		const struct record *sample;

		/* The ring could fill while this task waited for other tasks' stacks. */
		ASSERT_TRUE(EVENTUALLY(recorder_peek(recorder) > i));
		sample = recorder->samples.at[i];
		if (sample->tid)
			continue;
		idle++;
		ASSERT_FALSE(sample->deferred);
		ASSERT_EQ(0, sample->frames.nr);
	}
}

FIXTURE(unprivileged) {
	struct perf_event_attr attr;
};

FIXTURE_SETUP(unprivileged)
{
	/* Either event fires with the stack that traced_syscall() reports. */
	self->attr = user_only(HAS_NMI_BREAKPOINTS ?
			       breakpoint_event((unsigned long)traced_syscall_end) :
			       marker_event());
	setting_change(PARANOID, "2");
}

TEARDOWN_RESTORES_SETTINGS(unprivileged)

TEST_F(unprivileged, samples_itself)
{
	struct recorder *recorder;
	struct stack truth;

	become_tester();
	recorder = recorder_open(self->attr, THIS_THREAD);
	sample_here(&truth);
	EXPECT_TRUE(is_whole(recorder_next(recorder), &truth));
}

TEST_F(unprivileged, has_tables_made)
{
	const char *program = fresh_copy("./target", NULL);
	struct perf_event_attr attr = user_only(marker_event());
	struct target target;

	become_tester();
	/* Become dumpable again, as after an exec, to be allowed to sample a child. */
	ASSERT_EQ(0, prctl(PR_SET_DUMPABLE, 1));
	EXPECT_TRUE(is_whole(target_sample(&target, program, attr), &target.truth));
}

TEST_F(unprivileged, gets_no_more_than_perf_allows)
{
	become_tester();
	EXPECT_LE(0, event_open(&self->attr, THIS_THREAD, -1));
	EXPECT_EQ(-EACCES, event_open(&self->attr, EVERY_TASK, 0));
	EXPECT_EQ(-EACCES, event_open(&self->attr, getppid(), -1));
	self->attr.exclude_kernel = 0;
	EXPECT_EQ(-EACCES, event_open(&self->attr, THIS_THREAD, -1));
}

/* Level 3 is Debian's, and its default. */
TEST_F(unprivileged, is_refused_at_paranoid_3)
{
	setting_change(PARANOID, "3");
	become_tester();
	EXPECT_EQ(-EACCES, event_open(&self->attr, THIS_THREAD, -1));
}

TEST_F(unprivileged, cannot_list_tables_or_choose_the_converter)
{
	become_tester();
	EXPECT_EQ(-1, open(MODULE_TABLES, O_RDONLY));
	EXPECT_EQ(EACCES, errno);
	EXPECT_EQ(-1, open(MODULE_CONVERTER, O_WRONLY));
	EXPECT_EQ(EACCES, errno);
}

TEST_HARNESS_MAIN
