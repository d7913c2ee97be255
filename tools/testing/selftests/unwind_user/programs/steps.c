// SPDX-License-Identifier: GPL-2.0
/*
 * A program to profile. Each argument names a function, which main() calls by way of
 * outer() and inner(), and which makes its system calls itself.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../lib/arch.h"
#include "../lib/system.h"

#define CROWD	50

static char **next_argument;

static __always_inline long call(long number, long first, long second, long third)
{
	return INLINE_SYSCALL("", number, first, second, third);
}

static own_frame void parent(void)
{
	call(SYS_getppid, 0, 0, 0);
}

static own_frame void group(void)
{
	call(SYS_getpgid, 0, 0, 0);
}

/* Writes a line, and sleeps until it gets one. */
static own_frame void waits(void)
{
	char byte = '\n';

	call(SYS_write, STDOUT_FILENO, (long)&byte, 1);
	if (call(SYS_read, STDIN_FILENO, (long)&byte, 1) != 1)
		exit(0);
}

static __always_inline void sleep_for(long milliseconds)
{
	struct timespec time = { .tv_nsec = milliseconds * 1000000 };

	call(SYS_nanosleep, (long)&time, 0, 0);
}

static own_frame void naps(void)
{
	sleep_for(200);
}

static own_frame void sleeps(void)
{
	sleep_for(900);
}

static own_frame void descend(int levels)
{
	if (levels)
		descend(levels - 1);
	else
		parent();
}

static own_frame void recurses(void)
{
	descend(200);
}

/* To the CPU that the next argument names. */
static own_frame void moves(void)
{
	unsigned long mask = 1UL << atoi(*next_argument++);

	REQUIRE(!call(SYS_sched_setaffinity, 0, sizeof(mask), (long)&mask));
}

static own_frame void renames(void)
{
	call(SYS_prctl, PR_SET_NAME, (long)"renamed", 0);
}

static own_frame void executes(void)
{
	REQUIRE(!call(SYS_execve, (long)*next_argument, (long)next_argument, 0));
}

static own_frame void exits(void)
{
	call(SYS_exit_group, 0, 0, 0);
}

static own_frame void dies(void)
{
	raise(SIGKILL);
}

static own_frame void spins(void)
{
	for (;;)
		asm volatile("");
}

/* Each child takes the remaining steps. */
static own_frame void forks(void)
{
	int children;

	for (children = 0; children < CROWD; children++) {
		if (!fork())
			return;
	}
	while (wait(NULL) > 0)
		;
	exit(0);
}

#define STEP(function)	{ #function, function }

static const struct step {
	const char *name;
	void (*take)(void);
} steps[] = {
	STEP(parent), STEP(group), STEP(waits), STEP(moves), STEP(renames),
	STEP(executes), STEP(exits), STEP(dies), STEP(spins), STEP(forks),
	STEP(naps), STEP(sleeps), STEP(recurses), {}
};

static own_frame void inner(const struct step *step)
{
	step->take();
}

static own_frame void outer(const char *name)
{
	const struct step *step = steps;

	while (step->name && strcmp(step->name, name))
		step++;
	REQUIRE(step->name);
	inner(step);
}

int main(int argc, char **argv)
{
	for (next_argument = argv + 1; *next_argument; )
		outer(*next_argument++);
	return 0;
}
