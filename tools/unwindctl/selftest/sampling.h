/* SPDX-License-Identifier: GPL-2.0 */
/* A check that samples the chain while it spins, and compares every stack. */
#ifndef _UNWINDCTL_SELFTEST_SAMPLING_H
#define _UNWINDCTL_SELFTEST_SAMPLING_H

#include <linux/perf_event.h>

#include "checks.h"

#define REMEDY_WRONG_STACK								\
	"if the converter above is not the unwindctl that came with the module, install "	\
	"that; else " REMEDY_REPORT

/**
 * struct sampling - what to sample
 * @name: that of the check
 * @events: forms of one event; the first that opens is used
 * @nr_events: their number
 * @action: where the chain spins
 * @cpu: where its thread runs, or %ANY_CPU
 * @deferred: which kind of walk
 * @hardware: a machine may lack the event, and then the check is skipped
 */
struct sampling {
	const char *name;
	const struct perf_event_attr *events;
	unsigned int nr_events;
	enum chain_action action;
	int cpu;
	bool deferred;
	bool hardware;
};

void check_sampling(struct report *report, struct workload *workload,
		    const struct sampling *sampling);

#endif /* _UNWINDCTL_SELFTEST_SAMPLING_H */
