// SPDX-License-Identifier: GPL-2.0
/* With UNWIND_USER_AT_ONCE, a sample in user mode is deferred only if its stack gains by that. */
#include <dlfcn.h>
#include <linux/unwind_user_perf.h>

#include "lib/selftest.h"

WAITS_FOR_TABLES;

#define MAX_STACK	"/proc/sys/kernel/perf_event_max_stack"

static struct stack callers;
static volatile char *page;
static unsigned int signals_left;

static struct perf_event_attr at_once(struct perf_event_attr attr)
{
	attr.sig_data = UNWIND_USER_AT_ONCE;
	return attr;
}

static struct perf_event_attr faults(void)
{
	return user_only(software_event(PERF_COUNT_SW_PAGE_FAULTS));
}

static own_frame void touch(void *unused)
{
	page = map_anonymous(getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE);
	stack_of_callers(&callers);
	*page = 1;
}

static const struct record *sample_of_touch(struct recorder *recorder)
{
	unsigned int i = recorder_read(recorder);

	while (i--) {
		if (recorder->samples.at[i]->address == (unsigned long)page)
			return recorder->samples.at[i];
	}
	errx(1, "the fault has no sample");
}

static bool is_touch(const struct record *sample)
{
	return stack_ends_with(sample->user, &callers) && sample->user->nr == callers.nr + 1 &&
	       sample->end == UNWIND_USER_ROOT;
}

static void raise_again_or_touch(int signal)
{
	if (--signals_left)
		raise(SIGUSR1);
	else
		touch(NULL);
}

static void touch_in_handlers(unsigned int nr)
{
	struct sigaction action = { .sa_handler = raise_again_or_touch, .sa_flags = SA_NODEFER };

	REQUIRE(!sigaction(SIGUSR1, &action, NULL));
	signals_left = nr;
	raise(SIGUSR1);
}

TEST(whole_stack_is_in_its_sample)
{
	struct recorder *asking = recorder_open(at_once(faults()), THIS_THREAD);
	struct recorder *other = recorder_open(faults(), THIS_THREAD);

	warm_up();
	touch(NULL);
	EXPECT_TRUE(is_touch(sample_of_touch(asking)));
	EXPECT_FALSE(sample_of_touch(asking)->deferred);
	EXPECT_TRUE(is_touch(sample_of_touch(other)));
	EXPECT_TRUE(sample_of_touch(other)->deferred);
}

TEST(sample_in_the_kernel_is_deferred)
{
	struct recorder *recorder;
	struct stack truth;

	warm_up();
	recorder = recorder_open(at_once(marker_event()), THIS_THREAD);
	sample_here(&truth);
	EXPECT_TRUE(is_whole(recorder_next(recorder), &truth));
}

FIXTURE(new_file) {};
FIXTURE_SETUP(new_file) {}
TEARDOWN_RESTORES_SETTINGS(new_file);

TEST_F(new_file, stack_waits_for_its_table)
{
	struct recorder *recorder = recorder_open(at_once(faults()), THIS_THREAD);
	struct image image = image_read("./libhop.so");
	hop_fn *hop;

	warm_up();
	module_hold_converter();
	hop = dlsym(dlopen(image_write_new(&image), RTLD_NOW), "hop");
	ASSERT_NE(NULL, hop);
	hop(touch, NULL);
	module_release_converter();

	EXPECT_TRUE(is_touch(sample_of_touch(recorder)));
	EXPECT_TRUE(sample_of_touch(recorder)->deferred);
}

TEST(depth_limit_is_told)
{
	struct perf_event_attr attr = at_once(faults());
	const struct record *sample;
	struct recorder *recorder;

	attr.sample_max_stack = 3;
	recorder = recorder_open(attr, THIS_THREAD);
	warm_up();
	touch(NULL);

	sample = sample_of_touch(recorder);
	EXPECT_FALSE(sample->deferred);
	EXPECT_EQ(UNWIND_USER_DEPTH_LIMIT, sample->end);
	ASSERT_EQ(attr.sample_max_stack, sample->user->nr);
	EXPECT_EQ(0, memcmp(sample->user->ips + 1, callers.ips, 2 * sizeof(*callers.ips)));
}

TEST(signal_frames_are_marked)
{
	struct recorder *recorder = recorder_open(at_once(faults()), THIS_THREAD);
	const struct record *sample;

	warm_up();
	touch_in_handlers(2);

	sample = sample_of_touch(recorder);
	EXPECT_FALSE(sample->deferred);
	EXPECT_TRUE(is_touch(sample));
	EXPECT_EQ(4, sample->nr_markers);
}

static own_frame void touch_in_handlers_at_depth(unsigned int nr, unsigned int depth)
{
	if (depth)
		touch_in_handlers_at_depth(nr, depth - 1);
	else
		touch_in_handlers(nr);
}

/* Each signal takes two markers, and a chain has room for eight beside its frames. */
TEST(stack_whose_markers_do_not_fit_is_deferred)
{
	struct recorder *recorder = recorder_open(at_once(faults()), THIS_THREAD);
	unsigned int limit = atoi(read_text(MAX_STACK));
	const struct record *sample;

	warm_up();
	touch_in_handlers_at_depth(6, limit);

	sample = sample_of_touch(recorder);
	EXPECT_TRUE(sample->deferred);
	EXPECT_EQ(UNWIND_USER_DEPTH_LIMIT, sample->end);
	ASSERT_EQ(limit, sample->user->nr);
	EXPECT_EQ(0, memcmp(sample->user->ips + 1, callers.ips, (limit - 1) * sizeof(*callers.ips)));
}

TEST_HARNESS_MAIN
