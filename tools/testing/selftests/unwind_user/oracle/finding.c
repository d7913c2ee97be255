// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>

#include "finding.h"
#include "names.h"

/* Places that are no further apart than this share a line. */
#define MAX_GAP		24
#define MAX_LINES	40

static const char *const verdict_names[NR_VERDICTS] = { "right", "cut", "falsely whole", "wrong" };

/* The worst come first, in case there are too many to print. */
static int rank(const struct finding *finding)
{
	return (finding->excuse ? NR_VERDICTS : 0) - (int)finding->verdict;
}

static int by_rank_and_place(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return rank(a) - rank(b) ?: (a->place > b->place) - (a->place < b->place);
}

static void print_frame(const char *title, unsigned long address)
{
	struct name name = name_of(address);

	if (address)
		printf("; %s %s+%#lx", title, name.file, name.offset);
}

static void print_stretch(const struct finding *first, const struct finding *last)
{
	struct name name = name_of(first->place);

	printf("#   %td %s at %s+%#lx", last - first + 1, verdict_names[first->verdict], name.file,
	       name.offset);
	if (last->place != first->place)
		printf("..%#lx", name.offset + last->place - first->place);
	printf(" (%s)", name.function);

	if (first->excuse) {
		printf("; excused by %s", first->excuse->function);
	} else if (first->verdict == WRONG) {
		print_frame("seen", first->seen);
		print_frame("true", first->truth);
	}
	putchar('\n');
}

void report_findings(struct finding *findings, unsigned int nr)
{
	const struct finding *first = findings, *end = findings + nr, *last;
	unsigned int nr_lines;

	qsort(findings, nr, sizeof(*findings), by_rank_and_place);
	for (nr_lines = 0; first < end && nr_lines < MAX_LINES; nr_lines++) {
		last = first;
		while (last + 1 < end && rank(last + 1) == rank(last) &&
		       last[1].place - last->place <= MAX_GAP)
			last++;
		print_stretch(first, last);
		first = last + 1;
	}
	if (first < end)
		printf("#   and %td more\n", end - first);
}
