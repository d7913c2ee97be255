// SPDX-License-Identifier: GPL-2.0
/* The module keeps no file system from unmounting. */
#include <sys/mount.h>
#include <sys/stat.h>

#include "lib/selftest.h"

WAITS_FOR_TABLES;

#define GO_ON		"/tmp/converter-may-go-on"
#define STARTED		"/tmp/converter-has-started"
#define NR_FILES	4	/* so that some jobs run and some wait */

FIXTURE(mounted) {
	struct image image;
	struct recorder *recorder;
};

FIXTURE_VARIANT(mounted) {
	const char *command;
};

FIXTURE_VARIANT_ADD(mounted, tmpfs) { "mount -t tmpfs none files" };
FIXTURE_VARIANT_ADD(mounted, bind) { "mount --bind lower files" };
FIXTURE_VARIANT_ADD(mounted, overlay) {
	"mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none files"
};

FIXTURE_SETUP(mounted)
{
	char top[] = "/tmp/unmount-XXXXXX";

	self->image = image_read("./libhop.so");
	warm_up();
	self->recorder = recorder_open(marker_event(), THIS_THREAD);
	use_private_mounts();
	REQUIRE(mkdtemp(top) && !mount("none", top, "tmpfs", 0, NULL) && !chdir(top));
	REQUIRE(!mount(NULL, top, NULL, MS_SHARED, NULL));
	REQUIRE(!system("mkdir files lower upper work") && !system(variant->command));
}

FIXTURE_TEARDOWN_PARENT(mounted)
{
	settings_restore();
	unlink(GO_ON);
	unlink(STARTED);
}

static void hold_converter(void)
{
	module_replace_converter("touch " STARTED "\n"
				 "until [ -e " GO_ON " ]; do sleep 0.1 <&- >&- 2>&-; done\n"
				 "exec unwindctl \"$@\"");
	setting_change(MODULE_WAIT_MS, "0");
}

/* Return: why the last stack ended. Nothing is left mapped. */
static enum unwind_user_end run_through_files(const struct image *image, struct recorder *recorder)
{
	enum unwind_user_end end;
	struct stack truth;
	int i;

	for (i = 0; i < NR_FILES; i++) {
		hop_fn *hop = image_map(image, image_write(image, 0, "files/%d", i));

		sample_through(hop, &truth);
		end = recorder_next(recorder)->end;
		image_unmap(image, hop);
	}
	return end;
}

TEST_F(mounted, with_tables)
{
	ASSERT_EQ(UNWIND_USER_ROOT, run_through_files(&self->image, self->recorder));
	EXPECT_EQ(0, umount("files"));
}

TEST_F(mounted, with_jobs_running_and_waiting)
{
	long timeouts = module_stat("fault.converter_timeout");

	hold_converter();
	ASSERT_EQ(UNWIND_USER_NOT_READY, run_through_files(&self->image, self->recorder));
	ASSERT_TRUE(EVENTUALLY(!access(STARTED, F_OK)));
	EXPECT_EQ(0, umount("files"));
	EXPECT_TRUE(EVENTUALLY(module_is_idle()));
	EXPECT_EQ(timeouts, module_stat("fault.converter_timeout"));
}

/* As for a service with a mount namespace of its own. */
TEST_F(mounted, with_jobs_on_a_mount_that_it_propagates_to)
{
	pid_t pid;

	hold_converter();
	pid = fork_bound();
	if (!pid) {
		REQUIRE(!unshare(CLONE_NEWNS));
		run_through_files(&self->image, recorder_open(marker_event(), THIS_THREAD));
		raise(SIGSTOP);
	}
	ASSERT_EQ(pid, waitpid(pid, NULL, WUNTRACED));
	ASSERT_TRUE(EVENTUALLY(!access(STARTED, F_OK)));
	EXPECT_EQ(0, umount("files"));
	kill_and_reap(pid);
}

TEST_F(mounted, attempt_that_fails_costs_no_table)
{
	hop_fn *hop = image_map(&self->image, image_write(&self->image, 0, "files/kept"));
	struct stack truth;

	hold_converter();
	sample_through(hop, &truth);
	ASSERT_EQ(UNWIND_USER_NOT_READY, recorder_next(self->recorder)->end);
	ASSERT_EQ(-1, umount("files"));

	close(creat(GO_ON, 0644));
	setting_change(MODULE_WAIT_MS, "120000");
	sample_through(hop, &truth);
	EXPECT_TRUE(is_whole(recorder_next(self->recorder), &truth));
}

TEST_F(mounted, in_a_user_namespace_it_cancels_nobody_elses_job)
{
	long conversions = module_stat("conversions");
	pid_t pid;

	hold_converter();
	run_through_files(&self->image, self->recorder);
	pid = fork_bound();
	if (!pid) {
		become_tester();
		REQUIRE(!unshare(CLONE_NEWUSER | CLONE_NEWNS));
		REQUIRE(!mount("files", "work", NULL, MS_BIND, NULL));
		_exit(umount("work"));
	}
	ASSERT_TRUE(exits_cleanly(pid));

	close(creat(GO_ON, 0644));
	ASSERT_TRUE(EVENTUALLY(module_is_idle()));
	EXPECT_EQ(conversions + NR_FILES, module_stat("conversions"));
}

TEST_F(mounted, in_a_user_namespace_it_waits_for_files_that_others_share)
{
	const char *path = image_write(&self->image, 0, "files/shared");
	pid_t pid;

	hold_converter();
	pid = fork_bound();
	if (!pid) {
		struct stack truth;
		hop_fn *hop;

		recorder_open(marker_event(), THIS_THREAD);
		become_tester();
		REQUIRE(!unshare(CLONE_NEWUSER | CLONE_NEWNS));
		REQUIRE(!mount("files", "lower", NULL, MS_BIND, NULL));
		hop = image_map(&self->image, "lower/shared");
		sample_through(hop, &truth);
		image_unmap(&self->image, hop);
		_exit(umount("lower"));
	}
	ASSERT_TRUE(EVENTUALLY(!access(STARTED, F_OK)));
	usleep(500000);
	EXPECT_EQ(0, waitpid(pid, NULL, WNOHANG));
	close(creat(GO_ON, 0644));
	EXPECT_TRUE(exits_cleanly(pid));
	EXPECT_NE(NULL, strstr(read_text(MODULE_TABLES), strchr(path, '/')));
}

TEST_HARNESS_MAIN
