/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the selftest, in their order. Each adds to the report. */
#ifndef _UNWINDCTL_SELFTEST_CHECKS_H
#define _UNWINDCTL_SELFTEST_CHECKS_H

#include "report.h"
#include "workload.h"

void describe_system(struct report *report);
/* Return: whether the module is loaded and has made the tables, which the others need. */
bool check_tables(struct report *report, struct workload *workload);
void check_timer(struct report *report, struct workload *workload);
void check_trigger(struct report *report, struct workload *workload);
void check_cycles(struct report *report, struct workload *workload);

#endif /* _UNWINDCTL_SELFTEST_CHECKS_H */
