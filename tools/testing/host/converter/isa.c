// SPDX-License-Identifier: GPL-2.0
#include <err.h>

#include <unwind_user/sframe_format.h>

#include "isa.h"

static const struct isa isas[] = {
	{ SFRAME_ABI_X86_64, .sp = 7, .fp = 6, .ra = 16,
	  .nr_saved = 5, .saved = { 3, 12, 13, 14, 15 } },
	{ SFRAME_ABI_ARM64, .sp = 31, .fp = 29, .ra = 30, .has_link_register = true,
	  .nr_saved = 1, .saved = { 28 } },
	{ SFRAME_ABI_S390X, .sp = 15, .fp = 11, .ra = 14, .has_link_register = true,
	  .cfa_above_sp = 160 },
};

/* The DWARF numbers of i386, by those of the registers of x86-64 that extend its own. */
static const u8 narrow_numbers[] = { 0, 2, 1, 3, 6, 7, 5, 4, [16] = 8 };

static const struct isa narrow_x86 = { SFRAME_ABI_X86_64, .sp = 4, .fp = 5, .ra = 8 };

const struct isa *isa;

void choose_isa(u8 abi)
{
	for (isa = isas; isa < isas + ARRAY_SIZE(isas); isa++) {
		if (isa->abi == abi)
			return;
	}
	errx(1, "unknown ABI %u", abi);
}

void choose_i386(void)
{
	isa = &narrow_x86;
}

static void renumber(u8 *reg)
{
	if (*reg < ARRAY_SIZE(narrow_numbers))
		*reg = narrow_numbers[*reg];
}

/* Return: @rule, with the numbers that the file's CFI has for its registers. */
struct uw_rule with_dwarf_numbers(struct uw_rule rule)
{
	if (isa == &narrow_x86) {
		renumber(&rule.cfa.base);
		renumber(&rule.ra.base);
		renumber(&rule.fp.base);
		renumber(&rule.sp.base);
		renumber(&rule.cfa_index);
	}
	return rule;
}
