/* SPDX-License-Identifier: GPL-2.0 */
/* What showing an architecture's rules takes, beyond what converting them does. */
#ifndef _UNWINDCTL_INSPECT_MACHINE_H
#define _UNWINDCTL_INSPECT_MACHINE_H

#include "arch/arch.h"

#define MAX_INSTRUCTION_SIZE	15

/* An architecture, as people read it. */
struct machine {
	const struct arch *arch;		/* the architecture */
	/* their names by DWARF number; %NULL for those without one */
	const char *registers[UW_MAX_REGS];
	u8 alignment;				/* of its instructions */
	/* does what machine_measure() does, if the converter's decoder is too slow for that */
	size_t (*measure)(const u8 *code, size_t size, bool *is_padding);
};

const struct machine *machine_find(u8 abi, s8 fixed_ra);
size_t machine_measure(const struct machine *machine, const u8 *code, size_t size,
		       bool *is_padding);
void print_rule(const struct machine *machine, const struct uw_rule *rule);

#endif /* _UNWINDCTL_INSPECT_MACHINE_H */
