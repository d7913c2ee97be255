// SPDX-License-Identifier: GPL-2.0
/* Samples by cpu-clock, which every machine has. */
#include "checks.h"

#define PERIOD_NANOSECONDS	2000000

void check_timer(struct report *report, struct workload *workload)
{
	static const struct perf_event_attr event = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = PERIOD_NANOSECONDS,
		.exclude_kernel = 1,
	};
	static const struct sampling checks[] = {
		{ .name = "deferred", .action = CHAIN_SPIN, .deferred = true },
		{ .name = "immediate", .action = CHAIN_SPIN },
		{ .name = "signal deferred", .action = CHAIN_SPIN_IN_HANDLER, .deferred = true },
		{ .name = "signal immediate", .action = CHAIN_SPIN_IN_HANDLER },
	};

	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		struct sampling sampling = checks[i];

		sampling.events = &event;
		sampling.nr_events = 1;
		sampling.cpu = ANY_CPU;
		check_sampling(report, workload, &sampling);
	}
}
