// SPDX-License-Identifier: GPL-2.0
/*
 * Fails the first allocation of an operation, then the second, and so on until it makes no
 * more. Each time the result is right or refused, and the next attempt succeeds. What
 * the error paths leak or free twice is for the kernel's checkers to find.
 */
#include <sys/mount.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "lib/faults.h"
#include "lib/selftest.h"
#include "lib/tracefs.h"

WAITS_FOR_TABLES;

#define JOBS		60
#define LONGEST_FUNCTION	4096
#define TRIGGER		"events/syscalls/sys_enter_getppid/trigger"
#define PID_FIFO	"/tmp/converter-pids"

FIXTURE(each) {
	struct image image;
	unsigned int nth;
};

FIXTURE_SETUP(each)
{
	faults_confine(FAULTS_ANY_DEPTH);
	self->image = image_read("./libhop_sframe.so");
	self->nth = 0;
	use_private_mounts();
	REQUIRE(!mount("none", "/mnt", "tmpfs", 0, NULL));
}

FIXTURE_TEARDOWN_PARENT(each)
{
	settings_restore();
	module_load(MODULE);
}

#define EXPECT_SOME_FAILED(at_least) do {			\
	TH_LOG("%u allocations failed", self->nth - 1);		\
	EXPECT_LT(at_least, self->nth);				\
} while (0)

TEST_F_TIMEOUT(each, of_loading, 2000)
{
	unsigned int refusals = 0;
	bool failed;

	faults_confine(FAULTS_OWN_DEPTH);
	module_unload(MODULE);
	do {
		int error;

		faults_arm(getpid(), ++self->nth);
		error = module_insert("");
		failed = faults_disarm(getpid());
		ASSERT_TRUE(failed || !error);
		ASSERT_EQ(!error, !access("/proc/unwind_user", F_OK));
		refusals += !!error;
		if (!error)
			module_unload(MODULE);
	} while (failed);
	EXPECT_SOME_FAILED(10);
	EXPECT_LT(10, refusals);
}

/* The second section is the first change after a fork, and so copies the set of sections. */
static void add_two_sections(const struct jit *jit, unsigned int nth)
{
	int first, second, status;
	bool failed;
	pid_t child;

	faults_arm(getpid(), nth);
	first = section_add(sframe_outermost(4096, 1));
	child = fork_bound();
	if (!child) {
		REQUIRE(first || !section_query(4096, &(struct unwind_user_section){}));
		raise(SIGSTOP);
	}
	REQUIRE(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
	second = section_add(jit->section);
	failed = faults_disarm(getpid());

	REQUIRE((!first || first == ENOMEM) && (!second || second == ENOMEM));
	REQUIRE(section_add(jit->section) == (second ? 0 : EEXIST));
	_exit(failed ? EAGAIN : first ?: second);
}

static bool says_it_failed(pid_t pid)
{
	int status;

	REQUIRE(waitpid(pid, &status, 0) == pid && WIFEXITED(status));
	REQUIRE(!WEXITSTATUS(status) || WEXITSTATUS(status) == EAGAIN);
	return WEXITSTATUS(status);
}

TEST_F(each, of_the_prctl_and_fork)
{
	struct jit jit = jit_frameless(SFRAME_V3);
	pid_t pid;

	do {
		self->nth++;
		pid = fork_bound();
		if (!pid)
			add_two_sections(&jit, self->nth);
	} while (says_it_failed(pid));
	EXPECT_SOME_FAILED(10);
	EXPECT_TRUE(EVENTUALLY(!module_stat("sections")));
}

static hop_fn *map_new_file(const struct image *image, unsigned int nr)
{
	return image_map(image, image_write(image, 0, "/mnt/%u", nr));
}

TEST_F(each, of_a_task_that_meets_a_new_file)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	bool failed;

	warm_up();
	recorder_read(recorder);
	do {
		hop_fn *hop;

		faults_arm(getpid(), ++self->nth);
		hop = map_new_file(&self->image, self->nth);
		is_walked_whole(recorder, hop);
		failed = faults_disarm(getpid());
		ASSERT_TRUE(EVENTUALLY(is_walked_whole(recorder, hop)));
		image_unmap(&self->image, hop);
	} while (failed);
	EXPECT_SOME_FAILED(5);
}

/* With the file's own section to fall back on, a stack may be whole all the same. */
static bool is_converted(hop_fn *hop, unsigned int nr)
{
	char *line;

	REQUIRE(asprintf(&line, "\tok\tok\t\t/mnt/%u\n", nr) > 0);
	return !module_prepare(hop) && strstr(read_text(MODULE_TABLES), line);
}

/* A job's thread is new each time, so its allocations cannot be counted off. */
TEST_F(each, of_a_job)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	unsigned long failed = 0;
	unsigned int nr;

	warm_up();
	recorder_read(recorder);
	for (nr = 0; nr < JOBS; nr++) {
		hop_fn *hop = map_new_file(&self->image, nr);

		faults_at_random(4);
		is_walked_whole(recorder, hop);
		failed += faults_stop();

		ASSERT_TRUE(EVENTUALLY(is_converted(hop, nr)));
		ASSERT_TRUE(is_walked_whole(recorder, hop));
		image_unmap(&self->image, hop);
	}
	EXPECT_LE(10, failed);
}

/*
 * A converter is not dumpable, so it may not write its own fail-nth. It sends its process ID
 * instead, and waits. Return: the process that arms each converter, for kill_and_reap().
 */
static pid_t arm_converters(unsigned int nth)
{
	FILE *pids;
	pid_t pid;

	unlink(PID_FIFO);
	REQUIRE(!mkfifo(PID_FIFO, 0) && !chmod(PID_FIFO, 0666));
	module_replace_converter("echo $$ >" PID_FIFO "\n"
				 "until read n </proc/self/fail-nth && [ $n != 0 ]; do :; done\n"
				 "exec unwindctl \"$@\"");
	pid = fork_bound();
	if (pid)
		return pid;

	pids = fopen(PID_FIFO, "r+");
	while (pids && fscanf(pids, "%d", &pid) == 1)
		faults_arm(pid, nth);
	_exit(1);
}

TEST_F(each, of_the_converters_reads_and_writes)
{
	unsigned long input = kernel_symbol("read_input"), output = kernel_symbol("write_output");
	unsigned int spared = 0, spoilt = 0;

	faults_confine_to_code(MIN(input, output), MAX(input, output) + LONGEST_FUNCTION);

	/* Some failures are harmless and do not show, so stop after eight successes in a row. */
	while (spared < 8) {
		hop_fn *hop = map_new_file(&self->image, ++self->nth);
		pid_t arming = arm_converters(self->nth);

		spared = is_converted(hop, self->nth) ? spared + 1 : 0;
		spoilt += !spared;
		settings_restore();
		ASSERT_TRUE(is_converted(hop, self->nth));
		kill_and_reap(arming);
	}
	TH_LOG("%u conversions failed", spoilt);
	EXPECT_LT(3, spoilt);
}

TEST_F(each, of_the_first_trigger)
{
	bool failed;

	faults_confine(FAULTS_OWN_DEPTH);
	module_reload();
	do {
		int error;

		faults_arm(getpid(), ++self->nth);
		error = trace_write(NULL, TRIGGER, "userstacktrace");
		failed = faults_disarm(getpid());
		ASSERT_TRUE(failed || !error);
		if (error)
			ASSERT_EQ(0, trace_write(NULL, TRIGGER, "userstacktrace"));
		getppid();
		ASSERT_EQ(0, trace_write(NULL, TRIGGER, "!userstacktrace"));
		module_reload();
	} while (failed);
	EXPECT_SOME_FAILED(3);
}

TEST_HARNESS_MAIN
