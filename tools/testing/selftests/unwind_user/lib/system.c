// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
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

void *map_anonymous(size_t size, int protection, int flags)
{
	void *memory = mmap(NULL, size, protection, flags | MAP_ANONYMOUS, -1, 0);

	REQUIRE(memory != MAP_FAILED);
	return memory;
}

void stay_on_this_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	REQUIRE(!sched_setaffinity(0, sizeof(cpus), &cpus));
}

void become_tester(void)
{
	const struct passwd *user = getpwnam("tester");

	REQUIRE(user && user->pw_uid);
	REQUIRE(!setgroups(0, NULL) && !setgid(user->pw_gid) && !setuid(user->pw_uid));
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

static void write_line(const char *path, const char *value)
{
	int fd = open(path, O_WRONLY);

	if (fd < 0 || dprintf(fd, "%s\n", value) < 0)
		err(1, "writing '%s' to %s", value, path);
	close(fd);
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
