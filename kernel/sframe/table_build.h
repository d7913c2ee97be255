/* SPDX-License-Identifier: GPL-2.0 */
/* The first stage of building a table: which functions go in, in what order. */
#ifndef _UNWIND_USER_TABLE_BUILD_H
#define _UNWIND_USER_TABLE_BUILD_H

#include <unwind_user/sframe.h>
#include <unwind_user/table.h>

/* One SFrame table of a section. */
struct uw_part {
	struct uw_sframe sframe;
	struct uw_section *section;
	bool ibt_plt;		/* it describes ld 2.40's PLT for indirect branch tracking */
	u32 plt_sec_rest;	/* if so, the size of .plt.sec less its first stub */
};

struct uw_function_ref {
	u64 start;
	u32 size;
	u32 index;
	struct uw_part *part;
};

/**
 * struct uw_function_list - the functions of a table
 * @parts: what @refs point to
 * @refs: ascending and disjoint
 * @nr: number of @refs
 * @max_rows: they give no more rows than this, gaps included
 */
struct uw_function_list {
	struct uw_part *parts;
	struct uw_function_ref *refs;
	u32 nr;
	u64 max_rows;
};

enum uw_fault uw_list_functions(struct uw_section *sections, unsigned int nr_sections,
				const struct uw_table_spec *spec, struct uw_function_list *list);
void uw_function_list_free(struct uw_function_list *list);

void uw_detect_plt_faults(struct uw_part *part);
void uw_fix_plt_size(const struct uw_part *part, struct uw_sframe_function *function);
void uw_fix_plt_row(const struct uw_part *part, u32 index,
		    const struct uw_sframe_function *function, struct uw_sframe_row *row);

/*
 * Opens the table at *@offset and steps over it. gold, lld and mold do not
 * merge .sframe, so a section holds one table for each object file. GNU ld
 * makes a single sorted one, and its segment goes on with scraps of the inputs.
 */
static inline enum uw_fault uw_open_part(struct uw_section *section, size_t *offset,
					 struct uw_part *part)
{
	struct uw_sframe *sframe = &part->sframe;
	const u8 *data = section->data;
	enum uw_fault fault;
	bool merged;

	fault = uw_sframe_open(sframe, data + *offset, section->size - *offset,
			       section->address + *offset);
	if (fault)
		return fault;

	/* Unmerged starts were relocated against their own field, whatever the flag says. */
	if (section->from_linker && !(sframe->flags & SFRAME_F_SORTED))
		sframe->flags |= SFRAME_F_PCREL;

	part->section = section;
	merged = !*offset && sframe->flags & SFRAME_F_SORTED;
	*offset = ALIGN(*offset + sframe->size, SFRAME_ALIGNMENT);
	if (!section->from_linker || merged || *offset >= section->size || !data[*offset])
		*offset = section->size;
	return UW_OK;
}

/* What holds until a function's first row. A signal trampoline's rows are not needed. */
static inline enum uw_rule_kind uw_kind_before_rows(const struct uw_sframe *sframe,
						    const struct uw_sframe_function *function)
{
	if (function->signal)
		return UW_RULE_SIGNAL;
	if (!function->nr_rows && function->type == SFRAME_FDE_DEFAULT && sframe->version == 3)
		return UW_RULE_ROOT;
	return UW_RULE_NONE;
}

#endif /* _UNWIND_USER_TABLE_BUILD_H */
