/* SPDX-License-Identifier: GPL-2.0 */
/* A new copy of chain.so, and the thread that runs it. */
#ifndef _UNWINDCTL_SELFTEST_WORKLOAD_H
#define _UNWINDCTL_SELFTEST_WORKLOAD_H

#include <pthread.h>

#include "chain.h"
#include "util/error.h"

#define ANY_CPU		(-1)

/* The loaded copy. */
struct workload {
	/* that of its memfd, unlike any other run's; short enough to be a thread's too */
	char name[16];
	void *(*entry)(void *chain);	/* its thread function */
	struct chain chain;		/* the latest run */
	pthread_t thread;		/* that run's thread */
};

bool workload_load(struct workload *workload, struct error *error);
bool workload_start(struct workload *workload, enum chain_action action, int cpu,
		    struct error *error);
void workload_stop(struct workload *workload);

#endif /* _UNWINDCTL_SELFTEST_WORKLOAD_H */
