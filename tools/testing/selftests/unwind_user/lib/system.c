// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <linux/suspend_ioctls.h>
#include <pwd.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "system.h"

#define POLL_MICROSECONDS	10000
#define MAX_POLLS		3000
#define MAX_CHANGES		16

/* Shared, so that a fixture's parent can clean up after a test that crashed or dropped root. */
static struct {
	unsigned int nr;
	struct {
		char path[PATH_MAX];
		char old_value[PATH_MAX];
	} changes[MAX_CHANGES];
} *undo;

static void __attribute__((constructor)) share_undo_log(void)
{
	undo = map_anonymous(sizeof(*undo), PROT_READ | PROT_WRITE, MAP_SHARED);
}

bool pause_before_poll(unsigned int polls)
{
	usleep(POLL_MICROSECONDS);
	return polls < MAX_POLLS;
}

const char *read_text(const char *format, ...)
{
	static char text[1 << 18];
	char path[PATH_MAX];
	va_list arguments;
	FILE *file;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);

	file = fopen(path, "r");
	if (!file)
		err(1, "%s", path);
	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	REQUIRE(feof(file));
	fclose(file);
	return text;
}

int write_text(const char *text, const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list arguments;
	int fd, error;

	va_start(arguments, path_format);
	vsnprintf(path, sizeof(path), path_format, arguments);
	va_end(arguments);

	fd = open(path, O_WRONLY);
	error = fd < 0 || dprintf(fd, "%s\n", text) < 0 ? errno : 0;
	close(fd);
	return error;
}

void *map_anonymous(size_t size, int protection, int flags)
{
	void *memory = mmap(NULL, size, protection, flags | MAP_ANONYMOUS, -1, 0);

	REQUIRE(memory != MAP_FAILED);
	return memory;
}

void move_to_cpu(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	REQUIRE(!sched_setaffinity(0, sizeof(cpus), &cpus));
}

void stay_on_this_cpu(void)
{
	move_to_cpu(sched_getcpu());
}

void become_tester(void)
{
	const struct passwd *user = getpwnam("tester");

	REQUIRE(user && user->pw_uid);
	REQUIRE(!setgroups(0, NULL) && !setgid(user->pw_gid) && !setuid(user->pw_uid));
}

void become_user(uid_t uid)
{
	REQUIRE(!setgroups(0, NULL) && !setgid(uid) && !setuid(uid));
	/* Changing the user has cleared the dumpable flag and the parent-death signal. */
	REQUIRE(!prctl(PR_SET_DUMPABLE, 1) && !prctl(PR_SET_PDEATHSIG, SIGKILL));
}

void use_private_mounts(void)
{
	REQUIRE(!unshare(CLONE_NEWNS) && !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
}

const char *enter_cgroup(const char *name)
{
	char *path;

	REQUIRE(!write_text("+memory", "/sys/fs/cgroup/cgroup.subtree_control"));
	REQUIRE(asprintf(&path, "/sys/fs/cgroup/%s-%d", name, getpid()) > 0 && !mkdir(path, 0755));
	REQUIRE(!write_text("0", "%s/cgroup.procs", path));
	return path;
}

/* The kernel shows a task's system call only once it has left the CPU. */
bool is_asleep(pid_t pid)
{
	return strstr(read_text("/proc/%d/stat", pid), ") S ") &&
	       !strstr(read_text("/proc/%d/syscall", pid), "running");
}

bool exits_cleanly(pid_t pid)
{
	int status;

	REQUIRE(waitpid(pid, &status, 0) == pid);
	return !status;
}

pid_t fork_bound(void)
{
	pid_t pid = fork();

	REQUIRE(pid > 0 || (!pid && !prctl(PR_SET_PDEATHSIG, SIGKILL)));
	return pid;
}

void kill_and_reap(pid_t pid)
{
	REQUIRE(!kill(pid, SIGKILL) && waitpid(pid, NULL, 0) == pid);
}

static void write_line(const char *path, const char *value)
{
	errno = write_text(value, "%s", path);
	if (errno)
		err(1, "writing '%s' to %s", value, path);
}

void setting_change(const char *path, const char *value)
{
	const char *old = read_text("%s", path);

	REQUIRE(undo->nr < MAX_CHANGES);
	snprintf(undo->changes[undo->nr].path, PATH_MAX, "%s", path);
	snprintf(undo->changes[undo->nr].old_value, PATH_MAX, "%.*s", (int)strcspn(old, "\n"), old);
	undo->nr++;
	write_line(path, value);
}

void settings_restore(void)
{
	while (undo->nr) {
		undo->nr--;
		write_line(undo->changes[undo->nr].path, undo->changes[undo->nr].old_value);
	}
}

/* Freezes tasks without suspending devices: by pm_test, or else by /dev/snapshot. */
int freeze_and_thaw(void)
{
	int error, fd;

	/* An emulated guest is slow to bring all tasks to a halt. */
	REQUIRE(!write_text("100000", "/sys/power/pm_freeze_timeout"));
	if (!write_text("freezer", "/sys/power/pm_test")) {
		REQUIRE(!write_text("0", "/sys/module/suspend/parameters/pm_test_delay"));
		return write_text("freeze", "/sys/power/state");
	}

	fd = open("/dev/snapshot", O_RDONLY);
	error = ioctl(fd, SNAPSHOT_FREEZE) || ioctl(fd, SNAPSHOT_UNFREEZE) ? errno : 0;
	close(fd);
	return error;
}
