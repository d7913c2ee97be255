// SPDX-License-Identifier: GPL-2.0
/* Looks at the first straight run of a function's instructions, without following the rest. */
#include "entries.h"
#include "frame_state.h"

/* A landing pad, the push, something that a compiler has put in between, and the move. */
#define MAX_PROLOGUE_INSTRUCTIONS	4

/* Whether @code begins by making a frame record, and pointing FP at it. */
bool code_begins_with_record(const struct arch *arch, const u8 *code, size_t size)
{
	struct frame_state state = frame_state_at_entry(arch);
	struct instruction instruction;
	size_t at = 0;

	for (int i = 0; i < MAX_PROLOGUE_INSTRUCTIONS && at < size; i++, at += instruction.size) {
		if (!arch->decode(code + at, size - at, at, &instruction) ||
		    instruction.control != CONTROL_NEXT ||
		    !frame_state_step(arch, &state, &instruction))
			return false;
		/* On x86, a record lies just below the return address. */
		if (state.fp && state.fp == state.slots[KEPT_FP])
			return arch_has_link_register(arch) ? state.slots[KEPT_RA] :
							      state.fp == 2 * arch->word;
	}
	return false;
}

/* The same for code in a gap. */
bool begins_with_record(struct gaps *gaps, u64 address)
{
	size_t size;
	const u8 *code = gaps_code(gaps, address, &size);

	return code && code_begins_with_record(gaps->file->arch, code, size);
}

/* For a function that could not be analysed: gives rules up to its first branch or call. */
void mark_beginning(struct gaps *gaps, u64 address)
{
	const struct arch *arch = gaps->file->arch;
	struct frame_state state = frame_state_at_entry(arch);
	struct instruction instruction;
	struct uw_rule rule;

	while (gaps_decode(gaps, address, &instruction) && !instruction.known_depth) {
		rule = frame_state_rule(arch, &state);
		/* A call's rule must hold while the callee runs, which is not proven here. */
		if (instruction.control == CONTROL_CALL)
			return;
		gaps_set_rule(gaps, address, address + instruction.size, &rule);
		if (instruction.control != CONTROL_NEXT ||
		    !frame_state_step(arch, &state, &instruction))
			return;
		address += instruction.size;
	}
}
