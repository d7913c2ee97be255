// SPDX-License-Identifier: GPL-2.0
/* One user can neither falsify another's stacks nor learn of them. */
#include <dirent.h>
#include <regex.h>
#include <sys/stat.h>

#include "lib/selftest.h"

WAITS_FOR_TABLES;

#define PARANOID	"/proc/sys/kernel/perf_event_paranoid"
#define USER		2001

static void rewrite_mapping(const struct image *image, hop_fn *hop)
{
	/* This library has the same layout, but different rules. */
	struct image forgery = image_read("./libhop_large.so");
	void *start = (void *)hop - image->hop;

	REQUIRE(forgery.size == image->size && forgery.hop == image->hop);
	REQUIRE(!mprotect(start, image->size, PROT_READ | PROT_WRITE | PROT_EXEC));
	memcpy(start, forgery.bytes, forgery.size);
}

static void register_section(const struct image *image, hop_fn *hop)
{
	REQUIRE(!section_add(sframe_outermost((unsigned long)hop, 64)));
}

FIXTURE(forger) {};

FIXTURE_VARIANT(forger) {
	void (*forge)(const struct image *image, hop_fn *hop);
};

FIXTURE_VARIANT_ADD(forger, rewrites_their_mapping) { rewrite_mapping };
FIXTURE_VARIANT_ADD(forger, registers_a_section) { register_section };

FIXTURE_SETUP(forger)
{
	stay_on_this_cpu();
}

FIXTURE_TEARDOWN(forger) {}

/* The forger runs first, with the victim's CPU and addresses, to plant rules in the cache. */
TEST_F(forger, and_fools_nobody_else)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	struct image image = image_read("./libhop.so");
	hop_fn *hop = image_map(&image, fresh_copy("./libhop.so", NULL));
	pid_t forger = fork_bound();
	struct stack truth;

	if (!forger) {
		const struct record *sample;

		recorder = recorder_open(marker_event(), THIS_THREAD);
		variant->forge(&image, hop);
		become_user(USER);
		sample_through(hop, &truth);
		sample = recorder_next(recorder);
		REQUIRE(sample->user && sample->user->nr != truth.nr);
		raise(SIGSTOP);
	}
	ASSERT_EQ(forger, waitpid(forger, NULL, WUNTRACED));
	ASSERT_EQ(0, waitpid(forger, NULL, WNOHANG));

	sample_through(hop, &truth);
	EXPECT_TRUE(is_whole(recorder_next(recorder), &truth));
	kill_and_reap(forger);
}

FIXTURE(program) {};

FIXTURE_VARIANT(program) {
	mode_t mode;
	bool secret;
};

/* The ordinary program shows that the test would see a leak. */
FIXTURE_VARIANT_ADD(program, ordinary) { 0755, false };
FIXTURE_VARIANT_ADD(program, setuid) { 04755, true };
FIXTURE_VARIANT_ADD(program, setgid) { 02755, true };
FIXTURE_VARIANT_ADD(program, unreadable) { 0711, true };

FIXTURE_SETUP(program)
{
	setting_change(PARANOID, "1");
}

TEARDOWN_RESTORES_SETTINGS(program)

/* The target is linked at low addresses, and this program is not. */
static unsigned int stacks_in_target(struct recorder *recorder)
{
	unsigned int i, j, nr = 0;

	recorder_read(recorder);
	for (i = 0; i < recorder->all.nr; i++) {
		const struct stack *frames = &recorder->all.at[i]->frames;

		for (j = 0; j < frames->nr && frames->ips[j] >> 32; j++)
			;
		nr += j < frames->nr;
	}
	return nr;
}

/* Root records the process too, so its stacks are walked and records are sent out. */
TEST_F(program, stacks_after_exec_are_as_secret_as_perf_keeps_them)
{
	const char *program = fresh_copy("./target", NULL);
	struct recorder *roots = recorder_open(marker_event(), EVERY_TASK), *users;
	struct perf_event_attr events[] = {
		marker_event(), undeferred(marker_event()), timer_event(),
		software_event(PERF_COUNT_SW_PAGE_FAULTS),
		software_event(PERF_COUNT_SW_CONTEXT_SWITCHES),
		tracepoint_event("syscalls/sys_enter_execve"),
		tracepoint_event("sched/sched_process_exec"),
	};
	struct target target;
	unsigned int i;
	char byte = 0;

	ASSERT_EQ(0, chmod(program, variant->mode));
	become_user(USER);
	target_fork(&target, program, NULL);
	users = recorder_open(events[0], target.pid);
	for (i = 1; i < ARRAY_SIZE(events); i++)
		recorder_add(users, events[i]);

	/* target_advance() would look into the process, which this user may not. */
	ASSERT_EQ(1, write(target.input, &byte, 1));
	ASSERT_LT(0, read(target.output, &target.truth, sizeof(target.truth)));
	target_finish(&target);

	EXPECT_LT(0, stacks_in_target(roots));
	EXPECT_EQ(variant->secret, !stacks_in_target(users));
	/* What was asked for before the exec is the old program's, and arrives. */
	EXPECT_LT(0, users->deferred.nr);
}

TEST(others_read_nothing_but_counts)
{
	DIR *directory = opendir("/proc/unwind_user");
	const struct dirent *entry;
	unsigned int nr_closed = 0;
	regex_t counts;

	warm_up();
	become_tester();
	ASSERT_EQ(0, regcomp(&counts, "^([a-z_.]+ [0-9]{1,12}\n)+$", REG_EXTENDED));
	EXPECT_EQ(0, regexec(&counts, read_text("/proc/unwind_user/stats"), 0, NULL, 0));
	EXPECT_STREQ("ok\t\t/usr/sbin/unwindctl\n", read_text("/proc/unwind_user/converter"));
	EXPECT_STREQ("0\n", read_text("/proc/unwind_user/waiting_stacks"));

	while ((entry = readdir(directory))) {
		if (entry->d_name[0] == '.' || !strcmp(entry->d_name, "stats") ||
		    !strcmp(entry->d_name, "converter") || !strcmp(entry->d_name, "waiting_stacks"))
			continue;
		EXPECT_EQ(-1, openat(dirfd(directory), entry->d_name, O_RDONLY));
		EXPECT_EQ(-1, openat(dirfd(directory), entry->d_name, O_WRONLY));
		nr_closed++;
	}
	EXPECT_EQ(5, nr_closed);
}

TEST_HARNESS_MAIN
