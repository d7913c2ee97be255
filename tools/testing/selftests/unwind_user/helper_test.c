// SPDX-License-Identifier: GPL-2.0
/* Whatever becomes of the converter, the workload goes on, and the status names the cause. */
#include <sys/mount.h>
#include <sys/ptrace.h>

#include "lib/selftest.h"

WAITS_FOR_TABLES;

#define STARTED	"/tmp/converter-started"
#define USER	2001

static bool is_said_to_be_broken(void)
{
	return strncmp(read_text("/proc/unwind_user/converter"), "ok\t", strlen("ok\t"));
}

FIXTURE(converter) {};

FIXTURE_VARIANT(converter) {
	const char *script;
	const char *counter;
	const char *cause;
};

FIXTURE_VARIANT_ADD(converter, is_missing) {
	NULL, "fault.converter_missing", "the converter could not be started: "
};

FIXTURE_VARIANT_ADD(converter, crashes) {
	"kill -SEGV $$", "fault.converter_crashed", "the converter ended without a result"
};

FIXTURE_VARIANT_ADD(converter, gives_up) {
	"printf 'a warning\\nno\\033[2J luck\\n' >&2", "fault.converter_failed",
	"the converter gave up: no\\"
};

FIXTURE_VARIANT_ADD(converter, hangs) {
	"exec sleep 3600", "fault.converter_timeout", "the converter took too long"
};

FIXTURE_VARIANT_ADD(converter, returns_rubbish) {
	"head -c 999 /bin/sh", "fault.converter_rubbish",
	"the converter's output is malformed: not an SFrame section"
};

FIXTURE_VARIANT_ADD(converter, stops_halfway) {
	"unwindctl \"$@\" | head -c 30", "fault.converter_rubbish",
	"the converter's output is malformed: the section is shorter"
};

FIXTURE_VARIANT_ADD(converter, never_stops_writing) {
	"exec dd if=/dev/zero bs=1M status=none", "fault.too_big", "past the size limit"
};

FIXTURE_SETUP(converter)
{
	if (variant->script)
		module_replace_converter(variant->script);
	else
		setting_change(MODULE_CONVERTER, "/no/such/converter");
	if (!strcmp(variant->counter, "fault.converter_timeout"))
		setting_change(MODULE_TIMEOUT_MS, "1000");
}

TEARDOWN_RESTORES_SETTINGS(converter)

TEST_F(converter, and_the_workload_goes_on)
{
	const char *program = fresh_copy("./target", NULL);
	struct fault_count faults = module_count_faults(variant->counter);
	const struct record *sample;
	struct target target;

	sample = target_sample(&target, program, marker_event());
	EXPECT_TRUE(stack_is_not_wrong(sample->user, &target.truth));
	EXPECT_EQ(UNWIND_USER_NO_TABLE, sample->end);
	EXPECT_TRUE(module_had_one_fault(&faults));
	EXPECT_TRUE(module_status_says(variant->cause));
	if (strstr(variant->counter, "converter_"))
		EXPECT_TRUE(is_said_to_be_broken());
	/* The converter's descriptors pin the module, so this shows that it has exited. */
	EXPECT_TRUE(EVENTUALLY(module_is_idle()));

	settings_restore();
	EXPECT_TRUE(target_is_whole(program));
	EXPECT_FALSE(is_said_to_be_broken());
}

FIXTURE(stand_in) {};

FIXTURE_SETUP(stand_in)
{
	module_load_own_tables();
	ASSERT_EQ(0, system("dmesg --clear"));
}

TEARDOWN_RESTORES_SETTINGS(stand_in)

static void sample_new_program(void)
{
	target_sample(&(struct target){}, fresh_copy("./target", NULL), marker_event());
}

TEST_F(stand_in, may_warn_and_still_succeed)
{
	module_replace_converter("echo 'ld.so: a warning' >&2; exec unwindctl \"$@\"");
	EXPECT_TRUE(target_is_whole(fresh_copy("./target", NULL)));
}

TEST_F(stand_in, that_always_fails_is_logged_once)
{
	module_replace_converter("exit 1");
	sample_new_program();
	sample_new_program();
	EXPECT_EQ(0, system("[ $(dmesg | grep -c 'stand-in-converter fails on every file') = 1 ]"));
}

TEST_F(stand_in, that_fails_on_some_files_is_not_broken)
{
	struct fault_count crashes = module_count_faults("fault.converter_crashed");

	module_replace_converter("[ $(stat -L -c %s -) -lt 1000 ] && exec unwindctl \"$@\"");
	sample_new_program();
	EXPECT_TRUE(module_had_one_fault(&crashes));
	EXPECT_FALSE(is_said_to_be_broken());
	EXPECT_NE(0, system("dmesg | grep 'fails on every file'"));
}

TEST_F(stand_in, is_found_where_only_root_may_look)
{
	ASSERT_EQ(0, system("install -d -m 700 /tmp/private"));
	ASSERT_EQ(0, system("cp /usr/sbin/unwindctl /tmp/private"));
	setting_change(MODULE_CONVERTER, "/tmp/private/unwindctl");
	EXPECT_TRUE(target_is_whole(fresh_copy("./target", NULL)));
}

FIXTURE(batch) {
	struct image image;
	unsigned int nr_files;
};

FIXTURE_SETUP(batch)
{
	self->image = image_read("./libhop.so");
	use_private_mounts();
	REQUIRE(!mount("none", "/mnt", "tmpfs", 0, NULL));
	module_count_helpers("");
}

TEARDOWN_RESTORES_SETTINGS(batch)

static hop_fn *load_new_file(FIXTURE_DATA(batch) * self, uid_t owner)
{
	const char *path = image_write(&self->image, owner, "/mnt/%u", self->nr_files++);
	hop_fn *hop = image_map(&self->image, path);

	REQUIRE(!module_prepare(hop));
	return hop;
}

static bool is_alive(pid_t pid)
{
	return !kill(pid, 0);
}

TEST_F(batch, shares_a_helper_that_ends_after_it)
{
	struct image images[] = {
		self->image, image_read("./libhop_rows.so"), image_read("./libhop_large.so")
	};
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	hop_fn *hops[9];
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(hops); i++) {
		self->image = images[i % ARRAY_SIZE(images)];
		hops[i] = load_new_file(self, USER);
	}
	/* On a busy host, a helper may have been idle for too long now and then. */
	EXPECT_GT(ARRAY_SIZE(hops) / 2, module_helpers_started());
	for (i = 0; i < ARRAY_SIZE(hops); i++)
		EXPECT_TRUE(walks_through(recorder, hops[i]));
	EXPECT_TRUE(EVENTUALLY(!is_alive(module_last_helper())));
}

TEST_F(batch, is_of_one_user_and_one_file_system)
{
	load_new_file(self, 0);
	load_new_file(self, USER);
	load_new_file(self, USER + 1);
	EXPECT_EQ(3, module_helpers_started());

	REQUIRE(!mount("none", "/mnt", "tmpfs", 0, NULL));
	load_new_file(self, USER + 1);
	EXPECT_EQ(4, module_helpers_started());
}

TEST_F(batch, ends_when_a_setting_changes)
{
	load_new_file(self, 0);
	setting_change("/sys/module/unwind_user/parameters/converter_uid", "65529");
	load_new_file(self, 0);
	EXPECT_EQ(2, module_helpers_started());
}

TEST_F(batch, goes_on_if_its_idle_helper_is_killed)
{
	pid_t helper;

	load_new_file(self, 0);
	helper = module_last_helper();
	kill(helper, SIGKILL);
	ASSERT_TRUE(EVENTUALLY(!is_alive(helper)));
	load_new_file(self, 0);
}

TEST_F(batch, ends_at_malformed_output)
{
	const char *path;
	int i;

	module_count_helpers("printf rubbish");
	for (i = 0; i < 2; i++) {
		path = image_write(&self->image, 0, "/mnt/%d", i);
		EXPECT_EQ(ENODATA, module_prepare(image_map(&self->image, path)));
	}
	/* Each failure also has the converter tested. */
	EXPECT_EQ(4, module_helpers_started());
}

static bool helper_waits_without_a_pin(FIXTURE_DATA(batch) * self)
{
	image_unmap(&self->image, load_new_file(self, 0));
	usleep(100000);
	return module_is_idle() && is_alive(module_last_helper());
}

TEST_F(batch, holds_neither_the_mount_nor_the_module)
{
	ASSERT_TRUE(EVENTUALLY(helper_waits_without_a_pin(self)));
	EXPECT_EQ(0, umount("/mnt"));
	settings_restore();

	REQUIRE(!mount("none", "/mnt", "tmpfs", 0, NULL));
	module_count_helpers("");
	ASSERT_TRUE(EVENTUALLY(helper_waits_without_a_pin(self)));
	ASSERT_EQ(0, module_try_unload(MODULE));
	EXPECT_TRUE(EVENTUALLY(!is_alive(module_last_helper())));
	module_load(MODULE);
}

TEST_F(batch, runs_before_other_tasks_only_for_root)
{
	module_count_helpers("nice >" STARTED);
	load_new_file(self, 0);
	EXPECT_EQ(-10, atoi(read_text(STARTED)));
	load_new_file(self, USER);
	EXPECT_STREQ("0\n", read_text(STARTED));
	unlink(STARTED);
}

TEST(converter_cannot_be_root)
{
	EXPECT_EQ(EINVAL, write_text("0", "/sys/module/unwind_user/parameters/converter_uid"));
}

FIXTURE(hung_converter) {};

FIXTURE_SETUP(hung_converter)
{
	unlink(STARTED);
	/* Several may start at once, and only the one that makes the file hangs. */
	module_replace_converter("set -C; echo $$ 2>/dev/null >" STARTED " || exit 0\n"
				 "exec sleep 3600");
}

FIXTURE_TEARDOWN_PARENT(hung_converter)
{
	settings_restore();
	if (!access(STARTED, F_OK))
		EXPECT_EQ(0, system("kill $(cat " STARTED ")"));
	EXPECT_TRUE(EVENTUALLY(module_is_idle()));
}

TEST_F(hung_converter, lets_the_task_that_asked_ahead_be_frozen)
{
	struct image image = image_read("./libhop.so");
	hop_fn *hop = image_map(&image, image_write(&image, 0, "/tmp/asked-ahead"));
	pid_t asker;

	NEEDS_KERNEL_OPTION("PM_SLEEP", !access("/sys/power/pm_freeze_timeout", F_OK));
	asker = fork_bound();
	if (!asker)
		_exit(module_prepare(hop));
	ASSERT_TRUE(EVENTUALLY(!access(STARTED, F_OK)));
	ASSERT_TRUE(EVENTUALLY(strstr(read_text("/proc/%d/stat", asker), ") I ")));
	EXPECT_EQ(0, freeze_and_thaw());
	EXPECT_EQ(0, waitpid(asker, NULL, WNOHANG));
}

TEST_F(hung_converter, has_no_privilege_from_the_start)
{
	static const char *const lines[] = {
		"Uid:\t65530\t65530\t65530\t65530\n", "Gid:\t4294967294\t65530\t65530\t65530\n",
		"Groups:\t\040\n", "CapInh:\t0000000000000000\n", "CapPrm:\t0000000000000000\n",
		"CapBnd:\t0000000000000000\n", "CapAmb:\t0000000000000000\n",
	};
	pid_t converter, peer;
	unsigned int i;

	if (!fork_bound()) {
		sample_new_program();
		_exit(0);
	}
	ASSERT_TRUE(EVENTUALLY(!access(STARTED, F_OK) && (converter = atoi(read_text(STARTED)))));
	for (i = 0; i < ARRAY_SIZE(lines); i++)
		EXPECT_NE(NULL, strstr(read_text("/proc/%d/status", converter), lines[i]));

	/* This stand-in has no sandbox, and even so its own user cannot trace it. */
	peer = fork_bound();
	if (!peer) {
		become_user(65530);
		_exit(!ptrace(PTRACE_SEIZE, converter, 0, 0) || errno != EPERM);
	}
	EXPECT_TRUE(exits_cleanly(peer));
}

TEST_HARNESS_MAIN
