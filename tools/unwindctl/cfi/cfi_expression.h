/* SPDX-License-Identifier: GPL-2.0 */
/* Reduces DWARF expressions to the few shapes that rules have. */
#ifndef _UNWINDCTL_CFI_EXPRESSION_H
#define _UNWINDCTL_CFI_EXPRESSION_H

#include "arch/arch.h"
#include "util/reader.h"

/* @formula, with @index * @scale added to its base and @addend to its result. */
struct cfi_value {
	struct uw_formula formula;
	s32 addend;
	u8 index;
	u8 scale;
};

/*
 * The code is PLT stubs of @size bytes, aligned to that, and from byte
 * @push_end of each the CFA is @pushed further away. @size is 0 for other code.
 */
struct cfi_stubs {
	u8 size;
	u8 push_end;
	u8 pushed;
};

/* Where the expression is used: this decides what is on the stack, and what the result is. */
enum cfi_expression_use {
	CFI_EXPRESSION_CFA,
	CFI_EXPRESSION_SLOT,
	CFI_EXPRESSION_VALUE,
};

/* Return: a formula based on the CFA, or an unknown one if @offset does not fit. */
static inline struct uw_formula cfi_cfa_formula(u8 op, s64 offset)
{
	if (offset != (s32)offset)
		return (struct uw_formula){};
	return (struct uw_formula){ .op = op, .base = UW_BASE_CFA, .offset = offset };
}

/* Return: a formula based on @reg, or an unknown one if the walker could not follow it. */
static inline struct uw_formula cfi_formula(const struct arch *arch, u8 op, u64 reg, s64 offset)
{
	if (offset != (s32)offset || !arch_has_register(arch, reg))
		return (struct uw_formula){};
	return (struct uw_formula){ .op = op, .base = reg, .offset = offset };
}

struct cfi_value cfi_reduce(const struct arch *arch, struct reader code,
			    enum cfi_expression_use use);
bool cfi_match_plt(const struct arch *arch, struct reader code, struct cfi_value *cfa,
		   struct cfi_stubs *stubs);

#endif /* _UNWINDCTL_CFI_EXPRESSION_H */
