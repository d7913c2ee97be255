// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "kselftest.h"

#include "../lib/system.h"
#include "oracle.h"
#include "sampler.h"

/* No scenario is shorter. With fewer, the target has run off without being stepped. */
#define MIN_CHECKS	10

static const char *name_of_run(const struct run *run)
{
	static const char *const interruptions[] = { "", ".interrupted", ".interrupted_twice" };
	static char name[128];

	REQUIRE(run->interrupt < ARRAY_SIZE(interruptions));
	snprintf(name, sizeof(name), "%s.%s%s%s%s%s", run->program, run->scenario,
		 run->whole ? ".whole" : "", interruptions[run->interrupt],
		 run->environment ? " " : "", run->environment ?: "");
	return name;
}

static void print_tally(const char *title, const struct tally *tally)
{
	const unsigned long *stacks = tally->stacks;

	ksft_print_msg("%s: %lu checked, %lu cut, %lu falsely whole, %lu wrong\n", title,
		       stacks[RIGHT] + stacks[CUT] + stacks[FALSELY_WHOLE] + stacks[WRONG],
		       stacks[CUT], stacks[FALSELY_WHOLE], stacks[WRONG]);
}

static bool passes(const struct run *run, const struct tally *tally)
{
	if (run->must_find)
		return tally->stacks[run->must_find] == 1 && tally->unexcused == 1;
	return tally->stacks[RIGHT] >= MIN_CHECKS && !tally->unexcused &&
	       (!run->interrupt || tally->in_handlers);
}

/* An excuse that nothing needs would hide the next fault there, so it has to be removed. */
static bool all_excuses_were_used(const struct run *runs)
{
	const struct excuse *excuse;
	bool all = true;

	for (; runs->program; runs++) {
		for (excuse = runs->excuses; excuse && excuse->file; excuse++) {
			if (excuse->used || !excuse_applies(excuse))
				continue;
			ksft_print_msg("unused: %s in %s\n", excuse->function, excuse->file);
			all = false;
		}
	}
	return all;
}

int oracle_main(const struct run *runs, const char *filter)
{
	unsigned int i, nr_chosen = 0;
	struct tally total = {};
	const struct run *run;

	for (run = runs; run->program; run++)
		nr_chosen += !!strstr(name_of_run(run), filter ?: "");
	if (!nr_chosen)
		errx(1, "no case has \"%s\" in its name", filter ?: "");
	ksft_print_header();
	ksft_set_plan(nr_chosen + !filter);

	/* Tracer and target take turns, and waking another CPU for each is slow. */
	stay_on_this_cpu();
	sampler_open();

	for (run = runs; run->program; run++) {
		struct tally tally;

		if (!strstr(name_of_run(run), filter ?: ""))
			continue;

		tally = step_through(run);
		print_tally(name_of_run(run), &tally);
		ksft_test_result(passes(run, &tally), "%s\n", name_of_run(run));
		for (i = 0; i < NR_VERDICTS && !run->must_find; i++)
			total.stacks[i] += tally.stacks[i];
	}

	print_tally("in all, less the deliberate faults", &total);
	if (!filter)
		ksft_test_result(all_excuses_were_used(runs), "each excuse is still needed\n");
	ksft_finished();
}
