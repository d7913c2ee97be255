// SPDX-License-Identifier: GPL-2.0
/* Maps and tables are made ahead for profiled processes, and for no others. */
#include <sys/stat.h>
#include <time.h>

#include "lib/selftest.h"
#include "lib/tracefs.h"

WAITS_FOR_TABLES;

FIXTURE(ahead) {
	struct image image;
	const char *path;
};

FIXTURE_SETUP(ahead)
{
	self->image = image_read("./libhop.so");
	self->path = image_write_new(&self->image);
}

FIXTURE_TEARDOWN(ahead) {}

static bool has_table(const char *path)
{
	REQUIRE(EVENTUALLY(module_is_idle()));
	return strstr(read_text(MODULE_TABLES), path);
}

/* Return: whether @test passed in a child, which has no map. */
#define IN_CHILD(test) ({			\
	pid_t pid = fork_bound();		\
						\
	if (!pid)				\
		_exit(!(test));			\
	exits_cleanly(pid);			\
})

TEST_F(ahead, when_a_profiler_attaches)
{
	pid_t pid = fork_bound();

	if (!pid) {
		image_map(&self->image, self->path);
		raise(SIGSTOP);
	}
	ASSERT_EQ(pid, waitpid(pid, NULL, WUNTRACED));
	EXPECT_FALSE(has_table(self->path));
	recorder_open(undeferred(marker_event()), pid);
	EXPECT_TRUE(has_table(self->path));
}

TEST_F(ahead, when_a_profiled_child_maps_code)
{
	struct perf_event_attr attr = undeferred(marker_event());

	attr.inherit = 1;
	recorder_open(attr, THIS_THREAD);
	ASSERT_TRUE(IN_CHILD(image_map(&self->image, self->path)));
	EXPECT_TRUE(has_table(self->path));
}

static bool maps_code_without_a_map(const struct image *image, const char *path)
{
	long spaces = module_stat("address_spaces");

	return image_map(image, path) && module_stat("address_spaces") <= spaces;
}

TEST_F(ahead, not_for_a_bystander)
{
	recorder_open(marker_event(), THIS_THREAD);
	EXPECT_TRUE(IN_CHILD(maps_code_without_a_map(&self->image, self->path)));
	EXPECT_FALSE(has_table(self->path));
}

TEST_F(ahead, first_stock_stack_is_whole_without_a_map)
{
	struct recorder *recorder = recorder_open(undeferred(marker_event()), EVERY_TASK);
	struct stack *truth = map_anonymous(sizeof(*truth), PROT_READ | PROT_WRITE, MAP_SHARED);
	hop_fn *hop = image_map(&self->image, self->path);
	pid_t child;

	ASSERT_EQ(0, module_prepare(hop));
	child = fork_bound();
	if (!child) {
		sample_through(hop, truth);
		_exit(0);
	}
	ASSERT_TRUE(exits_cleanly(child));
	recorder_read(recorder);
	EXPECT_TRUE(stack_equals(recorder_last_of(recorder, child)->user, truth));
}

#ifdef __x86_64__
static bool spin_for_some_ticks(void)
{
	while (clock() < CLOCKS_PER_SEC / 50)
		;
	return true;
}

/* A walk with interrupts off leaves the mmap lock to an irq_work, whose interrupt is traced too. */
TEST_F(ahead, walks_by_the_vmas_do_not_fire_each_other_for_ever)
{
	long walks = module_stat("walks");
	unsigned int i;

	ASSERT_EQ(0, mkdir(TRACEFS "/instances/loop", 0700));
	EXPECT_EQ(0, trace_write("loop", "options/userstacktrace", "1"));
	EXPECT_EQ(0, trace_write("loop", "events/irq_vectors/local_timer_entry/enable", "1"));
	EXPECT_EQ(0, trace_write("loop", "events/irq_vectors/irq_work_exit/enable", "1"));

	EXPECT_TRUE(EVENTUALLY(module_stat("watching")));
	for (i = 0; i < 20; i++)
		EXPECT_TRUE(IN_CHILD(spin_for_some_ticks()));
	EXPECT_EQ(0, rmdir(TRACEFS "/instances/loop"));
	EXPECT_LT(walks + 20, module_stat("walks"));
}
#endif

/*
 * The second event fires on the way to user mode, just after the first has had its one frame.
 * More task work would loop. A shared mapping gets no table ahead.
 */
TEST_F(ahead, walk_that_may_not_queue_work_still_asks)
{
	struct perf_event_attr shallow = marker_event();
	struct recorder *recorder;
	struct stack truth;
	void *code;

	code = mmap(NULL, self->image.size, PROT_READ | PROT_EXEC, MAP_SHARED,
		    open(self->path, O_RDONLY), 0);
	ASSERT_NE(MAP_FAILED, code);
	shallow.sample_max_stack = 1;
	recorder_open(shallow, THIS_THREAD);
	recorder = recorder_open(undeferred(kprobe_event("blkcg_maybe_throttle_current")),
				 THIS_THREAD);
	sample_through(code + self->image.hop, &truth);
	recorder_enable(recorder, false);
	EXPECT_TRUE(EVENTUALLY(has_table(self->path)));
}

#define NR_PAGES	64
#define NR_CHANGES	300

/* Two libraries with different rules are mapped over each other, in pieces, amid other memory. */
TEST_F(ahead, map_follows_random_changes)
{
	struct image images[] = { self->image, image_read("./libhop_large.so") };
	int files[] = { open("./libhop.so", O_RDONLY), open("./libhop_large.so", O_RDONLY) };
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	const size_t page = getpagesize();
	char *area = map_anonymous(NR_PAGES * page, PROT_NONE, MAP_PRIVATE);
	hop_fn *hops[NR_PAGES] = {};
	int i, change;

	srandom(15);
	for (change = 0; change < NR_CHANGES; change++) {
		int first = random() % NR_PAGES, nr = 1 + random() % 4, kind = random() % 2;
		char *start = area + first * page;

		nr = first + nr > NR_PAGES ? NR_PAGES - first : nr;
		if (random() % 4 == 0)
			ASSERT_EQ(0, madvise(start, nr * page, MADV_DONTNEED));
		if (random() % 3 == 0) {
			ASSERT_EQ(start, mmap(start, nr * page, kind ? PROT_EXEC : PROT_NONE,
					      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
			memset(hops + first, 0, nr * sizeof(*hops));
		} else {
			ASSERT_EQ(start, mmap(start, nr * page, PROT_READ | PROT_EXEC,
					      MAP_PRIVATE | MAP_FIXED, files[kind],
					      images[kind].hop & -page));
			memset(hops + first, 0, nr * sizeof(*hops));
			hops[first] = (void *)start + images[kind].hop % page;
		}

		for (i = change % 8; i < NR_PAGES; i += 8) {
			if (hops[i])
				ASSERT_TRUE(walks_through(recorder, hops[i]));
		}
		recorder_forget(recorder);
	}
}

TEST_HARNESS_MAIN
