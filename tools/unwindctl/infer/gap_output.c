// SPDX-License-Identifier: GPL-2.0
/* Writes the rules that were inferred for the gaps, in address order between the FDEs. */
#include "infer.h"

/* A JIT's unused memory is compared this many cells at a time. */
#define LONG_RUN	128

static const struct uw_rule stop = { .kind = UW_RULE_STOP };

static void note_uncovered(struct gap_output *output, u64 start, u64 end,
			   enum uncovered_reason reason)
{
	struct buffer *list = output->uncovered;
	struct uncovered *last;

	if (!list || start == end)
		return;

	last = list->size ? list->data + list->size - sizeof(*last) : NULL;
	if (last && last->end == start && last->reason == reason)
		last->end = end;
	else
		buffer_append(list, &(struct uncovered){ start, end, reason }, sizeof(*last));
}

static void write_cells(struct gap_output *output, const struct gap *gap, u32 first, u32 after)
{
	const struct cell *cell = &gap->cells[first];
	const struct uw_rule *rule = &output->gaps->rules->rules[cell->rule];
	u64 start = gap->start + first, end = gap->start + after;
	enum uncovered_reason reason = cell->reason;

	if (cell->rule == CELL_AMBIGUOUS) {
		reason = UNCOVERED_AMBIGUOUS;
	} else if (cell->rule != CELL_EMPTY) {
		sframe_add_range(output->writer, start, end, rule);
		return;
	}

	note_uncovered(output, start, end, reason);
	if (reason != UNCOVERED_PADDING && gap_is_frameless(output->gaps, gap))
		sframe_add_range(output->writer, start, end, &stop);
	else
		sframe_end_function(output->writer);
}

/* Return: the first cell after @start that has another rule, or another reason to have none. */
static u32 end_of_run(const struct gap *gap, u32 start)
{
	const struct cell *cells = gap->cells;
	u32 end = start + 1;

	while (!cells[start].rule && gap->nr_cells - end >= LONG_RUN &&
	       !memcmp(&cells[end - 1], &cells[end], LONG_RUN * sizeof(*cells)))
		end += LONG_RUN;

	while (end < gap->nr_cells && cells[end].rule == cells[start].rule &&
	       (cells[end].rule || cells[end].reason == cells[start].reason))
		end++;
	return end;
}

static void write_gap(struct gap_output *output, const struct gap *gap)
{
	for (u32 start = 0, end; start < gap->nr_cells; start = end) {
		end = end_of_run(gap, start);
		write_cells(output, gap, start, end);
	}
	sframe_end_function(output->writer);
	note_uncovered(output, gap->start + gap->nr_cells, gap->end,
		       gap->only_aligns ? UNCOVERED_PADDING : UNCOVERED_TOO_MUCH);
}

/* Writes the gaps that start below @address. */
void gap_output_until(struct gap_output *output, u64 address)
{
	const struct gaps *gaps = output->gaps;

	while (output->next < gaps->nr && gaps->list[output->next].start < address)
		write_gap(output, &gaps->list[output->next++]);
}
