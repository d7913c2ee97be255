// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "../lib/system.h"
#include "sampler.h"

#define MAX_THREADS	64

static struct recorder *recorder;
/* The latest record of each thread that has one. */
static struct record *latest[MAX_THREADS];
static unsigned int nr_latest;

/*
 * The kernel enters this function for each signal, the trap of a step included.
 * It runs task work, and so the deferred walk, before it stops for the tracer.
 */
void sampler_open(void)
{
	struct perf_event_attr attr = kprobe_event("get_signal");

	attr.exclude_callchain_kernel = 1;
	/* A kprobe event cannot be inherited past exec. */
	recorder = recorder_open(attr, EVERY_TASK);
}

static struct record *take(pid_t tid)
{
	unsigned int i;

	for (i = 0; i < nr_latest; i++) {
		struct record *record = latest[i];

		if (record->tid == tid) {
			latest[i] = latest[--nr_latest];
			return record;
		}
	}
	return NULL;
}

static void collect(void)
{
	unsigned int i;

	recorder_read(recorder);
	for (i = 0; i < recorder->samples.nr; i++)
		free(recorder->samples.at[i]);
	for (i = 0; i < recorder->deferred.nr; i++) {
		free(take(recorder->deferred.at[i]->tid));
		REQUIRE(nr_latest < MAX_THREADS);
		latest[nr_latest++] = recorder->deferred.at[i];
	}
	recorder->all.nr = 0;
	recorder->samples.nr = 0;
	recorder->deferred.nr = 0;
}

struct record *sampler_take(pid_t tid)
{
	collect();
	return take(tid);
}

void sampler_forget(void)
{
	collect();
	while (nr_latest)
		free(latest[--nr_latest]);
}
