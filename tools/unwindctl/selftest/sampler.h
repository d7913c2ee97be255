/* SPDX-License-Identifier: GPL-2.0 */
/* One perf event on one thread, and the user stacks of its samples. */
#ifndef _UNWINDCTL_SELFTEST_SAMPLER_H
#define _UNWINDCTL_SELFTEST_SAMPLER_H

#include <time.h>

#include <linux/perf_event.h>

#include "stack.h"

#define MAX_SAMPLES	32

/* A deferred sample is @pending until the record with its @cookie has come. */
struct sample {
	struct stack stack;
	bool in_kernel;
	bool deferred;
	bool pending;
	u64 cookie;
};

struct sampler {
	int fd;
	struct perf_event_mmap_page *ring;
	struct sample samples[MAX_SAMPLES];
	unsigned int nr_samples;
};

int sampler_open(struct sampler *sampler, const struct perf_event_attr *event, bool deferred,
		 const struct chain *chain, int cpu);
void sampler_run(struct sampler *sampler, clockid_t thread_clock);
void sampler_close(struct sampler *sampler);

#endif /* _UNWINDCTL_SELFTEST_SAMPLER_H */
