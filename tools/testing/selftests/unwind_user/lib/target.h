/* SPDX-License-Identifier: GPL-2.0 */
/* Runs builds of programs/subject.c, which report their own stack. */
#ifndef SELFTEST_SUBJECT_H
#define SELFTEST_SUBJECT_H

#include "recorder.h"

struct subject {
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
void subject_fork(struct subject *subject, const char *path, const char *next);
/* An event that starts to count when the subject does. */
struct perf_event_attr from_exec(struct perf_event_attr attr);
/* Lets it execute the next program, and waits until that sleeps in read(). */
void subject_advance(struct subject *subject);
/* Lets it run to the end, which must be a clean exit. */
void subject_finish(struct subject *subject);

/* All of the above, for an event that fires once. */
const struct record *subject_sample(struct subject *subject, const char *path,
				    struct perf_event_attr attr);

#endif /* SELFTEST_SUBJECT_H */
