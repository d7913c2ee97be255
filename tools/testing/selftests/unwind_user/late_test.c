// SPDX-License-Identifier: GPL-2.0
/* Where a table is missing, the stack waits and the task runs on. */
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "lib/selftest.h"
#include "lib/tracefs.h"

WAITS_FOR_TABLES;

#define TRIGGER	"events/syscalls/sys_enter_getppid/trigger"

FIXTURE(late) {
	struct image image;
	hop_fn *hop;		/* in a file whose conversion does not end until it is released */
};

static hop_fn *map_new(const struct image *image)
{
	return image_map(image, image_write_new(image));
}

FIXTURE_SETUP(late)
{
	self->image = image_read("./libhop.so");
	warm_up();
	REQUIRE(EVENTUALLY(module_is_idle()));
	module_hold_converter();
	self->hop = map_new(&self->image);
}

FIXTURE_TEARDOWN_PARENT(late)
{
	module_release_converter();
	trace_write(NULL, TRIGGER, "!userstacktrace");
	trace_write(NULL, "trace", "\n");
	settings_restore();
	EXPECT_TRUE(EVENTUALLY(module_is_idle()));
	EXPECT_TRUE(EVENTUALLY(!module_stat("waiting_stack_bytes")));
}

static long times_asleep(void)
{
	struct rusage usage;

	REQUIRE(!getrusage(RUSAGE_THREAD, &usage));
	return usage.ru_nvcsw;
}

/* Return: whether the thread was put to sleep while it was sampled in new files. */
static bool sleeps_in_new_files(const struct image *image, struct stack *truths, unsigned int nr)
{
	char paths[nr][64];
	unsigned int i;
	long before;

	for (i = 0; i < nr; i++)
		strcpy(paths[i], image_write_new(image));

	before = times_asleep();
	for (i = 0; i < nr; i++)
		sample_through(image_map(image, paths[i]), &truths[i]);
	return times_asleep() != before;
}

static void expect_whole(struct __test_metadata *_metadata, struct recorder *recorder,
			 const struct stack *truths, unsigned int nr)
{
	unsigned int i;

	module_release_converter();
	ASSERT_EQ(nr, recorder_read(recorder));
	for (i = 0; i < nr; i++)
		EXPECT_TRUE(is_whole(recorder->samples.at[i], &truths[i]));
}

TEST_F(late, task_is_not_put_to_sleep)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	static struct stack truths[12];

	EXPECT_FALSE(sleeps_in_new_files(&self->image, truths, ARRAY_SIZE(truths)));
	EXPECT_EQ(ARRAY_SIZE(truths), module_stat("waiting_stacks"));
	expect_whole(_metadata, recorder, truths, ARRAY_SIZE(truths));
}

TEST_F(late, real_time_task_is_not_put_to_sleep)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	static struct stack truths[3];

	ASSERT_EQ(0, sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	EXPECT_FALSE(sleeps_in_new_files(&self->image, truths, ARRAY_SIZE(truths)));
	expect_whole(_metadata, recorder, truths, ARRAY_SIZE(truths));
}

TEST_F(late, stock_walk_puts_no_task_to_sleep)
{
	struct recorder *recorder = recorder_open(undeferred(marker_event()), THIS_THREAD);
	static struct stack truths[12];

	EXPECT_FALSE(sleeps_in_new_files(&self->image, truths, ARRAY_SIZE(truths)));
	EXPECT_EQ(ARRAY_SIZE(truths), recorder_peek(recorder));
	EXPECT_EQ(0, module_stat("waiting_stacks"));
}

/* The other library has other rules at the same addresses. */
TEST_F(late, mappings_are_those_of_the_sample)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	struct image other = image_read("./libhop_large.so");
	static struct stack truths[2];
	hop_fn *hop;

	sample_through(self->hop, &truths[0]);
	hop = mmap((void *)self->hop - self->image.hop, other.size, PROT_READ | PROT_EXEC,
		   MAP_PRIVATE | MAP_FIXED, open(image_write_new(&other), O_RDONLY), 0) + other.hop;
	ASSERT_EQ(self->hop, hop);
	sample_through(hop, &truths[1]);
	image_unmap(&other, hop);
	expect_whole(_metadata, recorder, truths, ARRAY_SIZE(truths));
}

static hop_fn *inner_hop;
static struct stack inner_truth;

static void sample_through_inner_hop(void *unused)
{
	sample_through(inner_hop, &inner_truth);
}

static void sample_in_handler(int number)
{
	sample_through_inner_hop(NULL);
}

TEST_F(late, signal_frame_is_walked_in_the_copy)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);

	inner_hop = self->hop;
	signal(SIGUSR1, sample_in_handler);
	raise(SIGUSR1);
	expect_whole(_metadata, recorder, &inner_truth, 1);
	EXPECT_EQ(2, recorder_last_chain(recorder)->nr_markers);
}

/* glibc cannot get past the JIT's code, so the truth is that of a walk with all tables. */
TEST_F(late, section_that_is_removed_meanwhile_still_serves)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	struct jit jit = jit_frameless(SFRAME_V3);
	struct stack outer;
	int i;

	inner_hop = self->hop;
	stack_of_callers(&outer);
	for (i = 0; i < 2; i++) {
		asm("" : "+r" (i));	/* or the loop is unrolled */
		ASSERT_EQ(0, section_add(jit.section));
		jit.hop(sample_through_inner_hop, NULL);
		ASSERT_EQ(0, section_remove(jit.section.code_start, 0));
		EXPECT_EQ(!i, module_stat("waiting_stacks"));
		module_release_converter();
		ASSERT_EQ(i + 1, recorder_read(recorder));
	}
	EXPECT_TRUE(is_whole(recorder->samples.at[0], recorder->samples.at[1]->user));
	EXPECT_TRUE(stack_ends_with(recorder->samples.at[0]->user, &outer));
}

static struct recorder *open_inherited(pid_t pid)
{
	struct perf_event_attr attr = marker_event();

	attr.inherit = 1;
	return recorder_open(attr, pid);
}

TEST_F(late, child_exits_or_execs_without_its_stack)
{
	struct stack *truths = map_anonymous(2 * sizeof(*truths), PROT_READ | PROT_WRITE,
					     MAP_SHARED);
	struct recorder *recorder = open_inherited(THIS_THREAD);
	pid_t pids[2];
	int i;

	for (i = 0; i < 2; i++) {
		pids[i] = fork_bound();
		if (!pids[i]) {
			sample_through(self->hop, &truths[i]);
			if (i)
				execl("/bin/true", "true", NULL);
			_exit(i);
		}
		ASSERT_TRUE(exits_cleanly(pids[i]));
	}

	recorder_enable(recorder, false);
	EXPECT_EQ(2, module_stat("waiting_stacks"));
	expect_whole(_metadata, recorder, truths, 2);
	for (i = 0; i < 2; i++)
		EXPECT_EQ(pids[i], recorder->deferred.at[i]->pid);
}

/* Return: a child that samples itself once it is continued, and exits. */
static pid_t fork_sampled(hop_fn *hop, struct stack *truth)
{
	pid_t pid = fork_bound();

	if (!pid) {
		raise(SIGSTOP);
		sample_through(hop, truth);
		_exit(0);
	}
	REQUIRE(waitpid(pid, NULL, WUNTRACED) == pid);
	return pid;
}

/* perf stops reading when its workload has gone. */
TEST_F(late, exit_of_the_recordings_target_waits)
{
	struct stack *truth = map_anonymous(sizeof(*truth), PROT_READ | PROT_WRITE, MAP_SHARED);
	pid_t pid = fork_sampled(self->hop, truth);
	struct recorder *recorder = open_inherited(pid);

	kill(pid, SIGCONT);
	ASSERT_TRUE(EVENTUALLY(module_stat("waiting_stacks")));
	usleep(200000);
	EXPECT_EQ(0, waitpid(pid, NULL, WNOHANG));

	module_release_converter();
	ASSERT_TRUE(exits_cleanly(pid));
	ASSERT_EQ(1, recorder_peek(recorder));
	EXPECT_TRUE(is_whole(recorder->samples.at[0], truth));
}

TEST_F(late, real_time_target_exits_without_its_stack)
{
	struct stack *truth = map_anonymous(sizeof(*truth), PROT_READ | PROT_WRITE, MAP_SHARED);
	pid_t pid = fork_sampled(self->hop, truth);
	struct recorder *recorder = open_inherited(pid);

	ASSERT_EQ(0, sched_setscheduler(pid, SCHED_FIFO, &(struct sched_param){ 1 }));
	kill(pid, SIGCONT);
	ASSERT_TRUE(exits_cleanly(pid));
	EXPECT_EQ(1, module_stat("waiting_stacks"));
	expect_whole(_metadata, recorder, truth, 1);
}

TEST_F(late, disabling_the_event_waits)
{
	struct recorder *recorder = recorder_open(marker_event(), EVERY_TASK);
	struct stack truth;
	unsigned int i;

	sample_through(self->hop, &truth);
	module_release_converter();
	for (i = 0; i < recorder->nr_events; i++)
		ASSERT_EQ(0, ioctl(recorder->events[i], PERF_EVENT_IOC_DISABLE, 0));

	recorder_peek(recorder);
	EXPECT_TRUE(is_whole(recorder_last_of(recorder, getpid()), &truth));
}

/* Readers sort by time, and take a thread's next record for that of its waiting samples. */
TEST_F(late, record_has_its_place_in_time)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	static struct stack truths[2];

	sample_through(self->hop, &truths[0]);
	sample_here(&truths[1]);
	recorder_peek(recorder);
	EXPECT_EQ(1, recorder->deferred.nr);
	EXPECT_TRUE(is_whole(recorder->samples.at[1], &truths[1]));

	expect_whole(_metadata, recorder, truths, 2);
	EXPECT_LE(recorder->samples.at[0]->time, recorder->deferred.at[0]->time);
	EXPECT_GE(recorder->samples.at[1]->time, recorder->deferred.at[0]->time);
}

TEST_F(late, recording_that_began_later_gets_nothing)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD), *others[2];
	struct stack truth;
	unsigned int i;

	sample_through(self->hop, &truth);
	others[0] = recorder_open(software_event(PERF_COUNT_SW_DUMMY), THIS_THREAD);
	others[1] = recorder_open(software_event(PERF_COUNT_SW_DUMMY), EVERY_TASK);
	expect_whole(_metadata, recorder, &truth, 1);
	for (i = 0; i < ARRAY_SIZE(others); i++) {
		recorder_read(others[i]);
		EXPECT_EQ(0, others[i]->all.nr);
	}
}

TEST_F(late, recording_may_be_closed_first)
{
	struct recorder *recorder = open_inherited(THIS_THREAD);
	long late_walks = module_stat("late_walks");
	struct stack truth;
	unsigned int i;

	sample_through(self->hop, &truth);
	for (i = 0; i < recorder->nr_rings; i++)
		munmap(recorder->rings[i], getpagesize() + recorder->rings[i]->data_size);
	for (i = 0; i < recorder->nr_events; i++)
		close(recorder->events[i]);

	module_release_converter();
	module_await_stacks();
	EXPECT_EQ(late_walks + 1, module_stat("late_walks"));
}

TEST_F(late, copies_stay_under_the_memory_limit)
{
	const long limit_mb = (module_stat("table_bytes") >> 20) + 2;
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	unsigned int i, nr_whole = 0;
	struct stack truth;
	char limit[16];

	sprintf(limit, "%ld", limit_mb);
	setting_change(MODULE_MAX_MEMORY_MB, limit);
	for (i = 0; !recorder->deferred.nr; i++) {
		ASSERT_GT(limit_mb << 10, i);
		sample_through(self->hop, &truth);
		recorder_peek(recorder);
	}
	EXPECT_EQ(UNWIND_USER_MEMORY_LIMIT, recorder->deferred.at[0]->end);
	EXPECT_GE(limit_mb << 19, module_stat("waiting_stack_bytes"));
	EXPECT_LT(20, module_stat("waiting_stacks"));

	module_release_converter();
	for (i = recorder_read(recorder); i--;) {
		ASSERT_TRUE(stack_is_not_wrong(recorder->samples.at[i]->user, &truth));
		nr_whole += recorder->samples.at[i]->end == UNWIND_USER_ROOT;
	}
	EXPECT_LT(20, nr_whole);
}

TEST_F(late, trigger_logs_the_stack_before_it_is_removed)
{
	const struct traced *traced;
	struct stack truth;

	ASSERT_EQ(0, trace_write(NULL, "trace", "\n"));
	ASSERT_EQ(0, trace_write(NULL, TRIGGER, "userstacktrace if common_pid == %d", getpid()));
	sample_through(self->hop, &truth);
	EXPECT_EQ(1, module_stat("waiting_stacks"));

	module_release_converter();
	ASSERT_EQ(0, trace_write(NULL, TRIGGER, "!userstacktrace"));
	EXPECT_EQ(0, module_stat("waiting_stacks"));
	traced = trace_stacks(NULL, getpid());
	ASSERT_EQ(1, traced->nr_stacks);
	EXPECT_EQ(traced->cookies[0], traced->stacks[0].cookie);
	EXPECT_EQ(getpid(), traced->stacks[0].pid);
	EXPECT_TRUE(stack_equals(&traced->stacks[0].frames, &truth));
}

TEST_HARNESS_MAIN
