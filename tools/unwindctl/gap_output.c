// SPDX-License-Identifier: GPL-2.0
#include "gap_output.h"

static void leave_uncovered(struct gap_output *output, u64 start, u64 end,
			    enum uncovered_reason reason)
{
	struct buffer *list = output->uncovered;
	struct uncovered *last;

	sframe_end_function(output->writer);
	if (!list || start == end)
		return;

	last = list->size ? list->data + list->size - sizeof(*last) : NULL;
	if (last && last->end == start && last->reason == reason)
		last->end = end;
	else
		buffer_append(list, &(struct uncovered){ start, end, reason }, sizeof(*last));
}

static void write_cells(struct gap_output *output, u64 start, u64 end, const struct cell *cell)
{
	const struct uw_rule *rule = &output->gaps->rules->rules[cell->rule];

	if (cell->rule == CELL_EMPTY)
		leave_uncovered(output, start, end, cell->reason);
	else if (cell->rule == CELL_AMBIGUOUS)
		leave_uncovered(output, start, end, UNCOVERED_AMBIGUOUS);
	/* Go's stacks end in a null frame pointer, which counts only in a chain of them. */
	else if (output->gaps->is_go && rule->cfa.base == output->gaps->file->arch->fp)
		leave_uncovered(output, start, end, UNCOVERED_FRAME_POINTER);
	else
		sframe_add_range(output->writer, start, end, rule);
}

static void write_gap(struct gap_output *output, const struct gap *gap)
{
	const struct cell *cells = gap->cells;

	for (u32 start = 0, end; start < gap->nr_cells; start = end) {
		for (end = start + 1; end < gap->nr_cells; end++) {
			if (cells[end].rule != cells[start].rule ||
			    (!cells[end].rule && cells[end].reason != cells[start].reason))
				break;
		}
		write_cells(output, gap->start + start, gap->start + end, &cells[start]);
	}
	leave_uncovered(output, gap->start + gap->nr_cells, gap->end,
			gap->only_aligns ? UNCOVERED_PADDING : UNCOVERED_TOO_MUCH);
}

/* Writes the gaps that start below @address. */
void gap_output_until(struct gap_output *output, u64 address)
{
	const struct gaps *gaps = output->gaps;

	while (output->next < gaps->nr && gaps->list[output->next].start < address)
		write_gap(output, &gaps->list[output->next++]);
}
