// SPDX-License-Identifier: GPL-2.0
/* sandbox_probe UID ACTION: enter the helper's sandbox, do one harmless thing, and exit. */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sandbox.h"

static bool map(int protection, int flags, int fd)
{
	return mmap(NULL, 1, protection, flags, fd, 0) != MAP_FAILED;
}

int main(int argc, char **argv)
{
	pid_t self = getpid();
	struct error error;

	if (argc != 3)
		errx(2, "usage: sandbox_probe UID ACTION");
	if (!sandbox_enter(strtoul(argv[1], NULL, 10), &error))
		errx(1, "%s", error.text);

	if (!strcmp(argv[2], "allocate"))
		return !map(PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	if (!strcmp(argv[2], "map-shared"))
		return !map(PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1);
	if (!strcmp(argv[2], "map-huge"))
		return !map(PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1);
	if (!strcmp(argv[2], "stat"))
		return !!fstatat(STDIN_FILENO, "/usr", &(struct stat){}, AT_EMPTY_PATH);
	if (!strcmp(argv[2], "map-code"))
		return !map(PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	if (!strcmp(argv[2], "map-input"))
		return !map(PROT_READ, MAP_PRIVATE, STDIN_FILENO);
	if (!strcmp(argv[2], "write-input"))
		return write(STDIN_FILENO, "", 0);
	if (!strcmp(argv[2], "open"))
		return open("/dev/null", O_RDONLY) < 0;
	if (!strcmp(argv[2], "fork"))
		return fork() < 0;
	if (!strcmp(argv[2], "signal"))
		return kill(self, 0);
	errx(2, "unknown action");
}
