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

/* Each list ends with an empty one. Only storms run in the cgroup. */
extern const struct activity storms[], samplers[], upheavals[], injections[], witnesses[];

struct shared {
	/* Odd while the module is surely loaded. */
	_Atomic unsigned long epoch;
	_Atomic unsigned long whole_stacks, wrong_stacks;
	_Atomic bool witness_is_ready;
};

extern struct shared *shared;
extern const char *storm_cgroup;

void upheavals_set_up(void);
void upheavals_undo(void);

#endif /* SELFTEST_STRESS_H */
