/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the selftest, in their order. Each adds to the report. */
#ifndef _UNWINDCTL_SELFTEST_CHECKS_H
#define _UNWINDCTL_SELFTEST_CHECKS_H

#include <linux/perf_event.h>

#include "report.h"
#include "workload.h"

void describe_system(struct report *report);
/* Return: whether the module is loaded and has made the tables, which the others need. */
bool check_tables(struct report *report, struct workload *workload);
void check_timer(struct report *report, struct workload *workload);
void check_trigger(struct report *report, struct workload *workload);
void check_cycles(struct report *report, struct workload *workload);

/* sampling.c */
#define REMEDY_WRONG_STACK								\
	"if the converter above is not the unwindctl that came with the module, install "	\
	"that; else " REMEDY_REPORT

/* What to sample. */
struct sampling {
	const char *name;			/* that of the check */
	/* forms of one event; the first that opens is used */
	const struct perf_event_attr *events;
	unsigned int nr_events;			/* their number */
	enum chain_action action;		/* where the chain spins */
	int cpu;				/* where its thread runs, or %ANY_CPU */
	bool deferred;				/* which kind of walk */
	/* a machine may lack the event, and then the check is skipped */
	bool hardware;
};

void check_sampling(struct report *report, struct workload *workload,
		    const struct sampling *sampling);

#endif /* _UNWINDCTL_SELFTEST_CHECKS_H */
