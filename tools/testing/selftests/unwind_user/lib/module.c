// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "module.h"
#include "system.h"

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

void module_replace_converter(const char *script)
{
	static const char path[] = "/tmp/stand-in-converter";
	int fd;

	unlink(path);
	fd = creat(path, 0755);
	REQUIRE(dprintf(fd, "#!/bin/sh\nPATH=/usr/sbin:/usr/bin\n%s\n", script) > 0 && !close(fd));
	setting_change(MODULE_CONVERTER, path);
}

void module_load(const char *name)
{
	char program[] = "modprobe", *arguments[] = { program, (char *)name, NULL };
	pid_t pid;

	REQUIRE(!posix_spawnp(&pid, program, NULL, NULL, arguments, environ));
	REQUIRE(exits_cleanly(pid));
}

int module_try_unload(const char *name)
{
	return syscall(SYS_delete_module, name, O_NONBLOCK) ? errno : 0;
}

void module_unload(const char *name)
{
	REQUIRE(EVENTUALLY(!module_try_unload(name)));
}
