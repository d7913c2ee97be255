/* SPDX-License-Identifier: GPL-2.0 */
/* What showing an architecture's rules takes, beyond what converting them does. */
#ifndef _UNWINDCTL_INSPECT_MACHINE_H
#define _UNWINDCTL_INSPECT_MACHINE_H

#include "arch/arch.h"

#define MAX_INSTRUCTION_SIZE	15

/**
 * struct machine - an architecture, as people read it
 * @arch: the architecture
 * @registers: their names by DWARF number; %NULL for those without one
 * @alignment: of its instructions
 * @measure: does what machine_measure() does, if the converter's decoder is too slow for that
 */
struct machine {
	const struct arch *arch;
	const char *registers[UW_MAX_REGS];
	u8 alignment;
	size_t (*measure)(const u8 *code, size_t size, bool *is_padding);
};

const struct machine *machine_find(u8 abi);
size_t machine_measure(const struct machine *machine, const u8 *code, size_t size,
		       bool *is_padding);
void print_rule(const struct machine *machine, const struct uw_rule *rule);

#endif /* _UNWINDCTL_INSPECT_MACHINE_H */
