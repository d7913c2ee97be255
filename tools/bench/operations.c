// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: operations exec|mmap|switch|faults TIMES [COMMAND...]
 *
 * Prints how long the operation takes, on average. exec forks and runs COMMAND.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

#define PAGE	4096
#define FAULTS	1000

static char **command;
static int own_file, zeroes, there[2], back[2];

static void fork_and_exec(void)
{
	pid_t pid = fork();
	int status;

	if (!pid) {
		execvp(command[0], command);
		err(1, "%s", command[0]);
	}
	MUST(waitpid(pid, &status, 0) == pid && !status);
}

/* Code from a file, which is what the module cares about most. */
static void map_and_unmap(void)
{
	MUST(!munmap(mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, own_file, 0), PAGE));
}

static void start_echo(void)
{
	char byte;

	MUST(!pipe(there) && !pipe(back));
	if (fork())
		return;

	close(there[1]);
	while (read(there[0], &byte, 1) == 1)
		MUST(write(back[1], &byte, 1) == 1);
	_exit(0);
}

static void switch_twice(void)
{
	char byte = 0;

	MUST(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
}

static void fault_in_one_call(void)
{
	char *pages = mmap(NULL, FAULTS * PAGE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(!madvise(pages, FAULTS * PAGE, MADV_NOHUGEPAGE));
	MUST(read(zeroes, pages, FAULTS * PAGE) == FAULTS * PAGE);
	MUST(!munmap(pages, FAULTS * PAGE));
}

int main(int argc, char **argv)
{
	int times = argc > 2 ? atoi(argv[2]) : 0;
	void (*operate)(void) = NULL;
	long long start;

	if (times)
		operate = !strcmp(argv[1], "exec") && argc > 3 ? fork_and_exec :
			  !strcmp(argv[1], "mmap") ? map_and_unmap :
			  !strcmp(argv[1], "switch") ? switch_twice :
			  !strcmp(argv[1], "faults") ? fault_in_one_call : NULL;
	if (!operate)
		errx(2, "usage: operations exec|mmap|switch|faults TIMES [COMMAND...]");

	command = argv + 3;
	own_file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	zeroes = open("/dev/zero", O_RDONLY | O_CLOEXEC);
	if (operate == switch_twice)
		start_echo();

	start = now();
	for (int i = 0; i < times; i++)
		operate();
	printf("%lld\n", (now() - start) / times);
	return 0;
}
