// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "../lib/system.h"
#include "judge.h"
#include "names.h"

/* A stack that differs from the shadow stack. A later longjmp() may yet prove it right. */
struct mismatch {
	struct mismatch *next;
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

static struct mismatch *mismatches;
static struct tally tally;

static struct mismatch *make_mismatch(const struct record *seen, unsigned long ip,
				      const struct link *stack)
{
	struct mismatch *mismatch = malloc(offsetof(struct mismatch, seen[seen->frames.nr]));
	unsigned int i;

	REQUIRE(mismatch);
	*mismatch = (struct mismatch){
		.next = mismatches,
		.ip = ip,
		.stack = stack,
		.whole = seen->end == UNWIND_USER_ROOT,
		.nr = seen->frames.nr,
	};
	for (i = 0; i < mismatch->nr; i++) {
		mismatch->seen[i].ip = seen->frames.ips[i];
		mismatch->seen[i].marked = false;
	}
	for (i = 0; i < seen->nr_markers; i++)
		mismatch->seen[seen->markers[i]].marked = true;
	return mismatch;
}

/* A signal trampoline and the code that it interrupted are marked as not being callers. */
static bool matches(const struct mismatch *mismatch, unsigned int index, const struct link *link)
{
	bool is_trampoline = link->outer && link->outer->interrupted;

	return mismatch->seen[index].ip == link->resume.ip &&
	       mismatch->seen[index].marked == (link->interrupted || is_trampoline);
}

/*
 * Compares the frames from @index on with @stack. A function such as longjmp() has
 * two callers: the one that it came from, and the one that it goes to.
 */
static struct finding compare(const struct mismatch *mismatch, unsigned int index,
			      const struct link *stack)
{
	struct finding finding = {
		.place = index ? mismatch->seen[index - 1].ip : mismatch->ip,
		.seen = index < mismatch->nr ? mismatch->seen[index].ip : 0,
		.truth = stack ? stack->resume.ip : 0,
	};

	if (index == mismatch->nr && mismatch->whole)
		finding.verdict = stack ? FALSELY_WHOLE : RIGHT;
	else if (index == mismatch->nr)
		finding.verdict = CUT;
	else if (stack && matches(mismatch, index, stack))
		finding = compare(mismatch, index + 1, stack->outer);
	else
		finding.verdict = WRONG;

	if (finding.verdict != RIGHT && stack && stack->diverted) {
		struct finding other = compare(mismatch, index, stack->diverted);

		if (other.verdict < finding.verdict)
			return other;
	}
	return finding;
}

static struct finding examine(const struct mismatch *mismatch)
{
	struct link top = { .resume.ip = mismatch->ip, .outer = (struct link *)mismatch->stack };

	return compare(mismatch, 0, &top);
}

void judge_stack(struct record *seen, unsigned long ip, const struct link *stack)
{
	struct mismatch *mismatch = make_mismatch(seen, ip, stack);

	free(seen);
	tally.in_handlers += stack && stack->nr_signals;
	if (examine(mismatch).verdict == RIGHT) {
		tally.stacks[RIGHT]++;
		free(mismatch);
	} else {
		mismatches = mismatch;
	}
}

/* Whether the function in @range was running, or had called the one that was. */
static bool is_under(const struct mismatch *mismatch, struct range range)
{
	const struct link *link;

	for (link = mismatch->stack; link; link = link->outer) {
		if (link->resume.ip - !link->interrupted - range.start < range.size)
			return true;
	}
	return mismatch->ip - range.start < range.size;
}

static bool is_in_nameless_code(const struct mismatch *mismatch, const char *file)
{
	struct name name = name_of(mismatch->ip);

	return !strncmp(name.file, file, strlen(file)) && !strcmp(name.function, "?");
}

static void apply_excuse(struct excuse *excuse)
{
	bool nameless = !strcmp(excuse->function, "?");
	unsigned long nr = 0;
	struct mismatch *mismatch;
	struct range range;

	if (!nameless && !names_find(excuse->file, excuse->function, &range))
		return;

	for (mismatch = mismatches; mismatch && nr < excuse->at_most; mismatch = mismatch->next) {
		struct finding *finding = &mismatch->finding;

		if (!finding->excuse && finding->verdict == CUT &&
		    (nameless ? is_in_nameless_code(mismatch, excuse->file) :
				is_under(mismatch, range))) {
			finding->excuse = excuse;
			excuse->used = true;
			nr++;
		}
	}
}

/* Drops the mismatches that have turned out to be right. Returns the number of the others. */
static unsigned int recheck_mismatches(void)
{
	struct mismatch **next = &mismatches, *mismatch;
	unsigned int nr = 0;

	while ((mismatch = *next)) {
		mismatch->finding = examine(mismatch);
		tally.stacks[mismatch->finding.verdict]++;
		if (mismatch->finding.verdict == RIGHT) {
			*next = mismatch->next;
			free(mismatch);
		} else {
			next = &mismatch->next;
			nr++;
		}
	}
	return nr;
}

static void report_mismatches(unsigned int nr)
{
	struct finding *findings = calloc(nr, sizeof(*findings)), *finding = findings;

	REQUIRE(findings);
	while (mismatches) {
		struct mismatch *mismatch = mismatches;

		*finding++ = mismatch->finding;
		tally.unexcused += !mismatch->finding.excuse;
		mismatches = mismatch->next;
		free(mismatch);
	}
	report_findings(findings, nr);
	free(findings);
}

struct tally judge_sum_up(pid_t pid, struct excuse *excuses)
{
	unsigned int nr = recheck_mismatches();
	struct tally sum;

	if (nr) {
		names_open(pid);
		for (; excuses && excuses->file; excuses++) {
			if (excuse_applies(excuses))
				apply_excuse(excuses);
		}
		report_mismatches(nr);
		names_close();
	}

	sum = tally;
	tally = (struct tally){};
	return sum;
}
