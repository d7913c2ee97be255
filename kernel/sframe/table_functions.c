// SPDX-License-Identifier: GPL-2.0
/* Gathers the functions of several sections into one list without overlaps. */
#include "table_build.h"

/* With @parts %NULL this only counts. */
static enum uw_fault open_parts(struct uw_section *sections, unsigned int nr_sections,
				struct uw_part *parts, u32 *nr_parts, u64 *nr_functions)
{
	struct uw_section *section;

	*nr_parts = 0;
	*nr_functions = 0;
	for (section = sections; section < sections + nr_sections; section++) {
		size_t offset = 0;

		if (section->size > UW_MAX_SECTION_SIZE)
			return UW_FAULT_TOO_BIG;

		section->nr_used = 0;
		do {
			struct uw_part part = {};
			enum uw_fault fault = uw_open_part(section, &offset, &part);

			if (fault)
				return fault;
			if (parts)
				parts[*nr_parts] = part;
			*nr_parts += 1;
			*nr_functions += part.sframe.nr_functions;
			cond_resched();
		} while (offset < section->size);
	}
	return UW_OK;
}

/* Whether [@start, @end) meets one of the @nr ascending @refs. */
static bool is_covered(const struct uw_function_ref *refs, u32 nr, u64 start, u64 end)
{
	u32 low = 0, high = nr;

	while (low < high) {
		u32 middle = (low + high) / 2;

		if (refs[middle].start + refs[middle].size <= start)
			low = middle + 1;
		else
			high = middle;
	}
	return low < nr && refs[low].start < end;
}

/* Appends what the first @nr_settled functions, from better sections, leave uncovered. */
static enum uw_fault add_part(struct uw_function_list *list, u32 nr_settled, struct uw_part *part,
			      const struct uw_table_spec *spec)
{
	bool from_linker = part->section->from_linker;
	u64 nr_rows = 0;
	u32 i;

	if (part->sframe.abi->id != spec->abi)
		return UW_FAULT_ABI;
	if (from_linker)
		uw_detect_plt_faults(part);

	for (i = 0; i < part->sframe.nr_functions; i++) {
		struct uw_sframe_function function;
		enum uw_fault fault = uw_sframe_function(&part->sframe, i, &function);
		u64 end, copies;

		if (fault)
			return fault;
		uw_fix_plt_size(part, &function);
		cond_resched();

		/* Functions that share rows could make the work quadratic. */
		nr_rows += function.nr_rows;
		if (nr_rows > part->sframe.nr_rows)
			return UW_FAULT_HEADER;

		/* mold moves a discarded function to address 0. */
		if (!function.size || (from_linker && !function.start))
			continue;

		end = function.start + function.size;
		if (function.start < spec->code_start || end > spec->code_end)
			return UW_FAULT_OUTSIDE;
		if (is_covered(list->refs, nr_settled, function.start, end))
			continue;

		/* Besides its rows, one before the first and one after the last. */
		copies = function.repeat ? DIV_ROUND_UP((u64)function.size, function.repeat) : 1;
		list->max_rows += copies * (function.nr_rows + 1ULL) + 1;
		if (copies * function.nr_rows > spec->max_rows ||
		    list->max_rows > 2ULL * spec->max_rows)
			return UW_FAULT_TOO_BIG;

		list->refs[list->nr++] = (struct uw_function_ref){
			.start = function.start,
			.size = function.size,
			.index = i,
			.part = part,
		};
	}

	return UW_OK;
}

static int compare_starts(const void *a, const void *b)
{
	const struct uw_function_ref *left = a, *right = b;

	cond_resched();
	return (left->start > right->start) - (left->start < right->start);
}

static enum uw_fault settle(struct uw_function_list *list)
{
	struct uw_function_ref *refs = list->refs;
	u32 i, nr = 0;

	for (i = 1; i < list->nr; i++) {
		if (refs[i].start < refs[i - 1].start) {
			sort(refs, list->nr, sizeof(*refs), compare_starts, NULL);
			break;
		}
	}

	for (i = 0; i < list->nr; i++) {
		const struct uw_function_ref *last = nr ? &refs[nr - 1] : NULL;

		if (!last || refs[i].start >= last->start + last->size)
			refs[nr++] = refs[i];
		/* Folding identical code leaves several descriptors of one function. */
		else if (!refs[i].part->section->from_linker || refs[i].start != last->start ||
			 refs[i].size != last->size)
			return UW_FAULT_OVERLAP;
	}
	list->nr = nr;
	return UW_OK;
}

/**
 * uw_list_functions() - find the functions that a table is made of
 * @sections: best first: a function that overlaps a better section's is left out
 * @nr_sections: at least one
 * @spec: the limits
 * @list: zeroed by the caller, who frees it whatever the result
 *
 * Context: May sleep.
 * Return: %UW_OK, or what is wrong.
 */
enum uw_fault uw_list_functions(struct uw_section *sections, unsigned int nr_sections,
				const struct uw_table_spec *spec, struct uw_function_list *list)
{
	u32 i, nr_parts, nr_settled = 0;
	enum uw_fault fault;
	u64 nr_functions;

	fault = open_parts(sections, nr_sections, NULL, &nr_parts, &nr_functions);
	if (fault)
		return fault;
	if (nr_functions + nr_parts > spec->max_rows / 2)
		return UW_FAULT_TOO_BIG;

	list->parts = uw_zalloc(nr_parts * sizeof(*list->parts));
	list->refs = uw_zalloc((nr_functions + 1) * sizeof(*list->refs));
	if (!list->parts || !list->refs)
		return UW_FAULT_NO_MEMORY;

	fault = open_parts(sections, nr_sections, list->parts, &nr_parts, &nr_functions);
	for (i = 0; i < nr_parts && !fault; i++) {
		struct uw_part *part = &list->parts[i];

		fault = add_part(list, nr_settled, part, spec);
		if (!fault && (i + 1 == nr_parts || part[1].section != part->section)) {
			fault = settle(list);
			nr_settled = list->nr;
		}
	}
	for (i = 0; i < list->nr; i++)
		list->refs[i].part->section->nr_used++;
	return fault;
}

void uw_function_list_free(struct uw_function_list *list)
{
	uw_free(list->refs);
	uw_free(list->parts);
}
