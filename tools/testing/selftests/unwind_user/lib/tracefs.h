/* SPDX-License-Identifier: GPL-2.0 */
/* A trace instance, and the user stacks in its text. */
#ifndef SELFTEST_TRACEFS_H
#define SELFTEST_TRACEFS_H

#include <sys/types.h>

#include "stack.h"

#define TRACEFS		"/sys/kernel/tracing"
#define MAX_TRACED	64

struct traced_stack {
	pid_t pid;
	__u64 cookie;
	char end[16];
	struct stack frames;
};

struct traced {
	unsigned int nr_cookies, nr_stacks;
	__u64 cookies[MAX_TRACED];
	struct traced_stack stacks[MAX_TRACED];
};

/* Returns 0 or an errno. @file is relative to the instance, or to tracefs if that is NULL. */
int trace_write(const char *instance, const char *file, const char *format, ...);
/* The text is valid until the next call. */
const char *trace_text(const char *instance, const char *file);

/*
 * The cookies and stacks of the trigger, or the stacks of the option. Frames in files are
 * turned into addresses by the mappings of @pid. The result is valid until the next call.
 */
const struct traced *trace_stacks(const char *instance, pid_t pid);

#endif /* SELFTEST_TRACEFS_H */
