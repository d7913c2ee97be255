// SPDX-License-Identifier: GPL-2.0
/* Signal frames. Each stack is sampled twice, the second time with its rules in the cache. */
#include "lib/selftest.h"

LOADS_OWN_TABLES_FIRST;

#define NR_PASSES	2
#define NR_NESTED	5
#define STACK_SIZE	(256 << 10)

static struct stack truth;
static unsigned int signals_left;
static void *handler_frame;
static unsigned long trampoline;

static void raise_again_or_sample(int signal)
{
	handler_frame = __builtin_frame_address(0);
	trampoline = (unsigned long)__builtin_return_address(0);
	if (--signals_left)
		raise(SIGUSR1);
	else
		sample_here(&truth);
}

static own_frame void sample_in_nested_handlers(unsigned int nr, int flags)
{
	struct sigaction action = {
		.sa_handler = raise_again_or_sample,
		.sa_flags = SA_NODEFER | flags,
	};

	REQUIRE(!sigaction(SIGUSR1, &action, NULL));
	signals_left = nr;
	raise(SIGUSR1);
}

static bool marks_each_trampoline(const struct record *chain, unsigned int expected)
{
	unsigned int i, nr = 0, trampolines[STACK_CAPACITY];

	for (i = 0; i < truth.nr; i++) {
		if (truth.ips[i] == trampoline)
			trampolines[nr++] = i;
	}
	return nr == expected && marks_signals(chain, trampolines, nr);
}

static bool nested_handlers_are_whole(unsigned int nr, int flags)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	bool whole = true;
	int pass;

	stay_on_this_cpu();
	for (pass = 0; pass < NR_PASSES; pass++) {
		sample_in_nested_handlers(nr, flags);
		whole &= is_whole(recorder_next(recorder), &truth);
		whole &= marks_each_trampoline(recorder_last_chain(recorder), nr);
	}
	return whole;
}

TEST(nested_handlers)
{
	EXPECT_TRUE(nested_handlers_are_whole(NR_NESTED, 0));
}

TEST(trampoline_at_the_depth_limit_is_marked)
{
	struct perf_event_attr attr = marker_event();
	struct recorder *recorder;
	const struct record *sample;

	attr.sample_max_stack = TRAMPOLINE_FRAME + 1;
	recorder = recorder_open(attr, THIS_THREAD);
	sample_in_nested_handlers(1, 0);

	sample = recorder_next(recorder);
	EXPECT_TRUE(stack_is_cut(sample->user, &truth, attr.sample_max_stack));
	EXPECT_EQ(UNWIND_USER_DEPTH_LIMIT, sample->end);
	ASSERT_EQ(1, recorder_last_chain(recorder)->nr_markers);
	EXPECT_EQ(TRAMPOLINE_FRAME, recorder_last_chain(recorder)->markers[0]);
}

TEST(plain_events_get_the_frames_without_markers)
{
	struct perf_event_attr attr = undeferred(marker_event());
	const struct record *sample;
	struct recorder *recorder;

	warm_up();
	recorder = recorder_open(attr, THIS_THREAD);
	sample_in_nested_handlers(NR_NESTED, 0);

	sample = recorder_next(recorder);
	EXPECT_TRUE(stack_equals(sample->user, &truth));
	EXPECT_EQ(0, sample->nr_markers);
}

FIXTURE(sigaltstack) {
	char *thread_stack;
};

/* Where the alternate stack starts, from where the thread's does. */
FIXTURE_VARIANT(sigaltstack) {
	long distance;
};

#define FAR	(64L << 20)

FIXTURE_VARIANT_ADD(sigaltstack, just_above) { STACK_SIZE };
FIXTURE_VARIANT_ADD(sigaltstack, just_below) { -STACK_SIZE };
FIXTURE_VARIANT_ADD(sigaltstack, far_above) { FAR };
FIXTURE_VARIANT_ADD(sigaltstack, far_below) { -FAR };

FIXTURE_SETUP(sigaltstack)
{
	self->thread_stack = map_anonymous(3 * FAR, PROT_READ | PROT_WRITE, MAP_PRIVATE) + FAR;
}

FIXTURE_TEARDOWN(sigaltstack) {}

static bool is_whole_from(void *alternate)
{
	REQUIRE(!sigaltstack(&(stack_t){ .ss_sp = alternate, .ss_size = STACK_SIZE }, NULL));
	return nested_handlers_are_whole(NR_NESTED, SA_ONSTACK) &&
	       handler_frame > alternate && handler_frame < alternate + STACK_SIZE;
}

static void *run_thread(void *alternate)
{
	return is_whole_from(alternate) ? alternate : NULL;
}

TEST_F(sigaltstack, leads_back_to_the_stack)
{
	pthread_attr_t attr;
	pthread_t thread;
	void *passed;

	pthread_attr_init(&attr);
	pthread_attr_setstack(&attr, self->thread_stack, STACK_SIZE);
	ASSERT_EQ(0, pthread_create(&thread, &attr, run_thread,
				    self->thread_stack + variant->distance));
	ASSERT_EQ(0, pthread_join(thread, &passed));
	EXPECT_NE(NULL, passed);
}

/* So the walk goes down to the interrupted frames, and then up across those of the handlers. */
TEST(sigaltstack_within_a_callers_frame)
{
	char alternate[STACK_SIZE];

	EXPECT_TRUE(is_whole_from(alternate));
}

TEST(registered_section_does_not_hide_the_trampoline)
{
	const unsigned int margin = 8;

	sample_in_nested_handlers(1, 0);
	ASSERT_EQ(0, section_add(sframe_outermost(trampoline - margin, 3 * margin)));
	EXPECT_TRUE(nested_handlers_are_whole(1, 0));
}

TEST_HARNESS_MAIN
