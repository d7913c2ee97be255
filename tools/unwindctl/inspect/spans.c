// SPDX-License-Identifier: GPL-2.0
/* Keeps sorted, disjoint address ranges, and searches them. */
#include "spans.h"

/* Add spans in order of their starts. A new span loses any part that overlaps earlier ones. */
void spans_add(struct spans *spans, u64 start, u64 end, const void *data)
{
	struct span span = { start, end, data };
	size_t nr = spans_count(spans);

	if (nr)
		span.start = max(start, spans_begin(spans)[nr - 1].end);
	if (span.start < span.end)
		buffer_append(&spans->buffer, &span, sizeof(span));
}

/*
 * Shrinks @around, a range that holds @address, to the span there or to the gap between two.
 * Return: the span, or %NULL in a gap.
 */
const struct span *spans_narrow(const struct spans *spans, u64 address, struct span *around)
{
	const struct span *all = spans_begin(spans);
	size_t low = 0, high = spans_count(spans);

	while (low < high) {
		size_t middle = (low + high) / 2;
		const struct span *span = &all[middle];

		if (address < span->start) {
			around->end = min(around->end, span->start);
			high = middle;
		} else if (address >= span->end) {
			around->start = max(around->start, span->end);
			low = middle + 1;
		} else {
			around->start = max(around->start, span->start);
			around->end = min(around->end, span->end);
			return span;
		}
	}
	return NULL;
}

const struct span *spans_find(const struct spans *spans, u64 address)
{
	struct span around = {};

	return spans_narrow(spans, address, &around);
}
