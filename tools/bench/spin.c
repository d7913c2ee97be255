// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: spin FRAMES ROUNDS [mappings|processes|threads COUNT]
 *
 * Makes COUNT of something, then spins at the bottom of a stack of FRAMES; threads
 * spin too. Prints how long each of the two took, and the kernel's memory between them.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

#define THREAD_STACK	(128 << 10)

static pthread_barrier_t all_started;
static int frames, born[2], lifeline[2];
static long rounds;
static __thread long long spun;

static __attribute__((noipa)) long spin(void)
{
	long long start = now();

	for (long i = rounds; i; i--)
		asm volatile("");
	spun = now() - start;
	return 0;
}

static void add_mapping(void)
{
	int fd = open("/proc/self/exe", O_RDONLY);

	MUST(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) != MAP_FAILED);
	close(fd);
}

static void add_process(void)
{
	pid_t pid = fork();
	char byte;

	MUST(pid >= 0);
	if (!pid) {
		close(lifeline[1]);
		MUST(write(born[1], "", 1) == 1);
		_exit(read(lifeline[0], &byte, 1));
	}
	MUST(read(born[0], &byte, 1) == 1);
}

static void *run_thread(void *unused)
{
	pthread_barrier_wait(&all_started);
	descend(frames, spin);
	return NULL;
}

static void add_thread(void)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK);
	MUST(!pthread_create(&thread, &attributes, run_thread, NULL));
}

static long unreclaimable_bytes(void)
{
	FILE *meminfo = fopen("/proc/meminfo", "r");
	char line[128];
	long kib = 0;

	while (fgets(line, sizeof(line), meminfo) && sscanf(line, "SUnreclaim: %ld", &kib) != 1)
		;
	fclose(meminfo);
	return kib << 10;
}

int main(int argc, char **argv)
{
	int count = argc == 5 ? atoi(argv[4]) : 0;
	void (*add)(void) = NULL;
	long long start, made;
	long memory;

	if (count)
		add = !strcmp(argv[3], "mappings") ? add_mapping :
		      !strcmp(argv[3], "processes") ? add_process :
		      !strcmp(argv[3], "threads") ? add_thread : NULL;
	if (argc != 3 && !add)
		errx(2, "usage: spin FRAMES ROUNDS [mappings|processes|threads COUNT]");
	frames = atoi(argv[1]);
	rounds = atol(argv[2]);
	MUST(!pipe(born) && !pipe(lifeline));
	pthread_barrier_init(&all_started, NULL, add == add_thread ? count + 1 : 1);

	memory = unreclaimable_bytes();
	start = now();
	while (count--)
		add();
	made = now() - start;
	memory = unreclaimable_bytes() - memory;

	pthread_barrier_wait(&all_started);
	descend(frames, spin);
	printf("%lld %lld %ld\n", spun, made, memory);

	close(lifeline[1]);
	while (wait(NULL) > 0)
		;
	pthread_exit(NULL);
}
