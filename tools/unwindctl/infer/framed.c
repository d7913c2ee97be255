// SPDX-License-Identifier: GPL-2.0
/*
 * Goes by the prologues of a JIT that keeps frame pointers, such as V8. Its functions have data
 * between them, which puts a decoder of x86 out of step, and slow paths that look like functions.
 */
#include "entries.h"
#include "frame_state.h"
#include "framed.h"

#define PUSH_FP			0x55
#define MIN_RECORDS		4
#define ENTRY_ALIGNMENT		16
#define MAX_CHECK_SIZE		64

/* Return: the first offset from @at on where a record may be made, or at least @size. */
static size_t next_candidate(const struct arch *arch, const u8 *code, size_t size, u64 address,
			     size_t at)
{
	const u8 *push;

	if (arch_has_link_register(arch))
		return ALIGN(address + at, ENTRY_ALIGNMENT) - address;
	push = memchr(code + at, PUSH_FP, size - at);
	return push ? (size_t)(push - code) : size;
}

/* Return: the next place from @address on where a record is made, or 0. */
static u64 next_record(struct gaps *gaps, u64 address)
{
	const struct arch *arch = gaps->file->arch;
	size_t size;
	const u8 *code = gaps->file->is_generated ? gaps_code(gaps, address, &size) : NULL;

	for (size_t at = 0; code && (at = next_candidate(arch, code, size, address, at)) < size;
	     at++) {
		if (code_begins_with_record(arch, code + at, size - at))
			return address + at;
	}
	return 0;
}

bool jit_keeps_records(struct gaps *gaps)
{
	u64 address = gaps->nr ? gaps->list[0].start : 0;

	for (int i = 0; i < MIN_RECORDS; i++, address++) {
		address = next_record(gaps, address);
		if (!address)
			return false;
	}
	return true;
}

/* Whether the code from @address leaves the frame alone, and goes on at @record or jumps away. */
static bool leads_to(struct gaps *gaps, u64 address, u64 record)
{
	const struct arch *arch = gaps->file->arch;
	struct frame_state state = frame_state_at_entry(arch);
	struct instruction instruction;
	bool branches_there = false;

	for (; address < record; address += instruction.size) {
		if (!gaps_decode(gaps, address, &instruction) ||
		    instruction.control == CONTROL_CALL || instruction.control == CONTROL_RETURN ||
		    (instruction_ends_block(&instruction) && !branches_there) ||
		    !frame_state_step(arch, &state, &instruction) ||
		    !frame_state_is_empty(arch, &state))
			return false;
		branches_there |= instruction.control == CONTROL_BRANCH &&
				  instruction.target == record;
	}
	return address == record;
}

/* A function may check that it is still valid before it makes its record. This overrides. */
void mark_checks_before_records(struct gaps *gaps)
{
	u64 record = gaps->nr ? gaps->list[0].start : 0;

	for (; (record = next_record(gaps, record)); record++) {
		struct uw_rule rule = gaps_known_rule(gaps, record);
		u64 entry = record - MAX_CHECK_SIZE - record % ENTRY_ALIGNMENT;

		if (record % ENTRY_ALIGNMENT == 0 || !arch_is_empty_frame(gaps->file->arch, &rule))
			continue;

		while (entry < record && !leads_to(gaps, entry, record))
			entry += ENTRY_ALIGNMENT;
		gaps_override_rule(gaps, entry, record, gaps_cell(gaps, record)->rule);
	}
}
