/* SPDX-License-Identifier: GPL-2.0 */
/* Runs builds of programs/target.c, which report their own stack. */
#ifndef SELFTEST_TARGET_H
#define SELFTEST_TARGET_H

#include "recorder.h"

struct target {
	pid_t pid;
	int input, output;
	/* The stack of every system call of the program that last reported. */
	struct stack truth;
};

/*
 * A copy of a file, which therefore has no table yet. @edit, if not NULL, may
 * change the .sframe section. The path works in this process and its children.
 */
const char *fresh_copy(const char *path, void (*edit)(__u8 *sframe));

/* Forks a process that is to execute @path, which is to execute @next if that is not NULL. */
void target_fork(struct target *target, const char *path, const char *next);
/* An event that starts to count when the target does. */
struct perf_event_attr from_exec(struct perf_event_attr attr);
/* Lets it execute the next program, and waits until that sleeps in read(). */
void target_advance(struct target *target);
/* Lets it run to the end, which must be a clean exit. */
void target_finish(struct target *target);

/* Forks, advances and finishes a target, and returns the one sample of @attr. */
const struct record *target_sample(struct target *target, const char *path,
				   struct perf_event_attr attr);

/* Runs the target at @path, and tells whether the stack of its marker_event() is whole. */
bool target_is_whole(const char *path);

#endif /* SELFTEST_TARGET_H */
