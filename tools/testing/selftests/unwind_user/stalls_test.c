// SPDX-License-Identifier: GPL-2.0
/* A file or a stack that never answers holds up nobody but its owner. */
#include <limits.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "lib/selftest.h"
#include "stuck_fs/stuck_fs.h"

WAITS_FOR_TABLES;

#define USER		2001
#define OTHER_USER	2002
#define PAGE		4096
/* The library's headers lie below this, and its code far above. */
#define HEADERS		(256 * PAGE)

static bool others_get_whole_stacks(uid_t owner)
{
	const char *program = fresh_copy("./target", NULL);

	REQUIRE(!chown(program, owner, -1));
	return target_is_whole(program);
}

static struct stuck_fs *mount_stuck(const struct image *image, bool direct)
{
	struct stuck_fs *fs = stuck_fs_mount(image, direct);

	fs->stuck_below = HEADERS;
	return fs;
}

static hop_fn *map_file(const struct image *image, const struct stuck_fs *fs, uid_t user, int nr)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%u-%d", fs->path, user, nr);
	return image_map(image, path);
}

/*
 * Return: whether a process of @user ran through @nr new files, and had each stack cut there. If
 * @fs is not stuck, a table that is made ahead may come in time.
 */
static bool runs_through(const struct image *image, const struct stuck_fs *fs, uid_t user, int nr)
{
	char *wait_ms = strtok(strdup(read_text(MODULE_WAIT_MS)), "\n");
	struct recorder *recorder;
	struct stack truth;
	pid_t pid;

	module_load_own_tables();
	REQUIRE(!write_text("0", MODULE_WAIT_MS));
	pid = fork_bound();
	if (pid)
		return exits_cleanly(pid) && !write_text(wait_ms, MODULE_WAIT_MS);

	recorder = recorder_open(marker_event(), THIS_THREAD);
	become_user(user);
	while (nr--) {
		const struct record *sample;

		sample_through(map_file(image, fs, user, nr), &truth);
		sample = recorder_next(recorder);
		REQUIRE(stack_is_not_wrong(sample->user, &truth));
		REQUIRE(sample->end == UNWIND_USER_NOT_READY ||
			(!fs->stuck_below && is_whole(sample, &truth)));
	}
	_exit(0);
}

static bool stuck_reads_reach(const struct stuck_fs *fs, unsigned int nr)
{
	return EVENTUALLY(__atomic_load_n(&fs->nr_stuck, __ATOMIC_RELAXED) >= nr);
}

FIXTURE(fuse) {
	struct image image;
	struct stuck_fs *fs;
};

FIXTURE_VARIANT(fuse) {
	bool direct;
};

FIXTURE_VARIANT_ADD(fuse, cached) { false };
FIXTURE_VARIANT_ADD(fuse, direct) { true };

FIXTURE_SETUP(fuse)
{
	use_private_mounts();
	self->image = image_read("./libhop_aligned.so");
	self->fs = mount_stuck(&self->image, variant->direct);
}

/* The servers have died with the test, which ends every read. */
FIXTURE_TEARDOWN_PARENT(fuse)
{
	settings_restore();
	module_load(MODULE);
	EXPECT_TRUE(EVENTUALLY(module_is_idle()));
}

/* The file never answers, and its job is given up only after two minutes. */
TEST_F(fuse, stack_waits_for_wait_ms_and_not_for_the_job)
{
	hop_fn *hop = map_file(&self->image, self->fs, 0, 0);
	struct timespec start, end;
	struct recorder *recorder;
	struct stack truth;
	long waited_ms;

	warm_up();
	recorder = recorder_open(marker_event(), THIS_THREAD);
	setting_change(MODULE_WAIT_MS, "500");
	clock_gettime(CLOCK_MONOTONIC, &start);
	sample_through(hop, &truth);
	EXPECT_EQ(UNWIND_USER_NOT_READY, recorder_next(recorder)->end);
	clock_gettime(CLOCK_MONOTONIC, &end);
	waited_ms = (end.tv_sec - start.tv_sec) * 1000 + (end.tv_nsec - start.tv_nsec) / 1000000;

	/* The upper bound is far off, so that a busy host cannot reach it. */
	EXPECT_LE(450, waited_ms);
	EXPECT_GT(30000, waited_ms);
	ASSERT_TRUE(stuck_reads_reach(self->fs, 1));
	EXPECT_EQ(EWOULDBLOCK, module_try_unload(MODULE));
}

TEST_F(fuse, one_user_gets_four_workers_and_a_short_queue)
{
	long busy = module_stat("fault.busy");

	ASSERT_TRUE(runs_through(&self->image, self->fs, USER, 256 + 3));
	EXPECT_EQ(busy + 3, module_stat("fault.busy"));
	EXPECT_TRUE(module_status_says("too many files wait"));

	ASSERT_TRUE(stuck_reads_reach(self->fs, 4));
	EXPECT_TRUE(others_get_whole_stacks(OTHER_USER));
	EXPECT_EQ(4, self->fs->nr_stuck);
}

/* If the job counted against the user who asks, it would wait behind their stuck jobs. */
TEST_F(fuse, stuck_user_cannot_hold_up_a_file_by_asking_first)
{
	struct stuck_fs *second = mount_stuck(&self->image, variant->direct);
	struct stuck_fs elsewhere = { .path = "/tmp" };
	const char *path = image_write(&self->image, OTHER_USER, "/tmp/%u-0", USER);

	ASSERT_TRUE(runs_through(&self->image, self->fs, USER, 2));
	ASSERT_TRUE(runs_through(&self->image, second, USER, 2));
	ASSERT_TRUE(stuck_reads_reach(self->fs, 2) && stuck_reads_reach(second, 2));
	ASSERT_TRUE(runs_through(&self->image, &elsewhere, USER, 1));
	EXPECT_TRUE(EVENTUALLY(strstr(read_text(MODULE_TABLES), path)));
	unlink(path);
}

TEST_F(fuse, all_users_together_leave_workers_for_root)
{
	struct stuck_fs *second = mount_stuck(&self->image, variant->direct);
	uid_t user;

	for (user = USER; user < USER + 4; user++) {
		ASSERT_TRUE(runs_through(&self->image, self->fs, user, 2));
		ASSERT_TRUE(runs_through(&self->image, second, user, 2));
	}
	ASSERT_TRUE(stuck_reads_reach(self->fs, 6) && stuck_reads_reach(second, 6));
	EXPECT_TRUE(others_get_whole_stacks(0));
	EXPECT_EQ(12, self->fs->nr_stuck + second->nr_stuck);
}

/* Root runs files from a user's stuck file system. */
TEST_F(fuse, takes_none_of_roots_workers)
{
	struct stuck_fs *second = mount_stuck(&self->image, variant->direct);

	ASSERT_TRUE(runs_through(&self->image, self->fs, 0, 2));
	ASSERT_TRUE(runs_through(&self->image, second, 0, 2));
	ASSERT_TRUE(stuck_reads_reach(self->fs, 2) && stuck_reads_reach(second, 2));
	EXPECT_TRUE(others_get_whole_stacks(0));
}

static void answer(struct stuck_fs *fs)
{
	__atomic_store_n(&fs->stuck_below, 0, __ATOMIC_RELAXED);
}

/* Where a read cannot be killed, the server has to answer first. */
static void answer_if_direct(struct stuck_fs *fs, bool direct)
{
	if (direct)
		answer(fs);
}

/* A direct read ends only when the server answers, and the job must then fail all the same. */
TEST_F(fuse, job_ends_at_its_time_limit)
{
	hop_fn *hop = map_file(&self->image, self->fs, 0, 0);
	long timeouts = module_stat("fault.read_timeout");
	pid_t asker;

	setting_change(MODULE_TIMEOUT_MS, "200");
	asker = fork_bound();
	if (!asker)
		_exit(module_prepare(hop) != ENODATA);
	ASSERT_TRUE(stuck_reads_reach(self->fs, 1));
	sleep(1);
	answer_if_direct(self->fs, variant->direct);
	EXPECT_TRUE(exits_cleanly(asker));

	if (!variant->direct) {
		EXPECT_EQ(timeouts + 1, module_stat("fault.read_timeout"));
		EXPECT_TRUE(module_status_says("the file system did not answer in time"));
	}
	settings_restore();
	module_unload(MODULE);
}

TEST_F(fuse, queue_is_dropped_at_the_time_limit)
{
	long timeouts = module_stat("fault.read_timeout");
	unsigned int nr_loaded = 0;
	const char *line;

	ASSERT_TRUE(runs_through(&self->image, self->fs, USER, 10));
	ASSERT_TRUE(stuck_reads_reach(self->fs, 4));
	setting_change(MODULE_TIMEOUT_MS, "1");
	usleep(100000);
	answer(self->fs);
	ASSERT_TRUE(EVENTUALLY(module_is_idle()));
	for (line = read_text(MODULE_TABLES); (line = strstr(line, self->fs->path)); line++)
		nr_loaded++;
	EXPECT_EQ(4, nr_loaded);
	EXPECT_EQ(timeouts, module_stat("fault.read_timeout"));
}

TEST_F(fuse, unmounts)
{
	ASSERT_TRUE(runs_through(&self->image, self->fs, USER, 5));
	ASSERT_TRUE(stuck_reads_reach(self->fs, 4));
	answer_if_direct(self->fs, variant->direct);
	EXPECT_EQ(0, umount(self->fs->path));
}

/* FUSE would otherwise make a writer wait after a few pages. */
static void allow_dirty_pages(const struct stuck_fs *fs)
{
	struct stat status;

	REQUIRE(!stat(fs->path, &status));
	REQUIRE(!write_text("20", "/sys/class/bdi/0:%u/max_ratio", minor(status.st_dev)));
	REQUIRE(!write_text("20", "/sys/class/bdi/0:%u/min_ratio", minor(status.st_dev)));
}

/* Leaves a page of the file dirty and the file open, so that another close waits for the server. */
static void make_dirty(const struct stuck_fs *fs, uid_t user, int nr)
{
	static const char page[PAGE];
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%u-%d", fs->path, user, nr);
	REQUIRE(pwrite(open(path, O_WRONLY), page, PAGE, HEADERS) == PAGE);
}

/* Up to Linux 6.12, a workqueue runs 256 items at once. Ending the watch needs one more. */
TEST(cancelled_jobs_that_cannot_close_their_files_stop_no_other_work)
{
	const int files_of_user = 150;
	struct image image = image_read("./libhop_aligned.so");
	struct perf_event_attr attr = marker_event();
	struct stuck_fs *fs;
	int event, nr;
	uid_t user;

	use_private_mounts();
	fs = mount_stuck(&image, false);
	allow_dirty_pages(fs);
	for (user = USER; user <= OTHER_USER; user++)
		ASSERT_TRUE(runs_through(&image, fs, user, files_of_user));
	for (user = USER; user <= OTHER_USER; user++) {
		for (nr = 0; nr < files_of_user; nr++)
			make_dirty(fs, user, nr);
	}

	event = event_open(&attr, 0, -1);
	EXPECT_EQ(-1, umount(fs->path));
	EXPECT_EQ(1, module_stat("watching"));
	close(event);
	EXPECT_TRUE(EVENTUALLY(!module_stat("watching")));
	EXPECT_LT(256, atoi(read_text("/sys/module/unwind_user/refcnt")));
	answer(fs);
	EXPECT_TRUE(EVENTUALLY(module_is_idle()));
}

/* Makes a system call and exits, with a stack pointer that it never uses itself. */
static void call_on_stack(void *stack, long number, const char *event)
{
	static const __u8 code[] = {
		0x48, 0x89, 0xf4,		/* mov %rsi, %rsp */
		0x89, 0xd0,			/* mov %edx, %eax */
		0x0f, 0x05,			/* syscall */
		0xb8, SYS_exit_group, 0, 0, 0,	/* mov $SYS_exit_group, %eax */
		0x0f, 0x05,			/* syscall */
	};
	static const struct sframe_row return_address_at_sp = { 0, 8 };
	void (*call)(long status, void *stack, long number);
	__u8 section[64];

	call = map_anonymous(PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE);
	memcpy(call, code, sizeof(code));
	REQUIRE(!section_add(sframe_write(section, SFRAME_V3, &(struct sframe_function){
		(unsigned long)call, sizeof(code), 1, &return_address_at_sp }, 1)));
	recorder_open(tracepoint_event(event), THIS_THREAD);
	call(0, stack, number);
}

/* It is no code, so no job reads it. */
static void *map_stack(const struct image *image, const struct stuck_fs *fs)
{
	void *stack = (void *)map_file(image, fs, 0, 0) - image->hop;

	REQUIRE(!mprotect(stack, image->size, PROT_READ));
	return stack;
}

TEST_F(fuse, stack_stalls_its_own_task_alone)
{
	pid_t pid = fork_bound();

	if (!pid)
		call_on_stack(map_stack(&self->image, self->fs), SYS_getppid,
			      "syscalls/sys_enter_getppid");
	ASSERT_TRUE(stuck_reads_reach(self->fs, 1));
	EXPECT_TRUE(others_get_whole_stacks(0));
	EXPECT_EQ(EWOULDBLOCK, module_try_unload(MODULE));
	EXPECT_EQ(0, waitpid(pid, NULL, WNOHANG));
	kill_and_reap(pid);
}

TEST_F(fuse, stack_does_not_stall_an_exit)
{
	long unreadable = module_stat("end.unreadable");
	pid_t pid = fork_bound();

	if (!pid)
		call_on_stack(map_stack(&self->image, self->fs), SYS_exit_group,
			      "syscalls/sys_enter_exit_group");
	EXPECT_TRUE(exits_cleanly(pid));
	EXPECT_EQ(unreadable + 1, module_stat("end.unreadable"));
	EXPECT_EQ(0, self->fs->nr_stuck);
}

TEST(converter_is_confined_by_its_first_read)
{
	static const char * const lines[] = {
		"\nUid:\t65530\t65530\t65530\t65530\n", "\nGid:\t4294967294\t65530\t65530\t65530\n",
		"\nCapPrm:\t0000000000000000\n", "\nNoNewPrivs:\t1\n", "\nSeccomp:\t2\n",
		"\nMax address space         1073741824 ", "\nMax processes             0 ",
		"\n1000\n",
	};
	struct image image = image_read("./libhop.so");
	struct stuck_fs *fs;
	unsigned int i;

	/* Or the library's own table might serve, and no converter run. */
	image_make_unique(image.bytes, image.size);
	use_private_mounts();
	fs = stuck_fs_mount(&image, true);
	ASSERT_EQ(0, module_prepare(map_file(&image, fs, 0, 0)));
	for (i = 0; i < ARRAY_SIZE(lines); i++)
		EXPECT_NE(NULL, strstr(fs->converter, lines[i]))
			TH_LOG("no line %u in %s", i, fs->converter);
}

/* Return: a descriptor that nobody serves. */
static int await_faults(void *page)
{
	struct uffdio_register range = { { (unsigned long)page, PAGE },
					 UFFDIO_REGISTER_MODE_MISSING };
	int fd = syscall(SYS_userfaultfd, O_NONBLOCK);

	REQUIRE(!ioctl(fd, UFFDIO_API, &(struct uffdio_api){ UFFD_API }));
	REQUIRE(!ioctl(fd, UFFDIO_REGISTER, &range));
	return fd;
}

TEST(userfaultfd_stack_ends_the_walk)
{
	long unreadable = module_stat("end.unreadable");
	pid_t pid = fork_bound();

	if (!pid) {
		void *stack = map_anonymous(PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE);

		await_faults(stack);
		call_on_stack(stack, SYS_getppid, "syscalls/sys_enter_getppid");
	}
	EXPECT_TRUE(exits_cleanly(pid));
	EXPECT_EQ(unreadable + 1, module_stat("end.unreadable"));
}

static void *add_section_at(void *page)
{
	struct unwind_user_section section = sframe_outermost(PAGE, 1);

	section.sframe_start = (unsigned long)page;
	section_add(section);
	return NULL;
}

TEST(userfaultfd_section_stalls_its_own_thread_alone)
{
	void *page = map_anonymous(PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE);
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	struct jit jit = jit_frameless(SFRAME_V3);
	int faults = await_faults(page);
	struct uffd_msg message;
	pthread_t thread;

	ASSERT_EQ(0, pthread_create(&thread, NULL, add_section_at, page));
	ASSERT_TRUE(EVENTUALLY(read(faults, &message, sizeof(message)) > 0));

	ASSERT_EQ(0, section_add(jit.section));
	EXPECT_TRUE(walks_through(recorder, jit.hop));
	EXPECT_TRUE(others_get_whole_stacks(0));
	EXPECT_EQ(EWOULDBLOCK, module_try_unload(MODULE));
	EXPECT_EQ(EBUSY, pthread_tryjoin_np(thread, NULL));
}

FIXTURE(stuck_buffer) {
	const char *path;
	bool writes;
	void *page;
};

FIXTURE_VARIANT(stuck_buffer) {
	const char *path;
	bool writes;
};

FIXTURE_VARIANT_ADD(stuck_buffer, stats) { "/proc/unwind_user/stats", false };
FIXTURE_VARIANT_ADD(stuck_buffer, load) { "/proc/unwind_user/load", true };
FIXTURE_VARIANT_ADD(stuck_buffer, process) { "/proc/unwind_user/process", true };

FIXTURE_SETUP(stuck_buffer)
{
	self->path = variant->path;
	self->writes = variant->writes;
	self->page = map_anonymous(PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE);
}

FIXTURE_TEARDOWN(stuck_buffer) {}

static void *use_buffer(void *argument)
{
	const FIXTURE_DATA(stuck_buffer) * self = argument;

	if (self->writes)
		write(open(self->path, O_WRONLY), self->page, 8);
	else
		read(open(self->path, O_RDONLY), self->page, 8);
	return NULL;
}

TEST_F(stuck_buffer, does_not_hang_rmmod)
{
	int faults = await_faults(self->page);
	struct uffd_msg message;
	pthread_t thread;

	ASSERT_TRUE(EVENTUALLY(module_is_idle()));
	ASSERT_EQ(0, pthread_create(&thread, NULL, use_buffer, self));
	ASSERT_TRUE(EVENTUALLY(read(faults, &message, sizeof(message)) > 0));
	ASSERT_FALSE(module_is_idle());
	EXPECT_EQ(EWOULDBLOCK, module_try_unload(MODULE));
}

TEST_HARNESS_MAIN
