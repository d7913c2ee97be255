// SPDX-License-Identifier: GPL-2.0
/* Builds a table. Every row is decoded and checked once, so that look-ups need no checks. */
#include "table_build.h"

#define GAP	0	/* index of the rule that says nothing */

#define NR_KNOWN_ROWS	251

/* A row that has been decoded. Most rows repeat one of a few, and then need not be. */
struct known_row {
	const struct uw_part *part;
	u32 signature;
	u32 rule;
};

struct builder {
	u64 start;
	struct uw_table_row *rows;
	u32 nr_rows;
	struct uw_rule *rules;
	u32 nr_rules;
	u32 max_rules;
	/* Open addressing over the rules; GAP marks a free slot. */
	u16 *slots;
	u32 slot_mask;
	u32 seed;
	struct known_row *known;	/* by signature */
};

/* Return: the index of @rule, or -1 if there are too many distinct ones. */
static int intern_rule(struct builder *builder, const struct uw_rule *rule)
{
	u32 slot;

	if (rule->kind == UW_RULE_NONE)
		return GAP;

	slot = jhash2((const u32 *)rule, sizeof(*rule) / sizeof(u32), builder->seed);
	for (; builder->slots[slot &= builder->slot_mask] != GAP; slot++) {
		if (!memcmp(&builder->rules[builder->slots[slot]], rule, sizeof(*rule)))
			return builder->slots[slot];
	}

	if (builder->nr_rules == builder->max_rules)
		return -1;
	builder->rules[builder->nr_rules] = *rule;
	builder->slots[slot] = builder->nr_rules;
	return builder->nr_rules++;
}

/* A row replaces one at the same address, and merges with an equal one before it. */
static void put_row(struct builder *builder, u64 address, u32 rule)
{
	struct uw_table_row row = { .offset = address - builder->start, .rule = rule };

	if (builder->nr_rows && builder->rows[builder->nr_rows - 1].offset == row.offset)
		builder->nr_rows--;
	if (!builder->nr_rows || builder->rows[builder->nr_rows - 1].rule != rule)
		builder->rows[builder->nr_rows++] = row;
}

/* Adds the rows of a whole function, or of one of its stubs, at [@start, @start + @size). */
static enum uw_fault add_rows(struct builder *builder, const struct uw_function_ref *ref,
			      struct uw_sframe_function function, u64 start, u32 size)
{
	struct uw_sframe_row row = {};
	u32 i, previous = 0;
	int rule;

	row.rule.kind = uw_kind_before_rows(&ref->part->sframe, &function);
	rule = intern_rule(builder, &row.rule);
	if (rule < 0)
		return UW_FAULT_TOO_BIG;
	put_row(builder, start, rule);

	for (i = 0; i < function.nr_rows; i++) {
		u32 cursor = function.cursor;
		u32 signature = uw_sframe_skip_row(&ref->part->sframe, &function, &row.start);
		struct known_row *known = &builder->known[signature % NR_KNOWN_ROWS];
		bool is_known = known->signature == signature && known->part == ref->part;

		if (!is_known) {
			enum uw_fault fault;

			function.cursor = cursor;
			fault = uw_sframe_next_row(&ref->part->sframe, &function, &row);
			if (fault)
				return fault;
			uw_fix_plt_row(ref->part, ref->index, &function, &row);
		}

		/* gas puts a row at the very end when CFI follows the last instruction. */
		if (row.start < previous || row.start > (function.repeat ?: function.size))
			return UW_FAULT_ROW;
		previous = row.start;

		if (row.start < size && !function.signal) {
			rule = is_known ? (int)known->rule : intern_rule(builder, &row.rule);
			if (rule < 0)
				return UW_FAULT_TOO_BIG;
			put_row(builder, start + row.start, rule);

			/* How a linker's row is fixed depends on where it is. */
			if (signature && !ref->part->section->from_linker)
				*known = (struct known_row){ ref->part, signature, rule };
		}
		if (!(i % 1024))
			cond_resched();
	}
	return UW_OK;
}

static enum uw_fault add_function(struct builder *builder, const struct uw_function_ref *ref)
{
	struct uw_sframe_function function;
	enum uw_fault fault;
	u32 done, size;

	fault = uw_sframe_function(&ref->part->sframe, ref->index, &function);
	for (done = 0; done < ref->size && !fault; done += size) {
		size = min_t(u32, function.repeat ?: ref->size, ref->size - done);
		fault = add_rows(builder, ref, function, ref->start + done, size);
		cond_resched();
	}
	put_row(builder, ref->start + ref->size, GAP);
	return fault;
}

static enum uw_fault add_functions(struct builder *builder, const struct uw_function_list *list)
{
	enum uw_fault fault = UW_OK;
	u32 i;

	if (list->nr) {
		const struct uw_function_ref *last = &list->refs[list->nr - 1];

		builder->start = list->refs[0].start;
		if (last->start + last->size - builder->start > UW_TABLE_MAX_SPAN)
			return UW_FAULT_TOO_BIG;
	}

	builder->max_rules = min_t(u64, list->max_rows + 1, UW_TABLE_MAX_RULES);
	builder->slot_mask = BIT(fls(builder->max_rules - 1) + 1) - 1;
	builder->seed = get_random_u32();
	builder->rows = uw_zalloc((list->max_rows + 1) * sizeof(*builder->rows));
	builder->rules = uw_zalloc(builder->max_rules * sizeof(*builder->rules));
	builder->slots = uw_zalloc((builder->slot_mask + 1) * sizeof(*builder->slots));
	builder->known = uw_zalloc(NR_KNOWN_ROWS * sizeof(*builder->known));
	if (!builder->rows || !builder->rules || !builder->slots || !builder->known)
		return UW_FAULT_NO_MEMORY;

	builder->nr_rules = 1;
	put_row(builder, builder->start, GAP);
	for (i = 0; i < list->nr && !fault; i++)
		fault = add_function(builder, &list->refs[i]);
	return fault;
}

/**
 * uw_table_build() - validate SFrame sections and make one table of them
 * @sections: best first: a function that overlaps a better section's is left out
 * @nr_sections: at least one
 * @spec: the limits
 * @table: the result, for uw_table_free(); it does not refer to @sections
 *
 * Context: May sleep.
 * Return: %UW_OK, or the first thing that is wrong.
 */
enum uw_fault uw_table_build(struct uw_section *sections, unsigned int nr_sections,
			     const struct uw_table_spec *spec, struct uw_table **table)
{
	struct uw_function_list list = {};
	struct builder builder = {};
	enum uw_fault fault;

	fault = uw_list_functions(sections, nr_sections, spec, &list);
	if (!fault)
		fault = add_functions(&builder, &list);
	if (!fault && builder.nr_rows > spec->max_rows)
		fault = UW_FAULT_TOO_BIG;
	if (!fault) {
		*table = uw_table_pack(builder.start, builder.rows, builder.nr_rows,
				       builder.rules, builder.nr_rules);
		if (!*table)
			fault = UW_FAULT_NO_MEMORY;
	}

	uw_free(builder.known);
	uw_free(builder.slots);
	uw_free(builder.rules);
	uw_free(builder.rows);
	uw_function_list_free(&list);
	return fault;
}
