// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "module.h"
#include "system.h"

#define LONG_WAIT_MS	120000
#define GO_ON		"/tmp/converter-may-go-on"
#define HELPERS		"/tmp/helpers-started"

long module_stat(const char *name)
{
	const char *line = read_text("/proc/unwind_user/stats");
	size_t length = strlen(name);

	for (; *line; line += strcspn(line, "\n") + 1) {
		if (!strncmp(line, name, length) && line[length] == ' ')
			return atol(line + length);
	}
	errx(1, "there is no counter named %s", name);
}

static long long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

struct fault_count module_count_faults(const char *name)
{
	return (struct fault_count){ name, module_stat(name), now_ms() };
}

bool module_had_one_fault(const struct fault_count *count)
{
	long nr = module_stat(count->name) - count->before;
	long long elapsed_ms = now_ms() - count->since_ms;

	if (nr >= 1 && nr <= 1 + elapsed_ms / 1000)
		return true;

	fprintf(stderr, "# %s rose by %ld in %lld ms\n", count->name, nr, elapsed_ms);
	return false;
}

bool module_is_idle(void)
{
	return !strcmp(read_text("/sys/module/unwind_user/refcnt"), "0\n");
}

static bool stacks_wait(void)
{
	int fd = open("/proc/unwind_user/waiting_stacks", O_RDONLY);
	char digit;
	/* The module may come and go, and a test may make its allocations fail. */
	bool wait = fd < 0 ? errno == ENOMEM :
			     read(fd, &digit, 1) < 0 ? errno == ENOMEM : digit != '0';

	close(fd);
	return wait;
}

void module_await_stacks(void)
{
	while (stacks_wait())
		usleep(10000);
}

bool module_status_says(const char *text)
{
	const char *status;

	REQUIRE(!system("unwindctl status --all >/tmp/status"));
	status = read_text("/tmp/status");
	if (!strstr(status, text))
		fprintf(stderr, "# no \"%s\" in:\n%s", text, status);
	return strstr(status, text);
}

int module_prepare(const void *code)
{
	int error, fd = open("/proc/unwind_user/load", O_WRONLY);

	REQUIRE(fd >= 0);
	error = dprintf(fd, "%d %p", getpid(), code) < 0 ? errno : 0;
	close(fd);
	return error;
}

void module_load_own_tables(void)
{
	void *frame;

	/* The first call opens libgcc. */
	backtrace(&frame, 1);
	REQUIRE(!system("unwindctl load --pid $PPID >/dev/null"));
}

static pid_t waiting_process;
static long usual_wait_ms, usual_timeout_ms;

static void set_times(long wait_ms, long timeout_ms)
{
	char number[24];

	/* A test may end without the module, and the next load has the defaults. */
	sprintf(number, "%ld", wait_ms);
	write_text(number, MODULE_WAIT_MS);
	sprintf(number, "%ld", timeout_ms);
	write_text(number, MODULE_TIMEOUT_MS);
}

static void restore_times(void)
{
	if (getpid() == waiting_process)
		set_times(usual_wait_ms, usual_timeout_ms);
}

void module_wait_for_tables(void)
{
	usual_wait_ms = atol(read_text(MODULE_WAIT_MS));
	usual_timeout_ms = atol(read_text(MODULE_TIMEOUT_MS));
	waiting_process = getpid();
	REQUIRE(!atexit(restore_times));
	set_times(LONG_WAIT_MS, LONG_WAIT_MS);

	/* Jobs that run ahead of need, for this program or the last, would spoil the counts. */
	module_load_own_tables();
	REQUIRE(EVENTUALLY(module_is_idle()));
}

void module_replace_converter(const char *script)
{
	static const char path[] = "/tmp/stand-in-converter";
	int fd;

	unlink(path);
	fd = creat(path, 0755);
	REQUIRE(dprintf(fd, "#!/bin/sh -p\nPATH=/usr/sbin:/usr/bin\n%s\n", script) > 0);
	REQUIRE(!close(fd));
	setting_change(MODULE_CONVERTER, path);
}

void module_hold_converter(void)
{
	unlink(GO_ON);
	module_replace_converter("until [ -e " GO_ON " ]; do sleep 0.1; done\n"
				 "exec unwindctl \"$@\"");
}

void module_release_converter(void)
{
	close(creat(GO_ON, 0644));
}

void module_count_helpers(const char *script)
{
	char *whole;

	REQUIRE(!close(creat(HELPERS, 0)) && !chmod(HELPERS, 0666));
	REQUIRE(asprintf(&whole, "echo $$ >>" HELPERS "\n%s\nexec unwindctl \"$@\"", script) > 0);
	module_replace_converter(whole);
}

static unsigned int read_helpers(pid_t *last)
{
	FILE *pids = fopen(HELPERS, "r");
	unsigned int nr = 0;

	REQUIRE(pids);
	while (fscanf(pids, "%d", last) == 1)
		nr++;
	fclose(pids);
	return nr;
}

unsigned int module_helpers_started(void)
{
	return read_helpers(&(pid_t){ 0 });
}

pid_t module_last_helper(void)
{
	pid_t pid;

	REQUIRE(read_helpers(&pid));
	return pid;
}

void module_load(const char *name)
{
	char program[] = "modprobe", *arguments[] = { program, (char *)name, NULL };
	pid_t pid;

	REQUIRE(!posix_spawnp(&pid, program, NULL, NULL, arguments, environ));
	REQUIRE(exits_cleanly(pid));
	if (waiting_process && !strcmp(name, "unwind_user"))
		set_times(LONG_WAIT_MS, LONG_WAIT_MS);
}

int module_insert(const char *options)
{
	static int fd;

	if (!fd) {
		FILE *output = popen("modinfo -n unwind_user", "r");
		char path[PATH_MAX];

		REQUIRE(output && fscanf(output, "%4095s", path) == 1 && !pclose(output));
		fd = open(path, O_RDONLY | O_CLOEXEC);
	}
	return syscall(SYS_finit_module, fd, options, 0) ? errno : 0;
}

int module_try_unload(const char *name)
{
	return syscall(SYS_delete_module, name, O_NONBLOCK) ? errno : 0;
}

void module_unload(const char *name)
{
	REQUIRE(EVENTUALLY(!module_try_unload(name)));
}

void module_reload(void)
{
	module_unload(MODULE);
	module_load(MODULE);
}
