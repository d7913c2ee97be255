// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: operations switch|faults TIMES
 *        operations exec TIMES COMMAND...
 *        operations mmap|anonymous|memfd TIMES [MAPPINGS]
 *        operations dlopen TIMES LIBRARY
 *
 * Prints how long the operation takes, on average. exec forks and runs COMMAND, with the
 * number of the run for a "%d" at the end of a word. anonymous and memfd map, write and
 * run code as a JIT does. MAPPINGS of code are made first, and are not timed.
 */
#include <dlfcn.h>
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
static int run, own_file, memfd, zeroes, there[2], back[2];

static void number_words(void)
{
	for (char **word = command; *word; word++) {
		char *place = strstr(*word, "%d");

		if (place)
			MUST(asprintf(word, "%.*s%d", (int)(place - *word), *word, run) > 0);
	}
}

static void fork_and_exec(void)
{
	pid_t pid = fork();
	int status;

	if (!pid) {
		number_words();
		execvp(command[0], command);
		err(1, "%s", command[0]);
	}
	MUST(waitpid(pid, &status, 0) == pid && !status);
}

/* The hole keeps the kernel from merging it with the next. */
static void *add_code(int fd, int protection, int flags)
{
	char *code = mmap(NULL, 2 * PAGE, PROT_READ | PROT_EXEC | protection, flags, fd, 0);

	MUST(code != MAP_FAILED && !munmap(code + PAGE, PAGE));
	return code;
}

/* A JIT runs what it has made, so some samples fall in code that is new to the module. */
static void write_and_run(void *code)
{
	/* mov $5000, %ecx; 0: dec %ecx; jnz 0b; ret */
	static const char loop[] = "\xb9\x88\x13\x00\x00\xff\xc9\x75\xfc\xc3";

	((void (*)(void))memcpy(code, loop, sizeof(loop)))();
}

static void add_anonymous(void)
{
	write_and_run(add_code(-1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS));
}

static void add_memfd(void)
{
	write_and_run(add_code(memfd, PROT_WRITE, MAP_SHARED));
}

static void open_and_close(void)
{
	void *library = dlopen(command[0], RTLD_NOW);

	MUST(library && !dlclose(library));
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
			  !strcmp(argv[1], "dlopen") && argc > 3 ? open_and_close :
			  !strcmp(argv[1], "mmap") ? map_and_unmap :
			  !strcmp(argv[1], "anonymous") ? add_anonymous :
			  !strcmp(argv[1], "memfd") ? add_memfd :
			  !strcmp(argv[1], "switch") ? switch_twice :
			  !strcmp(argv[1], "faults") ? fault_in_one_call : NULL;
	if (!operate)
		errx(2, "usage: operations OPERATION TIMES [ARGUMENT...]");

	command = argv + 3;
	own_file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	zeroes = open("/dev/zero", O_RDONLY | O_CLOEXEC);
	if (operate == switch_twice)
		start_echo();
	memfd = memfd_create("code", MFD_CLOEXEC);
	MUST(!ftruncate(memfd, 2 * PAGE));
	if (operate == map_and_unmap || operate == add_anonymous || operate == add_memfd) {
		for (int left = argc > 3 ? atoi(argv[3]) : 0; left > 0; left--) {
			if (operate == map_and_unmap)
				add_code(own_file, 0, MAP_PRIVATE);
			else
				add_code(-1, 0, MAP_PRIVATE | MAP_ANONYMOUS);
		}
	}

	start = now();
	for (run = 0; run < times; run++)
		operate();
	printf("%lld\n", (now() - start) / times);
	return 0;
}
