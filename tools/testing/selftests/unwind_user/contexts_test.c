// SPDX-License-Identifier: GPL-2.0
/* Requests from awkward places. A livelock shows as a time-out or an overflowing ring. */
#include "lib/selftest.h"

LOADS_OWN_TABLES_FIRST;

#define PADDING		(32 << 10)

static own_frame void spin_until_sampled(struct recorder *recorder, struct stack *callers)
{
	stack_of_callers(callers);
	recorder_enable(recorder, true);
	while (__atomic_load_n(&recorder->rings[0]->data_head, __ATOMIC_RELAXED) < 16 << 10)
		sched_yield();
	recorder_enable(recorder, false);
}

/* s390x lets interrupts in before it has switched to a task's memory. */
static bool may_be_amid_switch(const struct record *sample)
{
#ifdef __s390x__
	return !sample->deferred && sample->nr_kernel_frames && sample->frames.nr == 1;
#else
	return false;
#endif
}

TEST(timer_interrupt)
{
	struct perf_event_attr attr = timer_event();
	struct recorder *recorder;
	struct stack callers;
	unsigned int i;

	warm_up();
	attr.disabled = 1;
	recorder = recorder_open(attr, THIS_THREAD);
	spin_until_sampled(recorder, &callers);

	ASSERT_LT(10, recorder_read(recorder));
	for (i = 0; i < recorder->samples.nr; i++) {
		const struct record *sample = recorder->samples.at[i];

		ASSERT_TRUE(may_be_amid_switch(sample) || stack_ends_with(sample->user, &callers));
	}
	EXPECT_LT(0, recorder->deferred.nr);
}

#if HAS_NMI_BREAKPOINTS
TEST(nmi)
{
	struct perf_event_attr attr = breakpoint_event(kernel_symbol(SYSCALL_FUNCTION("getppid")));
	struct recorder *recorder = recorder_open(attr, THIS_THREAD);
	const struct record *sample;
	struct stack truth;

	sample_here(&truth);
	sample = recorder_next(recorder);
	EXPECT_LT(0, sample->nr_kernel_frames);
	EXPECT_TRUE(is_whole(sample, &truth));
}
#endif

static void ignore_signal(int signal)
{
}

/* The kernel points the registers at the handler before it runs the deferred walk. */
TEST(system_call_that_ends_in_a_signal_handler)
{
	struct recorder *recorder = recorder_open(tracepoint_event("syscalls/sys_enter_kill"),
						  THIS_THREAD);
	struct stack truth;

	signal(SIGUSR1, ignore_signal);
	ASSERT_EQ(0, traced_syscall(&truth, SYS_kill, getpid(), SIGUSR1, 0));
	EXPECT_TRUE(is_whole(recorder_next(recorder), &truth));
}

struct paged_stack {
	struct recorder *marker, *faults;
	unsigned long dropped;
	struct stack truth;
};

static own_frame void drop_return_address(struct paged_stack *test)
{
	char padding[PADDING];

	test->dropped = (unsigned long)(padding + PADDING / 2) & -getpagesize();
	traced_syscall(&test->truth, SYS_madvise, test->dropped, PADDING, MADV_DONTNEED);
}

static own_frame void *run_on_paged_stack(void *argument)
{
	struct paged_stack *test = argument;
	char padding[PADDING];

	asm volatile("" : : "r" (padding) : "memory");
	test->marker = recorder_open(tracepoint_event("syscalls/sys_exit_madvise"), THIS_THREAD);
	test->faults = recorder_open(software_event(PERF_COUNT_SW_PAGE_FAULTS), THIS_THREAD);
	drop_return_address(test);
	recorder_enable(test->marker, false);
	return NULL;
}

/* Shared memory keeps its contents when its pages are unmapped, as swap would. */
TEST(walk_faults_in_the_stack_and_is_sampled_doing_so)
{
	const size_t size = 1 << 20;
	unsigned int i, faults_in_walk = 0;
	struct paged_stack test;
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstack(&attr, map_anonymous(size, PROT_READ | PROT_WRITE, MAP_SHARED), size);
	ASSERT_EQ(0, pthread_create(&thread, &attr, run_on_paged_stack, &test));
	ASSERT_EQ(0, pthread_join(thread, NULL));

	EXPECT_TRUE(is_whole(recorder_next(test.marker), &test.truth));
	recorder_read(test.faults);
	for (i = 0; i < test.faults->samples.nr; i++) {
		const struct record *fault = test.faults->samples.at[i];

		if (fault->nr_kernel_frames && fault->address - test.dropped < PADDING)
			faults_in_walk++;
	}
	EXPECT_LT(0, faults_in_walk);
	EXPECT_EQ(0, recorder_orphans(test.faults));
}

FIXTURE(probe) {
	struct recorder *recorder;
};

FIXTURE_VARIANT(probe) {
	struct perf_event_attr (*event)(const char *name);
	const char *name;
	bool nested;		/* in the module, which need not be re-entrant */
};

FIXTURE_VARIANT_ADD(probe, in_the_request) { kprobe_event, "task_work_add", true };
FIXTURE_VARIANT_ADD(probe, at_system_call_exit) { tracepoint_event, "raw_syscalls/sys_exit" };
FIXTURE_VARIANT_ADD(probe, before_the_walk) { kprobe_event, "task_work_run" };
FIXTURE_VARIANT_ADD(probe, in_the_walk) { kprobe_event, "unwind_user:uw_walk" };
/* A request from here queues work, which brings the task back here. */
FIXTURE_VARIANT_ADD(probe, after_the_walk) { kprobe_event, "blkcg_maybe_throttle_current" };

FIXTURE_SETUP(probe)
{
	unsigned long function = kernel_symbol(SYSCALL_FUNCTION("getppid"));

	warm_up();
	/* The kernel does not run one probe inside another, but it does inside these. */
	self->recorder = recorder_open(HAS_NMI_BREAKPOINTS ? breakpoint_event(function) :
				       marker_event(), THIS_THREAD);
	recorder_add(self->recorder, variant->event(variant->name));
}

FIXTURE_TEARDOWN(probe) {}

TEST_F(probe, does_not_livelock)
{
	const unsigned int entries = 10;
	unsigned int i, in_entries = 0;
	struct stack truth;

	for (i = 0; i < entries; i++)
		sample_here(&truth);
	recorder_enable(self->recorder, false);

	recorder_read(self->recorder);
	for (i = 0; i < self->recorder->samples.nr; i++) {
		const struct record *sample = self->recorder->samples.at[i];

		ASSERT_NE(NULL, sample->user);
		if (sample->user->nr && sample->user->ips[0] != truth.ips[0])
			continue;
		in_entries++;
		if (variant->nested && !sample->deferred && sample->user->nr <= 1)
			continue;
		ASSERT_TRUE(stack_equals(sample->user, &truth));
	}
	/* The probe fired in each as well, unless perf saw it as a recursion of the marker. */
	EXPECT_LE(variant->nested && !HAS_NMI_BREAKPOINTS ? entries : 2 * entries, in_entries);
}

TEST_HARNESS_MAIN
