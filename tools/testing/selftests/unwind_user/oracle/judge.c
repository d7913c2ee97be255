// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "../lib/system.h"
#include "judge.h"
#include "names.h"

/* A stack that is not the shadow stack. What the thread does next may yet bear it out. */
struct doubt {
	struct doubt *next;
	struct finding finding;
	unsigned long ip;
	const struct link *stack;
	bool whole;
	unsigned int nr;
	struct {
		unsigned long ip;
		bool marked;
	} seen[];
};

static struct doubt *doubts;
static struct tally tally;

static struct doubt *make_doubt(const struct record *seen, unsigned long ip,
				const struct link *stack)
{
	struct doubt *doubt = malloc(sizeof(*doubt) + seen->frames.nr * sizeof(doubt->seen[0]));
	unsigned int i;

	REQUIRE(doubt);
	*doubt = (struct doubt){
		.next = doubts,
		.ip = ip,
		.stack = stack,
		.whole = seen->end == UNWIND_USER_ROOT,
		.nr = seen->frames.nr,
	};
	for (i = 0; i < doubt->nr; i++) {
		doubt->seen[i].ip = seen->frames.ips[i];
		doubt->seen[i].marked = false;
	}
	for (i = 0; i < seen->nr_markers; i++)
		doubt->seen[seen->markers[i]].marked = true;
	return doubt;
}

/* A signal trampoline and the code that it interrupted are marked as not being callers. */
static bool matches(const struct doubt *doubt, unsigned int index, const struct link *link)
{
	bool is_trampoline = link->outer && link->outer->interrupted;

	return doubt->seen[index].ip == link->resume.ip &&
	       doubt->seen[index].marked == (link->interrupted || is_trampoline);
}

/*
 * Compares the frames from @index on with @stack. A function such as longjmp() has
 * two callers: the one that it came from, and the one that it goes to.
 */
static struct finding compare(const struct doubt *doubt, unsigned int index,
			      const struct link *stack)
{
	struct finding finding = {
		.place = index ? doubt->seen[index - 1].ip : doubt->ip,
		.seen = index < doubt->nr ? doubt->seen[index].ip : 0,
		.truth = stack ? stack->resume.ip : 0,
	};

	if (index == doubt->nr && doubt->whole)
		finding.verdict = stack ? FALSELY_WHOLE : RIGHT;
	else if (index == doubt->nr)
		finding.verdict = CUT;
	else if (stack && matches(doubt, index, stack))
		finding = compare(doubt, index + 1, stack->outer);
	else
		finding.verdict = WRONG;

	if (finding.verdict != RIGHT && stack && stack->diverted) {
		struct finding other = compare(doubt, index, stack->diverted);

		if (other.verdict < finding.verdict)
			return other;
	}
	return finding;
}

static struct finding examine(const struct doubt *doubt)
{
	struct link top = { .resume.ip = doubt->ip, .outer = (struct link *)doubt->stack };

	return compare(doubt, 0, &top);
}

void judge_stack(struct record *seen, unsigned long ip, const struct link *stack)
{
	struct doubt *doubt = make_doubt(seen, ip, stack);

	free(seen);
	tally.in_handlers += stack && stack->nr_signals;
	if (examine(doubt).verdict == RIGHT) {
		tally.stacks[RIGHT]++;
		free(doubt);
	} else {
		doubts = doubt;
	}
}

/* Whether the function in @range was running, or had called the one that was. */
static bool is_under(const struct doubt *doubt, struct range range)
{
	const struct link *link;

	for (link = doubt->stack; link; link = link->outer) {
		if (link->resume.ip - !link->interrupted - range.start < range.size)
			return true;
	}
	return doubt->ip - range.start < range.size;
}

static bool is_in_nameless_code(const struct doubt *doubt, const char *file)
{
	struct name name = name_of(doubt->ip);

	return !strncmp(name.file, file, strlen(file)) && !strcmp(name.function, "?");
}

static void apply_excuse(struct excuse *excuse)
{
	bool nameless = !strcmp(excuse->function, "?");
	unsigned long nr = 0;
	struct doubt *doubt;
	struct range range;

	if (!nameless && !names_find(excuse->file, excuse->function, &range))
		return;

	for (doubt = doubts; doubt && nr < excuse->at_most; doubt = doubt->next) {
		struct finding *finding = &doubt->finding;

		if (!finding->excuse && finding->verdict <= excuse->worst &&
		    (nameless ? is_in_nameless_code(doubt, excuse->file) :
				is_under(doubt, range))) {
			finding->excuse = excuse;
			excuse->used = true;
			nr++;
		}
	}
}

/* Drops the doubts that have been borne out. Returns the number of the others. */
static unsigned int settle_doubts(void)
{
	struct doubt **next = &doubts, *doubt;
	unsigned int nr = 0;

	while ((doubt = *next)) {
		doubt->finding = examine(doubt);
		tally.stacks[doubt->finding.verdict]++;
		if (doubt->finding.verdict == RIGHT) {
			*next = doubt->next;
			free(doubt);
		} else {
			next = &doubt->next;
			nr++;
		}
	}
	return nr;
}

static void report_doubts(unsigned int nr)
{
	struct finding *findings = calloc(nr, sizeof(*findings)), *finding = findings;

	REQUIRE(findings);
	while (doubts) {
		struct doubt *doubt = doubts;

		*finding++ = doubt->finding;
		tally.unexcused += !doubt->finding.excuse;
		doubts = doubt->next;
		free(doubt);
	}
	report_findings(findings, nr);
	free(findings);
}

struct tally judge_sum_up(pid_t pid, struct excuse *excuses)
{
	unsigned int nr = settle_doubts();
	struct tally sum;

	if (nr) {
		names_open(pid);
		for (; excuses && excuses->file; excuses++)
			apply_excuse(excuses);
		report_doubts(nr);
		names_close();
	}

	sum = tally;
	tally = (struct tally){};
	return sum;
}
