// SPDX-License-Identifier: GPL-2.0
/* sandbox_probe ACTION: enter the helper's sandbox, try one harmless thing, exit with its errno. */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "convert/sandbox.h"

static bool map(int protection, int flags, int fd)
{
	return mmap(NULL, 1, protection, flags, fd, 0) != MAP_FAILED;
}

static bool try(const char *action, pid_t self)
{
	if (!strcmp(action, "allocate"))
		return map(PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	if (!strcmp(action, "stat-input"))
		return !fstat(STDIN_FILENO, &(struct stat){});
	if (!strcmp(action, "map-shared"))
		return map(PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1);
	if (!strcmp(action, "map-huge"))
		return map(PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1);
	if (!strcmp(action, "stat-path"))
		return !fstatat(STDIN_FILENO, "/usr", &(struct stat){}, AT_EMPTY_PATH);
	if (!strcmp(action, "map-code"))
		return map(PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	if (!strcmp(action, "map-input"))
		return map(PROT_READ, MAP_PRIVATE, STDIN_FILENO);
	if (!strcmp(action, "write-input"))
		return !write(STDIN_FILENO, "", 0);
	if (!strcmp(action, "control-output"))
		return !ioctl(STDOUT_FILENO, FIOCLEX);
	if (!strcmp(action, "open"))
		return open("/dev/null", O_RDONLY) >= 0;
	if (!strcmp(action, "fork"))
		return fork() >= 0;
	if (!strcmp(action, "signal"))
		return !kill(self, 0);
	if (!strcmp(action, "set-limit"))
		return !setrlimit(RLIMIT_CORE, &(struct rlimit){});
	errx(255, "unknown action");
}

int main(int argc, char **argv)
{
	pid_t self = getpid();
	struct error error;

	if (argc != 2)
		errx(255, "usage: sandbox_probe ACTION");
	if (!sandbox_enter(&error))
		errx(255, "%s", error.text);
	return try(argv[1], self) ? 0 : errno;
}
