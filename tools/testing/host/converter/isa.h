/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests know of an architecture, from its ABI document and not from the converter. */
#ifndef _ISA_H
#define _ISA_H

#include <unwind_user/rule.h>

/* Registers are given by their DWARF numbers. */
struct isa {
	u8 abi;
	u8 sp, fp;
	u8 ra;			/* the column of the return address */
	bool has_link_register;
	u8 cfa_above_sp;	/* the caller's SP */
	u8 nr_saved;
	u8 saved[5];		/* those that extended rules follow */
};

/* The architecture that was chosen last. */
extern const struct isa *isa;

void choose_isa(u8 abi);
/* Its tables have the ABI of x86-64, so only the ELF file tells. */
void choose_i386(void);
struct uw_rule with_dwarf_numbers(struct uw_rule rule);

#endif /* _ISA_H */
