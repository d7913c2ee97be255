// SPDX-License-Identifier: GPL-2.0
/*
 * Corrects the CFI of libgcc's unwinder for x86; unwinder.c is for the other architectures.
 *
 * To enter a handler, _Unwind_Resume() and similar functions make two calls. The first overwrites
 * their saved registers and return address, one by one, with those of the handler's frame. The CFI
 * would then mix the two frames. But the handler's registers are all in an unwind context by then.
 */
#include "fixups.h"

#define MAX_UNWINDER_SIZE	2048
#define MAX_JUMP_SIZE		8

/* In an unwind context of x86-64: a pointer to the value of rbp, and the handler's SP and IP. */
enum { CONTEXT_FP = 48, CONTEXT_SP = 144, CONTEXT_IP = 152 };
enum { RSI = 4, RDI, NR_REGISTERS = 16 };

/* What the last two calls and the code between them show. */
struct ending {
	size_t first_call;	/* one more than its offset, or 0 */
	/* from FP, the second call's arguments: the handler's SP and IP; 0 if not loaded */
	s32 sp;
	s32 ip;
};

static struct ending find_ending(const struct arch *arch, const u8 *code, size_t size)
{
	struct instruction instruction;
	s32 loaded_from[NR_REGISTERS] = {};
	struct ending ending = {};
	size_t last_call = 0;

	for (size_t offset = 0; offset < size; offset += instruction.size) {
		const struct effect *effect = &instruction.effects[0];

		if (!arch->decode(code + offset, size - offset, offset, &instruction))
			return (struct ending){};

		if (instruction.control == CONTROL_CALL) {
			ending = (struct ending){ last_call, loaded_from[RDI], loaded_from[RSI] };
			last_call = offset + 1;
			memset(loaded_from, 0, sizeof(loaded_from));
		} else if (!instruction.nr_effects || effect->reg >= NR_REGISTERS ||
			   effect->base >= NR_REGISTERS) {
			continue;
		} else if (effect->kind == EFFECT_LOAD && effect->base == arch->fp) {
			loaded_from[effect->reg] = effect->offset;
		} else if (effect->kind == EFFECT_SET && !effect->offset) {
			loaded_from[effect->reg] = loaded_from[effect->base];
		}
	}
	return ending;
}

/* Return: a rule that leads to the handler, whose frame is the only one that is still whole. */
static struct uw_rule rule_for_ending(const struct arch *arch, const struct ending *ending)
{
	s32 context = ending->sp - CONTEXT_SP;

	if (arch->word != sizeof(u64) || ending->sp >= 0 || ending->sp < INT16_MIN + CONTEXT_SP ||
	    ending->ip != context + CONTEXT_IP)
		return (struct uw_rule){ .kind = UW_RULE_CLOBBERED };

	return (struct uw_rule){
		.kind = UW_RULE_STEP,
		.flags = UW_RULE_INFERRED | UW_RULE_LANDS,
		.cfa = UW_LOAD(arch->fp, context + CONTEXT_SP),
		.ra = UW_LOAD(arch->fp, context + CONTEXT_IP),
		.fp = UW_TWO_STEPS(UW_OP_LOAD_TWICE, arch->fp, context + CONTEXT_FP, 0),
		.sp = UW_VALUE(UW_BASE_CFA, 0),
	};
}

/* A first test that uses only the rules, so that little code is read. */
static bool may_end_unwinder(const struct arch *arch, const struct cfi_row *row,
			     const struct cfi_row *next)
{
	if (next->rule.kind != UW_RULE_STEP || next->end - next->start > MAX_JUMP_SIZE ||
	    row->end - row->start > MAX_UNWINDER_SIZE)
		return false;
	return arch->is_handler_jump && next->rule.cfa.base != arch->sp &&
	       next->rule.cfa.base != arch->fp;
}

/* @next is the row after @row. Return: whether @row was split; @rest is then its second part. */
bool fix_unwinder(const struct elf_file *file, struct cfi_row *row, const struct cfi_row *next,
		  struct cfi_row *rest)
{
	size_t size = next->end - row->start, tail = next->end - next->start;
	const struct arch *arch = file->arch;
	u8 code[MAX_UNWINDER_SIZE + MAX_JUMP_SIZE];
	struct ending ending;

	if (!may_end_unwinder(arch, row, next) ||
	    !elf_file_read_code(file, row->start, size, code) ||
	    !arch->is_handler_jump(code + size - tail, tail))
		return false;

	/* The call instruction itself has done no harm yet. */
	ending = find_ending(arch, code, size - tail);
	if (!ending.first_call)
		return false;

	*rest = (struct cfi_row){
		.start = row->start + ending.first_call,
		.end = row->end,
		.rule = rule_for_ending(arch, &ending),
	};
	row->end = rest->start;
	return true;
}

/*
 * The rows that take SP to the handler's frame and jump have it as their caller, which no call
 * need precede. @jump is the first of them, and the others begin up to a pop after its end.
 */
void fix_handler_jump(const struct arch *arch, const struct range *jump, struct cfi_row *row)
{
	if (row->start >= jump->start && row->start <= jump->end + 1 &&
	    row->rule.kind == UW_RULE_STEP && row->rule.cfa.base != arch->fp)
		row->rule.flags |= UW_RULE_LANDS | UW_RULE_INFERRED;
}
