// SPDX-License-Identifier: GPL-2.0
/* Samples, cookies and deferred records. */
#include "lib/selftest.h"

WAITS_FOR_TABLES;

TEST(record_follows_sample)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	long requests = module_stat("requests"), roots = module_stat("end.root");
	const struct record *sample, *record;
	struct stack truth;

	sample_here(&truth);
	sample = recorder_next(recorder);
	ASSERT_EQ(2, recorder->all.nr);
	record = recorder->all.at[1];

	EXPECT_TRUE(is_whole(sample, &truth));
	EXPECT_NE(0, sample->cookie);
	EXPECT_EQ(RECORD_DEFERRED, record->type);
	EXPECT_EQ(getpid(), record->pid);
	EXPECT_EQ(0, record->nr_markers);
	EXPECT_EQ(requests + 1, module_stat("requests"));
	EXPECT_EQ(roots + 1, module_stat("end.root"));
}

/* The registers are the same each time, as they would be if the module were looping. */
TEST(each_entry_has_its_own_cookie)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	const unsigned int entries = 50;
	struct stack truth;
	unsigned int i, j;

	for (i = 0; i < entries; i++)
		sample_here(&truth);

	ASSERT_EQ(entries, recorder_read(recorder));
	EXPECT_EQ(entries, recorder->deferred.nr);
	for (i = 0; i < entries; i++) {
		ASSERT_TRUE(is_whole(recorder->samples.at[i], &truth));
		for (j = 0; j < i; j++)
			ASSERT_NE(recorder->samples.at[j]->cookie, recorder->samples.at[i]->cookie);
	}
}

#if defined(__x86_64__)
#define SAVED_REGISTER	"r13"
#elif defined(__aarch64__)
#define SAVED_REGISTER	"x23"
#else
#define SAVED_REGISTER	"r9"
#endif

/* Nothing but a register that is no argument tells these faults apart. */
static void touch_pages(char *start, size_t size, size_t step)
{
	register char *page asm(SAVED_REGISTER) = start;

	for (; page < start + size; page += step) {
		asm volatile("" : "+r" (page) : : "memory");
		*page = 1;
	}
}

TEST(each_fault_of_a_loop_has_its_own_record)
{
	const size_t pages = 50, size = pages * getpagesize();
	char *buffer = map_anonymous(size, PROT_READ | PROT_WRITE, MAP_PRIVATE);
	struct perf_event_attr attr = tracepoint_event("kmem/mm_page_alloc");
	struct recorder *recorder;

	madvise(buffer, size, MADV_NOHUGEPAGE);
	attr.disabled = 1;
	recorder = recorder_open(attr, THIS_THREAD);
	recorder_enable(recorder, true);
	touch_pages(buffer, size, getpagesize());
	recorder_enable(recorder, false);

	EXPECT_LE(pages, recorder_read(recorder));
	EXPECT_LE(pages, recorder->deferred.nr);
}

TEST(sessions_share_a_cookie_and_a_walk)
{
	struct recorder *first = recorder_open(marker_event(), THIS_THREAD);
	struct recorder *second = recorder_open(marker_event(), THIS_THREAD);
	long walks = module_stat("walks");
	struct stack truth;

	sample_here(&truth);
	ASSERT_TRUE(is_whole(recorder_next(first), &truth));
	ASSERT_TRUE(is_whole(recorder_next(second), &truth));
	EXPECT_EQ(first->samples.at[0]->cookie, second->samples.at[0]->cookie);
	EXPECT_EQ(walks + 1, module_stat("walks"));
}

TEST(one_walk_for_a_thousand_events)
{
	struct perf_event_attr faults = software_event(PERF_COUNT_SW_PAGE_FAULTS);
	const size_t pages = 1000, size = pages * getpagesize();
	void *buffer = map_anonymous(size, PROT_READ | PROT_WRITE, MAP_PRIVATE);
	int zeros = open("/dev/zero", O_RDONLY);
	struct recorder *recorder;
	struct stack truth;
	unsigned int i;
	long walks;

	madvise(buffer, size, MADV_NOHUGEPAGE);
	faults.exclude_user = 1;
	faults.disabled = 1;
	recorder = recorder_open(faults, THIS_THREAD);

	walks = module_stat("deferred_walks");
	recorder_enable(recorder, true);
	ASSERT_EQ(size, traced_syscall(&truth, SYS_read, zeros, (long)buffer, size));
	recorder_enable(recorder, false);
	EXPECT_EQ(walks + 1, module_stat("deferred_walks"));

	/* Any more are the faults of the walk itself. */
	ASSERT_LE(pages, recorder_read(recorder));
	EXPECT_EQ(1, recorder->deferred.nr);
	for (i = 0; i < pages; i++) {
		ASSERT_LT(0, recorder->samples.at[i]->nr_kernel_frames);
		ASSERT_TRUE(is_whole(recorder->samples.at[i], &truth));
	}
}

TEST(sample_max_stack)
{
	struct perf_event_attr attr = marker_event();
	struct stack truth;
	unsigned int depth;

	/* Leave the whole allowance to user frames. */
	attr.exclude_callchain_kernel = 1;

	/* From one frame up to exactly as many as there are. */
	for (depth = 1; depth == 1 || depth <= truth.nr; depth++) {
		long cut = module_stat("end.depth_limit");
		const struct record *sample;
		struct recorder *recorder;

		attr.sample_max_stack = depth;
		recorder = recorder_open(attr, THIS_THREAD);
		sample_here(&truth);
		recorder_enable(recorder, false);

		sample = recorder_next(recorder);
		ASSERT_TRUE(stack_is_cut(sample->user, &truth, depth));
		EXPECT_EQ(depth < truth.nr ? UNWIND_USER_DEPTH_LIMIT : UNWIND_USER_ROOT,
			  sample->end);
		EXPECT_EQ(cut + (depth < truth.nr), module_stat("end.depth_limit"));
	}
}

TEST(each_session_has_its_own_depth)
{
	struct perf_event_attr attr = marker_event();
	struct recorder *shallow, *deep = recorder_open(attr, THIS_THREAD);
	const struct record *sample;
	struct stack truth;

	attr.sample_max_stack = 2;
	attr.exclude_callchain_kernel = 1;
	shallow = recorder_open(attr, THIS_THREAD);
	sample_here(&truth);

	EXPECT_TRUE(is_whole(recorder_next(deep), &truth));
	sample = recorder_next(shallow);
	EXPECT_TRUE(stack_is_cut(sample->user, &truth, attr.sample_max_stack));
	EXPECT_EQ(UNWIND_USER_DEPTH_LIMIT, sample->end);
}

TEST(records_go_to_defer_output_alone)
{
	struct perf_event_attr attr = marker_event();
	struct recorder *sampling, *tracking;
	const struct record *sample;
	struct stack truth;

	*event_flags(&attr) &= ~DEFER_OUTPUT;
	sampling = recorder_open(attr, THIS_THREAD);
	tracking = recorder_open(software_event(PERF_COUNT_SW_DUMMY), THIS_THREAD);
	sample_here(&truth);

	sample = recorder_next(sampling);
	EXPECT_EQ(0, sampling->deferred.nr);
	EXPECT_EQ(0, recorder_read(tracking));
	ASSERT_EQ(1, tracking->deferred.nr);
	EXPECT_EQ(sample->cookie, tracking->deferred.at[0]->cookie);
	EXPECT_TRUE(stack_equals(tracking->deferred.at[0]->user, &truth));
}

TEST(exclude_callchain_user)
{
	struct perf_event_attr attr = marker_event();
	long walks = module_stat("walks");
	const struct record *sample;
	struct recorder *recorder;
	struct stack truth;

	attr.exclude_callchain_user = 1;
	recorder = recorder_open(attr, THIS_THREAD);
	sample_here(&truth);

	sample = recorder_next(recorder);
	EXPECT_FALSE(sample->deferred);
	EXPECT_EQ(0, sample->frames.nr);
	EXPECT_EQ(0, recorder->deferred.nr);
	EXPECT_EQ(walks, module_stat("walks"));
}

TEST(plain_event_is_walked_at_once)
{
	struct perf_event_attr attr = undeferred(marker_event());
	const struct record *sample;
	struct recorder *recorder;
	struct stack truth;

	warm_up();
	recorder = recorder_open(attr, THIS_THREAD);
	sample_here(&truth);

	sample = recorder_next(recorder);
	EXPECT_FALSE(sample->deferred);
	EXPECT_TRUE(stack_equals(sample->user, &truth));
}

TEST(sleeping_task_gets_its_record_first_and_again)
{
	const struct record *asleep, *awake;
	struct recorder *recorder;
	struct target target;

	/* No walk can make the table or the map on the way to sleep, so earlier ones do. */
	ASSERT_TRUE(target_is_whole("./target"));
	target_fork(&target, "./target", NULL);
	recorder_open(from_exec(marker_event()), target.pid);
	recorder = recorder_open(from_exec(tracepoint_event("syscalls/sys_enter_read")),
				 target.pid);
	recorder_add(recorder, from_exec(tracepoint_event("syscalls/sys_exit_read")));

	target_advance(&target);
	asleep = recorder_next(recorder);
	EXPECT_TRUE(is_whole(asleep, &target.truth));

	target_finish(&target);
	awake = recorder_next(recorder);
	EXPECT_TRUE(is_whole(awake, &target.truth));
	EXPECT_EQ(asleep->cookie, awake->cookie);
}

TEST_HARNESS_MAIN
