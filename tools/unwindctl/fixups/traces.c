// SPDX-License-Identifier: GPL-2.0
/*
 * Gives rules to LuaJIT's traces for x86-64. A trace is no function: the interpreter jumps to it,
 * and it runs on in the interpreter's frame, which it may extend. No return shows its size.
 *
 * Traces lie end to end, and each begins by storing its number in the VM's state. It ends in a
 * jump: to the interpreter or another trace, with the frame as the interpreter made it; or round
 * its own loop, and then it was entered with that frame.
 */
#include "fixups.h"
#include "infer/frame_state.h"

/* The interpreter's frame as a trace gets it, and where the caller's FP is in that. */
#define BASE_DEPTH	96
#define FP_DEPTH	16
/* How far below r14 the VM's state is, with room for releases to differ. */
#define MIN_STATE	0x800
#define MAX_STATE	0x1800
#define MAX_NUMBER	0xffff
#define MAX_GROWTH	(32 << 10)

/* movl $number, -state(%r14) */
static const u8 store[] = { 0x41, 0xc7, 0x86 };
#define STORE_SIZE	(sizeof(store) + 2 * sizeof(s32))

struct code {
	u64 start;
	const u8 *bytes;
	size_t size;
	u32 state;
};

static s32 s32_at(const u8 *bytes)
{
	return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (u32)bytes[3] << 24;
}

/* Return: the offset of the next such store from @offset on, or the size of the code. */
static size_t find_store(const struct code *code, size_t offset, u32 *state)
{
	const u8 *at, *end = code->bytes + code->size;

	for (at = code->bytes + offset; (at = memmem(at, end - at, store, sizeof(store))); at++) {
		if ((size_t)(end - at) < STORE_SIZE)
			break;
		*state = -(u32)s32_at(at + sizeof(store));
		if (*state >= MIN_STATE && *state < MAX_STATE &&
		    (u32)s32_at(at + sizeof(store) + sizeof(s32)) - 1 < MAX_NUMBER &&
		    (!code->state || *state == code->state))
			return at - code->bytes;
	}
	return code->size;
}

/* Traces store other small numbers near there, but seldom. */
static u32 commonest_state(const struct code *code)
{
	u16 counts[MAX_STATE] = {};
	u32 state, best = 0;

	for (size_t at = 0; (at = find_store(code, at, &state)) < code->size; at++) {
		if (++counts[state] > counts[best])
			best = state;
	}
	return best;
}

/* Return: false if @instruction does to SP or to control what no trace does. */
static bool follow_sp(const struct arch *arch, const struct instruction *instruction, s64 *depth)
{
	if (instruction->control > CONTROL_CALL || instruction->clobbered & BIT(arch->sp))
		return false;

	for (int i = 0; i < instruction->nr_effects; i++) {
		const struct effect *effect = &instruction->effects[i];

		if (effect->reg != arch->sp || effect->kind == EFFECT_STORE)
			continue;
		if (effect->kind != EFFECT_SET || effect->base != arch->sp || effect->offset % 16)
			return false;
		*depth -= effect->offset;
	}
	return true;
}

/* Return: by how much an "add $-n, %rsp" just before @offset has extended the frame. */
static s64 growth_before(const struct code *code, size_t offset)
{
	const u8 *at = code->bytes + offset;

	if (offset >= 4 && !memcmp(at - 4, "\x48\x83\xc4", 3))
		return -(s8)at[-1];
	if (offset >= 7 && !memcmp(at - 7, "\x48\x81\xc4", 3))
		return -(s64)s32_at(at - 4);
	return 0;
}

/* Return: the end of the trace whose store is at @start, or 0. @depth gets that of SP at @start. */
static u64 measure(struct gaps *gaps, const struct code *code, u64 start, u64 limit, s64 *depth)
{
	struct instruction instruction;
	u64 address, end = 0, target = 0;
	bool after_loop = false;
	s64 change = 0;

	for (address = start; address < limit; address += instruction.size) {
		bool goes_back;

		if (!gaps_decode(gaps, address, &instruction) ||
		    !follow_sp(gaps->file->arch, &instruction, &change))
			break;

		goes_back = instruction.target > start && instruction.target <= address;
		if (instruction.control == CONTROL_JUMP) {
			end = address + instruction.size;
			target = instruction.target;
			*depth = BASE_DEPTH + (after_loop || goes_back ?
					       growth_before(code, start - code->start) : -change);
		}
		after_loop = instruction.control == CONTROL_BRANCH && goes_back;
	}

	/* Where the copy of the code ends amid a trace, the last jump is one within it. */
	if (limit == code->start + code->size && target >= end && target <= address)
		return 0;
	return end;
}

static void mark_trace(struct gaps *gaps, u64 address, u64 end, s64 depth)
{
	const struct arch *arch = gaps->file->arch;
	struct instruction instruction;

	while (address < end && depth >= BASE_DEPTH && depth <= MAX_GROWTH &&
	       gaps_decode(gaps, address, &instruction)) {
		struct frame_state state = {
			.sp = depth, .slots[KEPT_FP] = FP_DEPTH, .changed = -1,
		};
		struct uw_rule rule = frame_state_rule(arch, &state);

		gaps_set_rule(gaps, address, address + instruction.size, &rule);
		follow_sp(arch, &instruction, &depth);
		address += instruction.size;
	}
}

void mark_traces(struct gaps *gaps)
{
	struct code code = {};
	size_t at, next;
	u32 state;

	if (!gaps->file->is_generated || gaps->file->arch->machine != EM_X86_64 || !gaps->nr)
		return;

	code.start = gaps->list[0].start;
	code.bytes = gaps_code(gaps, code.start, &code.size);
	code.state = code.bytes ? commonest_state(&code) : 0;
	if (!code.state)
		return;

	for (at = find_store(&code, 0, &state); at < code.size; at = next) {
		s64 depth = 0;
		u64 end;

		next = find_store(&code, at + STORE_SIZE, &state);
		end = measure(gaps, &code, code.start + at, code.start + next, &depth);
		mark_trace(gaps, code.start + at, end, depth);
	}
}
