// SPDX-License-Identifier: GPL-2.0
/*
 * libdw's own look-up needs .debug_aranges, which clang does not write, and then reads a whole
 * unit for each address. So the units and their functions are indexed here, each when first needed.
 */
#include <dwarf.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "inlines.h"
#include "set.h"

#define MAX_NESTING	64

struct range {
	u64 start;
	u64 end;
	Dwarf_Die die;
};

struct ranges {
	struct range *at;
	size_t nr;
};

/* Addresses come in ascending order, so one unit's functions are enough to keep. */
struct inlines {
	Dwarf_Addr bias;
	struct ranges units;
	const struct range *unit;
	struct ranges functions;
};

static void add_ranges(struct ranges *ranges, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;

	while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0) {
		/* Linkers put the code that they have dropped at 0. */
		if (!start || start >= end)
			continue;
		if (!(ranges->nr & (ranges->nr - 1)))
			ranges->at = checked(reallocarray(ranges->at, 2 * ranges->nr + 1,
							  sizeof(*ranges->at)));
		ranges->at[ranges->nr++] = (struct range){ start, end, *die };
	}
}

static int compare_ranges(const void *first, const void *second)
{
	const struct range *a = first, *b = second;

	return (a->start > b->start) - (a->start < b->start);
}

static int compare_to_range(const void *key, const void *member)
{
	const struct range *range = member;
	const u64 *address = key;

	return (*address >= range->end) - (*address < range->start);
}

static void sort_ranges(struct ranges *ranges)
{
	if (ranges->nr)
		qsort(ranges->at, ranges->nr, sizeof(*ranges->at), compare_ranges);
}

static struct range *find_range(const struct ranges *ranges, u64 address)
{
	return ranges->nr ? bsearch(&address, ranges->at, ranges->nr, sizeof(*ranges->at),
				    compare_to_range) : NULL;
}

struct inlines *inlines__read(Dwfl_Module *module)
{
	struct inlines *inlines;
	Dwarf_Die *unit = NULL;
	Dwarf_Addr bias;

	if (!dwfl_module_getdwarf(module, &bias))
		return NULL;

	inlines = checked(calloc(1, sizeof(*inlines)));
	inlines->bias = bias;
	while ((unit = dwfl_module_nextcu(module, unit, &bias)))
		add_ranges(&inlines->units, unit);
	sort_ranges(&inlines->units);
	return inlines;
}

void inlines__delete(struct inlines *inlines)
{
	if (inlines) {
		free(inlines->units.at);
		free(inlines->functions.at);
	}
	free(inlines);
}

/* Functions may be inside namespaces, types and other functions. */
static void add_functions(struct ranges *functions, Dwarf_Die *parent, int nesting)
{
	Dwarf_Die die;

	if (nesting == MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		if (dwarf_tag(&die) == DW_TAG_subprogram)
			add_ranges(functions, &die);
		add_functions(functions, &die, nesting + 1);
	} while (!dwarf_siblingof(&die, &die));
}

static void enter_unit(struct inlines *inlines, struct range *unit)
{
	Dwarf_Die split;

	if (inlines->unit && inlines->unit->die.addr == unit->die.addr)
		return;

	/* With -gsplit-dwarf the functions are in another file. */
	if (dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) ||
	    dwarf_tag(&split) != DW_TAG_compile_unit)
		split = unit->die;

	inlines->unit = unit;
	inlines->functions.nr = 0;
	add_functions(&inlines->functions, &split, 0);
	sort_ranges(&inlines->functions);
}

static const char *symbol_of(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute) ?:
				dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute) ?:
				dwarf_attr_integrate(die, DW_AT_name, &attribute));
}

static void set_call_site(struct scope *caller, Dwarf_Die *unit, Dwarf_Die *inlined)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word number;

	if (!dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &number))
		caller->line = number;
	if (!dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &number) &&
	    !dwarf_getsrcfiles(unit, &files, NULL))
		caller->source = dwarf_filesrc(files, number, NULL, NULL);
}

/* Moves @die to its child that covers @address. */
static bool descend(Dwarf_Die *die, u64 address)
{
	if (dwarf_child(die, die))
		return false;
	do {
		if (dwarf_haspc(die, address) > 0)
			return true;
	} while (!dwarf_siblingof(die, die));
	return false;
}

int inlines__find(struct inlines *inlines, u64 address, struct scope *scopes)
{
	struct range *unit, *function;
	Dwarf_Line *line;
	Dwarf_Die die;
	int nr = 1;

	address -= inlines->bias;
	unit = find_range(&inlines->units, address);
	if (!unit)
		return 0;

	enter_unit(inlines, unit);
	function = find_range(&inlines->functions, address);
	scopes[0] = (struct scope){ .symbol = function ? symbol_of(&function->die) : NULL };
	if (function)
		die = function->die;
	while (function && nr < MAX_SCOPES && descend(&die, address)) {
		if (dwarf_tag(&die) != DW_TAG_inlined_subroutine)
			continue;
		set_call_site(&scopes[nr - 1], &unit->die, &die);
		scopes[nr++] = (struct scope){ .symbol = symbol_of(&die) };
	}

	line = dwarf_getsrc_die(&unit->die, address);
	scopes[nr - 1].source = dwarf_linesrc(line, NULL, NULL);
	dwarf_lineno(line, &scopes[nr - 1].line);
	return nr;
}
