// SPDX-License-Identifier: GPL-2.0
/* Looks up a loaded object's own SFrame section where it lies, with the module's decoder. */
#include "library.h"
#include "table_build.h"

/* A linker may list the stubs of a PLT this far out of order. */
#define MAX_DISORDER	2

/* Return: the index from which to look for the function that holds @address. */
static u32 first_candidate(const struct uw_sframe *sframe, u64 address)
{
	struct uw_sframe_function function;
	u32 index = 0;

	for (u32 nr = sframe->nr_functions; nr > 1; nr -= nr / 2) {
		if (!uw_sframe_function(sframe, index + nr / 2, &function) &&
		    function.start <= address)
			index += nr / 2;
	}
	return index - min_t(u32, index, MAX_DISORDER);
}

static bool rule_in_function(const struct uw_part *part, u32 index,
			     struct uw_sframe_function *function, u32 offset, struct uw_rule *rule)
{
	struct uw_sframe_row row;

	if (function->repeat)
		offset %= function->repeat;

	*rule = (struct uw_rule){ .kind = uw_kind_before_rows(&part->sframe, function) };
	for (u32 i = 0; i < function->nr_rows && !function->signal; i++) {
		if (uw_sframe_next_row(&part->sframe, function, &row))
			return false;
		uw_fix_plt_row(part, index, function, &row);
		if (row.start > offset)
			break;
		*rule = row.rule;
	}
	return true;
}

static bool rule_in_part(struct uw_part *part, u64 address, struct uw_rule *rule)
{
	const struct uw_sframe *sframe = &part->sframe;
	u32 index = 0, end = sframe->nr_functions;
	struct uw_sframe_function function;

	if (sframe->flags & SFRAME_F_SORTED) {
		index = first_candidate(sframe, address);
		end = min(end, index + 2 * MAX_DISORDER + 1);
	}

	uw_detect_plt_faults(part);
	for (; index < end && !uw_sframe_function(sframe, index, &function); index++) {
		u64 offset = address - function.start;

		uw_fix_plt_size(part, &function);
		if (offset < function.size)
			return rule_in_function(part, index, &function, offset, rule);
	}
	return false;
}

bool sframe_rule(const struct dl_find_object *object, u64 address, struct uw_rule *rule)
{
	const Elf64_Phdr *segment = object_segment(object, SFRAME_PROGRAM_HEADER, NULL);
	struct uw_section section = { .from_linker = true };

	if (!segment)
		return false;

	section.address = object->dlfo_link_map->l_addr + segment->p_vaddr;
	section.data = (const void *)section.address;
	section.size = segment->p_memsz;
	for (size_t offset = 0; offset < section.size;) {
		struct uw_part part = {};

		if (uw_open_part(&section, &offset, &part) || part.sframe.abi->id != UW_SFRAME_ABI)
			return false;
		if (rule_in_part(&part, address, rule))
			return true;
	}
	return false;
}
