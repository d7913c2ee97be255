// SPDX-License-Identifier: GPL-2.0
/*
 * Samples the known call chain and judges each stack. The thread spins in its innermost function
 * for as long as the event is open, so the user stack is the same however late an interrupt
 * comes, by skid or from a PEBS buffer.
 */
#include <stdio.h>

#include "checks.h"
#include "inspect/text_file.h"
#include "sampler.h"

/* An immediate walk cannot wait for a page that is being moved, nor for a context switch. */
#define MAX_CUT_PERCENT	10

struct tally {
	unsigned int counts[STACK_WRONG + 1];
	enum match worst;
	struct error difference;
};

static enum match judge_sample(const struct sample *sample, const struct chain *chain,
			       bool deferred, struct error *difference)
{
	if (sample->pending) {
		fail(difference, "no deferred record came");
		return STACK_CUT;
	}
	if (deferred && !sample->deferred && !sample->in_kernel) {
		fail(difference, "the walk was not deferred");
		return STACK_CUT;
	}
	return stack_compare(&sample->stack, chain, difference);
}

static void count_samples(struct tally *tally, const struct sampler *sampler,
			  const struct chain *chain, bool deferred)
{
	for (unsigned int i = 0; i < sampler->nr_samples; i++) {
		const struct sample *sample = &sampler->samples[i];
		struct error difference;
		enum match match = judge_sample(sample, chain, deferred, &difference);

		/* An NMI may find the kernel before it has saved the user's registers. */
		if (match == STACK_CUT && sample->in_kernel && !sample->deferred &&
		    sample->stack.nr <= 1)
			continue;

		tally->counts[match]++;
		if (match > tally->worst) {
			tally->worst = match;
			tally->difference = difference;
		}
	}
}

static void judge_samples(struct report *report, const struct sampling *sampling,
			  const struct sampler *sampler, const struct chain *chain,
			  unsigned int precise_ip)
{
	unsigned int whole, cut, wrong, all;
	struct tally tally = {};
	char precision[32] = "";

	count_samples(&tally, sampler, chain, sampling->deferred);
	whole = tally.counts[STACK_WHOLE];
	cut = tally.counts[STACK_CUT];
	wrong = tally.counts[STACK_WRONG];
	all = whole + cut + wrong;
	if (precise_ip)
		snprintf(precision, sizeof(precision), ", precise_ip=%u", precise_ip);

	if (!sampler->nr_samples && sampling->hardware)
		report_skipped(report, sampling->name,
			       "the event opens but gives no sample, as in some virtual machines");
	else if (!all)
		report_failed(report, sampling->name, REMEDY_REPORT,
			      "%u samples, and none with a user stack", sampler->nr_samples);
	else if (wrong || 100 * cut > (sampling->deferred ? 0 : MAX_CUT_PERCENT * all))
		report_failed(report, sampling->name, REMEDY_WRONG_STACK,
			      "%u of %u stacks are %s%s: %s", tally.counts[tally.worst], all,
			      wrong ? "wrong" : "cut", precision, tally.difference.text);
	else
		report_ok(report, sampling->name, "%u of %u stacks have all %u frames%s", whole,
			  all, chain_depth(chain), precision);
}

static void explain_refusal(struct report *report, const struct sampling *sampling, int cause)
{
	const char *name = sampling->name;

	if (cause == EOVERFLOW)
		report_failed(report, name, "run 'sudo sysctl kernel.perf_event_max_stack=127'",
			      "kernel.perf_event_max_stack is too low for the test's stack");
	else if (cause == EACCES || cause == EPERM)
		report_failed(report, name,
			      "run it as root with all capabilities, outside any container",
			      "no permission to open a perf event");
	else if (!sampling->hardware)
		report_failed(report, name, REMEDY_REPORT, "cannot open cpu-clock: %s",
			      strerror(cause));
	else if (cause == ENOENT || cause == ENODEV)
		report_skipped(report, name, "no PMU has this event");
	else
		report_skipped(report, name, "the PMU cannot sample this event: %s",
			       strerror(cause));
}

static bool serves_stock_tools(void)
{
	char *value = text_file_read(PARAMETER_DIRECTORY, "stock_tools");
	bool on = !value || strcmp(value, "N");

	free(value);
	return on;
}

static void sample_chain(struct report *report, const struct workload *workload,
			 const struct sampling *sampling)
{
	const struct perf_event_attr *event = NULL;
	clockid_t clock = CLOCK_MONOTONIC;
	struct sampler sampler;
	int cause = ENOENT;

	for (unsigned int i = 0; cause && i < sampling->nr_events; i++) {
		event = &sampling->events[i];
		cause = sampler_open(&sampler, event, sampling->deferred, &workload->chain,
				     sampling->cpu);
	}
	if (cause) {
		explain_refusal(report, sampling, cause);
		return;
	}

	pthread_getcpuclockid(workload->thread, &clock);
	sampler_run(&sampler, clock);
	sampler_close(&sampler);
	judge_samples(report, sampling, &sampler, &workload->chain, event->precise_ip);
}

void check_sampling(struct report *report, struct workload *workload,
		    const struct sampling *sampling)
{
	struct error error;

	if (!sampling->deferred && !serves_stock_tools()) {
		report_skipped(report, sampling->name, "the parameter stock_tools is N");
	} else if (!workload_start(workload, sampling->action, sampling->cpu, &error)) {
		report_failed(report, sampling->name, REMEDY_REPORT, "%s", error.text);
	} else {
		sample_chain(report, workload, sampling);
		workload_stop(workload);
	}
}
