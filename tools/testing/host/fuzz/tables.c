// SPDX-License-Identifier: GPL-2.0
#include "table_build.h"
#include "tables.h"

#define REGISTERED_MAX_ROWS	(4U << 20)
/* Stubs let a few bytes ask for millions of rows, which would take up all of a run's time. */
#define AFFORDABLE_ROWS		8192
/* A row takes four bytes, and at most one more for its share of the buckets. */
#define BYTES_PER_ROW		5

struct uw_table_spec file_spec(void)
{
	return (struct uw_table_spec){ UW_SFRAME_ABI, 0, UINT64_MAX, UW_TABLE_MAX_ROWS };
}

struct uw_table_spec registered_spec(u64 code_start, u64 code_size)
{
	return (struct uw_table_spec){
		UW_SFRAME_ABI, code_start, code_start + code_size, REGISTERED_MAX_ROWS
	};
}

/* Return: the rows that the builder will make room for; @has_stubs tells if any repeat. */
static u64 rows_wanted(struct uw_section *sections, unsigned int nr,
		       const struct uw_table_spec *spec, bool *has_stubs)
{
	struct uw_function_list list = {};
	struct uw_sframe_function function;

	if (uw_list_functions(sections, nr, spec, &list))
		list.nr = 0;
	for (struct uw_function_ref *ref = list.refs; list.nr; list.nr--, ref++) {
		assert(!uw_sframe_function(&ref->part->sframe, ref->index, &function));
		*has_stubs |= function.repeat;
	}
	uw_function_list_free(&list);
	return list.max_rows;
}

static void check_formula(struct uw_formula formula)
{
	assert(formula.op < UW_NR_OPS);
	assert(formula.base < UW_MAX_REGS || formula.base == UW_BASE_CFA);
}

/* The walker relies on these properties of a rule without checking them. */
static void check_rule(const struct uw_rule *rule)
{
	assert(rule->kind != UW_RULE_NONE && rule->kind < UW_NR_RULE_KINDS);
	if (rule->kind != UW_RULE_STEP) {
		assert(!memcmp(rule, &(struct uw_rule){ .kind = rule->kind }, sizeof(*rule)));
		return;
	}
	check_formula(rule->cfa);
	check_formula(rule->ra);
	check_formula(rule->fp);
	check_formula(rule->sp);
	assert(rule->cfa.base != UW_BASE_CFA && rule->cfa_index < UW_MAX_REGS);
	assert(!(rule->flags & ~UW_RULE_FLAGS));
}

/* A table's size is bounded by the input's, except for the rows of repeating PLT stubs. */
static void check_size(const struct uw_table *table, size_t input_size, bool has_stubs)
{
	/* A row's offset shares 32 bits with its rule, so sparse code needs more buckets. */
	size_t spare_buckets = 6 + ((u64)table->span >> (32 - table->rule_bits));

	assert(table->nr_rules <= input_size / 2);
	assert(has_stubs || table->nr_rows <= input_size / 2);
	assert(table->bytes <= sizeof(*table) + table->nr_rules * sizeof(struct uw_rule) +
			       table->nr_rows * BYTES_PER_ROW + spare_buckets * sizeof(u32));
}

enum uw_fault build_checked(struct uw_section *sections, unsigned int nr,
			    struct uw_table_spec spec, struct uw_table **table)
{
	bool has_stubs = false;
	size_t input_size = 0;
	enum uw_fault fault;

	for (unsigned int i = 0; i < nr; i++)
		input_size += sections[i].size;
	if (rows_wanted(sections, nr, &spec, &has_stubs) > AFFORDABLE_ROWS + input_size)
		spec.max_rows = AFFORDABLE_ROWS;

	*table = NULL;
	fault = uw_table_build(sections, nr, &spec, table);
	assert(fault <= UW_FAULT_TOO_BIG && !fault == !!*table);
	if (fault)
		return fault;

	assert((*table)->nr_rows <= spec.max_rows);
	assert(!(*table)->span || ((*table)->start >= spec.code_start &&
				   (*table)->start < spec.code_end &&
				   (*table)->span <= spec.code_end - (*table)->start));
	check_size(*table, input_size, has_stubs);
	for (u32 i = 1; i < (*table)->nr_rules; i++)
		check_rule(&(*table)->rules[i]);
	return UW_OK;
}
