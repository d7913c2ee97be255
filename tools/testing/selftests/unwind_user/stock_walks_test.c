// SPDX-License-Identifier: GPL-2.0
/* Ordinary call chains, which cannot wait for a table: cold, warm, and turned off. */
#include <limits.h>
#include <sys/personality.h>

#include "lib/selftest.h"

WAITS_FOR_TABLES;

#define STOCK_TOOLS	"/sys/module/unwind_user/parameters/stock_tools"
#define MARKER		"syscalls/sys_enter_getppid"
/* A target makes this call with the same stack as its first. */
#define LAST_CALL	"syscalls/sys_enter_exit_group"
#define WAIT		"sched/sched_process_wait"

static struct perf_event_attr plain_event(const char *tracepoint)
{
	return undeferred(tracepoint_event(tracepoint));
}

static void prepare_tables(const char *arguments)
{
	char command[PATH_MAX];

	snprintf(command, sizeof(command), "unwindctl load %s >/dev/null", arguments);
	REQUIRE(!system(command));
}

static bool is_listed(const char *path)
{
	char name[PATH_MAX] = "";

	REQUIRE(readlink(path, name, sizeof(name) - 1) > 0);
	return strstr(read_text(MODULE_TABLES), name);
}

FIXTURE(cold) {};

FIXTURE_SETUP(cold)
{
	module_hold_converter();
}

FIXTURE_TEARDOWN_PARENT(cold)
{
	module_release_converter();
	settings_restore();
}

TEST_F(cold, walk_is_cut_and_a_later_one_is_whole)
{
	const char *path = fresh_copy("./target", NULL);
	struct recorder *first, *last;
	struct target target;

	target_fork(&target, path, NULL);
	first = recorder_open(from_exec(plain_event(MARKER)), target.pid);
	last = recorder_open(from_exec(plain_event(LAST_CALL)), target.pid);
	target_advance(&target);
	EXPECT_LT(recorder_next(first)->user->nr, target.truth.nr);

	module_release_converter();
	ASSERT_TRUE(EVENTUALLY(is_listed(path)));
	target_finish(&target);
	EXPECT_TRUE(stack_equals(recorder_next(last)->user, &target.truth));
}

/* A large process's map is not rebuilt for each new library, and must still cover the old code. */
TEST(large_process_stays_whole)
{
	static const long gibibytes_away[] = { -2, -1000, -2000, -3000, 2 };
	int file = open("./target", O_RDONLY);
	struct recorder *recorder;
	struct stack truth;
	unsigned int i;

	for (i = 0; i < 2000; i++)
		map_anonymous(1, PROT_NONE, MAP_SHARED);
	warm_up();
	recorder = recorder_open(plain_event(MARKER), THIS_THREAD);

	for (i = 0; i < ARRAY_SIZE(gibibytes_away); i++)
		ASSERT_NE(MAP_FAILED, mmap((void *)plain_event + gibibytes_away[i] * (1L << 30), 1,
					   PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0));
	sample_here(&truth);
	EXPECT_TRUE(stack_equals(recorder_next(recorder)->user, &truth));
}

FIXTURE(loaded) {};

FIXTURE_VARIANT(loaded) {
	bool goes_idle;
};

FIXTURE_VARIANT_ADD(loaded, just_now) { false };
FIXTURE_VARIANT_ADD(loaded, before_going_idle) { true };

FIXTURE_SETUP(loaded) {}
FIXTURE_TEARDOWN(loaded) {}

TEST_F(loaded, file_has_its_first_sample_whole)
{
	const char *path = fresh_copy("./target", NULL);
	const struct record *sample;
	struct target target;

	prepare_tables(path);
	if (variant->goes_idle)
		ASSERT_TRUE(EVENTUALLY(!module_stat("watching")));

	sample = target_sample(&target, path, plain_event(MARKER));
	EXPECT_TRUE(stack_equals(sample->user, &target.truth));
}

TEST_F(loaded, process_has_its_first_sample_whole)
{
	struct recorder *recorder;
	struct target target;
	char arguments[32];

	target_fork(&target, fresh_copy("./target", NULL), NULL);
	target_advance(&target);
	snprintf(arguments, sizeof(arguments), "--pid %d", target.pid);
	prepare_tables(arguments);
	if (variant->goes_idle)
		ASSERT_TRUE(EVENTUALLY(!module_stat("watching")));

	recorder = recorder_open(plain_event(LAST_CALL), target.pid);
	target_finish(&target);
	EXPECT_TRUE(stack_equals(recorder_next(recorder)->user, &target.truth));
}

/* @min_frames is what the kernel must find by itself, or a comparison would show nothing. */
struct program {
	const char *path;
	const char *argument;
	const char *tracepoint;
	unsigned int sample;
	unsigned int min_frames;
};

/* Every run has the same addresses. */
static const struct stack *run(const struct program *program, const char *path)
{
	struct perf_event_attr attr = from_exec(plain_event(program->tracepoint));
	struct recorder *recorder;
	struct target target;

	REQUIRE(personality(ADDR_NO_RANDOMIZE) >= 0);
	attr.inherit = 1;
	target_fork(&target, path, program->argument);
	recorder = recorder_open(attr, target.pid);
	/* One byte starts it, and one is for those that wait. */
	REQUIRE(write(target.input, "\n\n", 2) == 2);
	REQUIRE(exits_cleanly(target.pid));
	REQUIRE(recorder_read(recorder) > program->sample);
	return recorder->samples.at[program->sample]->user;
}

/* Debian's s390x libraries have no back chain, so the kernel's walker gets nowhere. */
#ifndef __s390x__

/* The kernel skips the caller of a function without a frame, so ours may have more between. */
static bool has_all_of(const struct stack *seen, const struct stack *kernels)
{
	unsigned int i, found = 0;

	for (i = 0; i < seen->nr && found < kernels->nr; i++)
		found += seen->ips[i] == kernels->ips[found];
	/* stack_equals() is false here, and is called to print both stacks. */
	return found == kernels->nr || stack_equals(seen, kernels);
}

FIXTURE(frame_pointers) {};

FIXTURE_VARIANT(frame_pointers) {
	struct program program;
};

#define PROGRAM(name, ...)	FIXTURE_VARIANT_ADD(frame_pointers, name) { __VA_ARGS__ }

PROGRAM(with_glibc, { "./calls_fp", "mark", MARKER, 0, 5 });
PROGRAM(generated_code, { "./calls_fp", "jit", MARKER, 0, 7 });
#ifdef __x86_64__
PROGRAM(alone, { "./target_fp", NULL, MARKER, 0, 7 });
PROGRAM(compat_alone, { "./compat_alone", NULL, WAIT, 0, 8 });
PROGRAM(compat_glibc, { "./compat_glibc", NULL, WAIT, 0, 8 });
PROGRAM(goroutine, { "./go_calls", NULL, MARKER, 1, 23 });
#endif

FIXTURE_SETUP(frame_pointers) {}

FIXTURE_TEARDOWN(frame_pointers)
{
	settings_restore();
}

TEST_F(frame_pointers, no_worse_than_the_kernel)
{
	const struct program *program = &variant->program;
	const char *path = fresh_copy(program->path, NULL);
	const struct stack *kernels;

	setting_change(STOCK_TOOLS, "N");
	kernels = run(program, program->path);
	ASSERT_GE(kernels->nr, program->min_frames);
	settings_restore();

	EXPECT_TRUE(has_all_of(run(program, path), kernels));

	prepare_tables(program->path);
	EXPECT_TRUE(has_all_of(run(program, program->path), kernels));
}

#endif

FIXTURE(turned_off) {};

FIXTURE_SETUP(turned_off) {}

FIXTURE_TEARDOWN(turned_off)
{
	module_load(MODULE);
	settings_restore();
}

/* The test above relies on this: stock_tools=N gives the kernel's own stacks. */
TEST_F(turned_off, gives_what_the_kernel_does)
{
	static const struct program programs[] = {
		{ "./target", NULL, MARKER },
		{ "./calls_fp", "jit", MARKER },
	};
	const struct stack *whole, *off[ARRAY_SIZE(programs)];
	unsigned int i;
	long walks;

	prepare_tables("./target ./calls_fp");
	whole = run(&programs[0], programs[0].path);

	setting_change(STOCK_TOOLS, "N");
	walks = module_stat("walks");
	for (i = 0; i < ARRAY_SIZE(programs); i++)
		off[i] = run(&programs[i], programs[i].path);
	EXPECT_EQ(walks, module_stat("walks"));
	EXPECT_LT(off[0]->nr, whole->nr);

	module_unload(MODULE);
	for (i = 0; i < ARRAY_SIZE(programs); i++) {
		const struct stack *kernels = run(&programs[i], programs[i].path);

		EXPECT_TRUE(kernel_has_own_walker() ? stack_equals(off[i], kernels) : !off[i]->nr);
	}
}

TEST_HARNESS_MAIN
