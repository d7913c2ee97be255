/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTEST_STRESS_H
#define SELFTEST_STRESS_H

#include <stdbool.h>

#define ARRAY_LENGTH(array)	(sizeof(array) / sizeof((array)[0]))

/*
 * Something that a process of its own does over and over. Anything may fail in it, since
 * the module, CPUs and memory come and go; but it has to get something done in the end.
 */
struct activity {
	const char *name;
	/* Returns how much it has got done. */
	unsigned long (*round)(void);
	unsigned int pause_ms;
};

/* Each list ends with an empty one. Only workloads run in the cgroup. */
extern const struct activity workloads[], samplers[], system_events[], injections[], checkers[];

struct shared {
	/* Odd while the module is surely loaded. */
	_Atomic unsigned long epoch;
	_Atomic unsigned long whole_stacks, wrong_stacks;
	_Atomic bool checker_is_ready;
};

extern struct shared *shared;
extern const char *workload_cgroup;

void system_events_set_up(void);
void system_events_undo(void);
/* Keeps the system from being frozen until this process execs or exits. */
void hold_off_freezer(void);

#endif /* SELFTEST_STRESS_H */
