// SPDX-License-Identifier: GPL-2.0
#include "reference.h"
#include "table_build.h"

/* The search is quadratic. Only an input longer than test_fuzz.py allows has more. */
#define MAX_FUNCTIONS	1024
#define MAX_ROWS_PROBED	32

struct function {
	struct uw_sframe sframe;
	struct uw_sframe_function fde;
	const struct uw_section *section;
};

static struct function functions[MAX_FUNCTIONS];
static unsigned int nr_functions;

static bool yields_to_better_section(const struct function *new)
{
	for (const struct function *old = functions; old < functions + nr_functions; old++) {
		if (old->section != new->section &&
		    old->fde.start < new->fde.start + new->fde.size &&
		    new->fde.start < old->fde.start + old->fde.size)
			return true;
	}
	return false;
}

/* Return: %false if the table is not meant to say what these rows do, or they are too many. */
static bool add_functions(const struct uw_section *section, const struct uw_sframe *sframe)
{
	struct uw_part part = { .sframe = *sframe };

	if (section->from_linker)
		uw_detect_plt_faults(&part);
	if (part.ibt_plt || sframe->nr_functions > MAX_FUNCTIONS - nr_functions)
		return false;

	for (u32 i = 0; i < sframe->nr_functions; i++) {
		struct function new = { .sframe = *sframe, .section = section };

		assert(!uw_sframe_function(sframe, i, &new.fde));
		if (new.fde.size && (new.fde.start || !section->from_linker) &&
		    !yields_to_better_section(&new))
			functions[nr_functions++] = new;
	}
	return true;
}

static bool add_section(const struct uw_section *section)
{
	const u8 *data = section->data;
	struct uw_sframe sframe;
	size_t at = 0;

	do {
		assert(!uw_sframe_open(&sframe, data + at, section->size - at,
				       section->address + at));
		assert(sframe.size <= section->size - at);
		if (section->from_linker && !(sframe.flags & SFRAME_F_SORTED))
			sframe.flags |= SFRAME_F_PCREL;
		if (!add_functions(section, &sframe))
			return false;
		if (!section->from_linker || (!at && sframe.flags & SFRAME_F_SORTED))
			break;
		at = ALIGN(at + sframe.size, SFRAME_ALIGNMENT);
	} while (at < section->size && data[at]);
	return true;
}

static struct uw_rule rule_in(const struct function *function, u32 offset)
{
	struct uw_sframe_function fde = function->fde;
	struct uw_sframe_row row;
	struct uw_rule rule = {};

	if (fde.signal)
		return (struct uw_rule){ .kind = UW_RULE_SIGNAL };
	if (!fde.nr_rows && fde.type == SFRAME_FDE_DEFAULT && function->sframe.version == 3)
		return (struct uw_rule){ .kind = UW_RULE_ROOT };

	if (fde.repeat)
		offset %= fde.repeat;
	for (u32 i = 0; i < fde.nr_rows; i++) {
		/* A row may be bad: the builder checks only one copy of a folded function. */
		if (uw_sframe_next_row(&function->sframe, &fde, &row) || row.start > offset)
			break;
		rule = row.rule;
	}

	/* The builder fixes up the wrong CFA offset that ld gives .plt.got. */
	if (function->section->from_linker && function->sframe.abi->id == SFRAME_ABI_X86_64 &&
	    fde.repeat && fde.nr_rows == 1 && rule.cfa.offset == 16)
		rule.cfa.offset = 8;
	return rule;
}

static void probe(const struct uw_table *table, u64 address)
{
	const struct uw_rule *found = uw_table_find(table, address);
	bool covered = false, agrees = false;

	for (const struct function *at = functions; at < functions + nr_functions; at++) {
		struct uw_rule rule;

		if (address - at->fde.start >= at->fde.size)
			continue;
		/* Only a linker may describe code twice. */
		assert(!covered || at->section->from_linker);
		covered = true;
		rule = rule_in(at, address - at->fde.start);
		agrees |= found ? !memcmp(found, &rule, sizeof(rule)) : rule.kind == UW_RULE_NONE;
	}
	assert(covered ? agrees : !found);
}

static void probe_edge(const struct uw_table *table, u64 address)
{
	probe(table, address - 1);
	probe(table, address);
}

static void probe_function(const struct uw_table *table, const struct function *function)
{
	struct uw_sframe_function fde = function->fde;
	u32 last_stub = fde.repeat ? (fde.size - 1) / fde.repeat * fde.repeat : 0;
	struct uw_sframe_row row;

	probe_edge(table, fde.start);
	probe_edge(table, fde.start + fde.size);
	probe(table, fde.start + fde.size / 2);
	for (u32 i = 0; i < fde.nr_rows && i < MAX_ROWS_PROBED; i++) {
		if (uw_sframe_next_row(&function->sframe, &fde, &row))
			break;
		probe_edge(table, fde.start + row.start);
		if (last_stub)
			probe_edge(table, fde.start + last_stub + row.start);
	}
}

void compare_with_sections(const struct uw_table *table, struct uw_section *sections,
			   unsigned int nr)
{
	assert(!uw_table_find(table, table->start - 1));
	assert(!uw_table_find(table, table->start + table->span));

	nr_functions = 0;
	for (unsigned int i = 0; i < nr; i++) {
		if (!add_section(&sections[i]))
			return;
	}
	for (unsigned int i = 0; i < nr_functions; i++)
		probe_function(table, &functions[i]);
}
