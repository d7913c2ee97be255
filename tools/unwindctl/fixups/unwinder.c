// SPDX-License-Identifier: GPL-2.0
/*
 * Finds where libgcc's unwinder has clobbered its own frame, on machines with a link register.
 *
 * To enter a handler, _Unwind_Resume() and similar functions make two calls, store the handler's
 * address over their own return address, and return. The first call overwrites their saved
 * registers with those of the handler's frame. The CFI would then skip the frames in between.
 *
 * From GCC 14 on, those for arm64 store no address. They release their frame, add to SP, and jump.
 */
#include "fixups.h"

/* The frame of such a function holds two of libgcc's unwind contexts. */
#define MIN_FRAME	900
#define MAX_SIZE	2048
/* From the first call to the store */
#define MAX_DISTANCE	48

static bool replaces_return_address(const struct arch *arch, const struct uw_rule *rule,
				    const struct instruction *instruction)
{
	const struct effect *effect = &instruction->effects[0];

	if (instruction->nr_effects != 1 || effect->kind != EFFECT_STORE || effect->reg == arch->ra)
		return false;
	if (effect->base == arch->sp)
		return effect->offset == (s64)rule->cfa.offset + rule->ra.offset;
	return effect->base == arch->fp && !arch->has_no_frame_record &&
	       effect->offset == sizeof(u64);
}

static void add_range(struct clobbered *clobbered, u64 start, u64 end)
{
	if (clobbered->nr && clobbered->ranges[clobbered->nr - 1].end > start)
		start = clobbered->ranges[clobbered->nr - 1].end;
	if (clobbered->nr < MAX_CLOBBERED)
		clobbered->ranges[clobbered->nr++] = (struct range){ start, end };
}

/* The epilogue may lie anywhere, and may serve an ordinary return too. */
static bool scan(const struct arch *arch, const struct eh_frame_fde *fde, const u8 *code,
		 const struct uw_rule *rule, struct clobbered *clobbered)
{
	u64 run = fde->start, last_call = 0, call_before = 0, harm = 0;
	struct instruction instruction;
	bool is_unwinder = false;

	for (u32 at = 0; at < fde->size; at += instruction.size) {
		u64 address = fde->start + at;

		if (!arch->decode(code + at, fde->size - at, address, &instruction))
			break;
		/* The call instruction itself has done no harm yet. */
		if (call_before && address - call_before <= MAX_DISTANCE &&
		    replaces_return_address(arch, rule, &instruction)) {
			harm = call_before + 1;
			is_unwinder = true;
		}
		if (instruction.control == CONTROL_NEXT)
			continue;

		if (harm || instruction.control == CONTROL_RETURN)
			add_range(clobbered, harm ?: run, address + instruction.size);
		if (instruction.control == CONTROL_CALL) {
			call_before = last_call;
			last_call = address;
		}
		run = address + instruction.size;
		harm = 0;
	}
	return is_unwinder;
}

static bool sets_sp(const struct arch *arch, const struct instruction *instruction)
{
	for (unsigned int i = 0; i < instruction->nr_effects; i++) {
		if (instruction->effects[i].kind == EFFECT_SET &&
		    instruction->effects[i].reg == arch->sp)
			return true;
	}
	return instruction->clobbered & BIT_ULL(arch->sp);
}

/*
 * As scan(), for the form that jumps. A block after the first is clobbered, from its first call
 * on, if it releases the frame, or if it makes two calls and then jumps to the epilogue.
 */
static bool scan_for_jump(const struct arch *arch, const struct eh_frame_fde *fde, const u8 *code,
			  struct clobbered *clobbered)
{
	bool is_unwinder = false, moves_sp = false, sp_is_unknown = false;
	u64 block = fde->start, harm = block;
	struct instruction instruction;
	unsigned int nr_calls = 0;

	clobbered->nr = 0;
	for (u32 at = 0; at < fde->size; at += instruction.size) {
		u64 address = fde->start + at;

		if (!arch->decode(code + at, fde->size - at, address, &instruction))
			break;
		is_unwinder |= sp_is_unknown && instruction.control == CONTROL_COMPUTED_JUMP;
		sp_is_unknown = instruction.clobbered & BIT_ULL(arch->sp);
		moves_sp |= sets_sp(arch, &instruction);
		if (instruction.control == CONTROL_CALL && !nr_calls++)
			harm = address + 1;
		if (instruction.control == CONTROL_NEXT || instruction.control == CONTROL_CALL)
			continue;

		if (block != fde->start &&
		    (moves_sp || (nr_calls >= 2 && instruction.control == CONTROL_JUMP)))
			add_range(clobbered, harm, address + instruction.size);
		block = address + instruction.size;
		harm = block;
		nr_calls = 0;
		moves_sp = false;
	}
	return is_unwinder;
}

/* Call this with the rule of each row in turn. The code is read only if the frame is large. */
void find_clobbered(const struct elf_file *file, const struct eh_frame_fde *fde,
		    const struct uw_rule *rule, struct clobbered *clobbered)
{
	u8 code[MAX_SIZE];

	if (clobbered->examined || rule->cfa.offset < MIN_FRAME || fde->size > sizeof(code) ||
	    !uw_formula_is(rule->ra, UW_OP_LOAD, UW_BASE_CFA))
		return;

	clobbered->examined = true;
	if (!elf_file_read_code(file, fde->start, fde->size, code) ||
	    !(scan(file->arch, fde, code, rule, clobbered) ||
	      scan_for_jump(file->arch, fde, code, clobbered)))
		clobbered->nr = 0;
}
