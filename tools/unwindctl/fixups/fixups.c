// SPDX-License-Identifier: GPL-2.0
/* Corrects the rows of CFI that particular compilers and C libraries are known to get wrong. */
#include "fixups.h"

#define MAX_CLONE_ROW		64
#define MAX_EPILOGUE_SIZE	128
#define MAX_JUMP_SIZE		8
#define SET_CONTEXT_HEAD_SIZE	12
#define MIN_SET_CONTEXT_SIZE	96
#define MAX_SET_CONTEXT_SIZE	112
#define PLT_PUSH		16
#define MIN_LONGJMP_SIZE	80
#define MAX_LONGJMP_SIZE	256

/*
 * In longjmp() and setcontext(), glibc for arm64 has the CFA point at the saved registers.
 * The caller's SP is among those, but the CFI does not say so.
 */
void fix_context_switch(const struct arch *arch, struct cfi_row *row)
{
	if (uw_formula_is(row->rule.cfa, UW_OP_VALUE, arch->context) &&
	    uw_formula_is(row->rule.sp, UW_OP_VALUE, UW_BASE_CFA))
		row->rule = (struct uw_rule){ .kind = UW_RULE_CLOBBERED };
}

/*
 * A fiber's base jumps to setcontext(), and the link register then makes that look like a call.
 * @row is a function's first, and @next its second or %NULL. Few have those of setcontext().
 */
bool is_set_context(const struct elf_file *file, const struct cfi_row *row,
		    const struct cfi_row *next)
{
	const struct arch *arch = file->arch;
	u64 size = row->end - row->start;
	u8 code[SET_CONTEXT_HEAD_SIZE];
	bool may_be;

	if (arch->context == NO_REGISTER)
		may_be = !next && size >= MIN_SET_CONTEXT_SIZE && size <= MAX_SET_CONTEXT_SIZE;
	else
		may_be = next && next->rule.kind == UW_RULE_STEP &&
			 (next->rule.cfa.base == arch->context ||
			  (next->rule.ra.op == UW_OP_VALUE && !next->rule.cfa.offset &&
			   !(next->rule.flags & UW_RULE_SIGNED_RA)));
	return may_be && elf_file_read_code(file, row->start, sizeof(code), code) &&
	       arch->is_set_context(code, sizeof(code));
}

/*
 * In a static program for arm64, the stub that leads to main() lies within the CFI of _start.
 * Return: whether @row was split; @rest is then that stub.
 */
bool fix_wrapped_main(const struct elf_file *file, struct cfi_row *row, struct cfi_row *rest)
{
	size_t size = row->end - row->start, after_call = 0;
	struct instruction instruction = {};
	u8 code[MAX_EPILOGUE_SIZE];

	if (row->rule.kind != UW_RULE_ROOT || row->start - file->header.e_entry > MAX_JUMP_SIZE ||
	    size > sizeof(code) || !elf_file_read_code(file, row->start, size, code))
		return false;

	for (size_t offset = 0; offset < size; offset += instruction.size) {
		if (!file->arch->decode(code + offset, size - offset, offset, &instruction))
			return false;
		if (instruction.control == CONTROL_CALL)
			after_call = offset + instruction.size;
	}
	if (!after_call || size - after_call > MAX_JUMP_SIZE || instruction.control != CONTROL_JUMP)
		return false;

	*rest = (struct cfi_row){ .start = row->start + after_call, .end = row->end };
	rest->rule = arch_entry_rule(file->arch);
	rest->rule.flags = UW_RULE_INFERRED;
	row->end = rest->start;
	return true;
}

static bool is_landing_pad(const struct elf_file *file, const struct cfi_row *row)
{
	static const u8 bti_c[] = { 0x5f, 0x24, 0x03, 0xd5 };
	u8 code[sizeof(bti_c)];

	return row->end - row->start == sizeof(code) &&
	       elf_file_read_code(file, row->start, sizeof(code), code) &&
	       !memcmp(code, bti_c, sizeof(code));
}

/* On arm64, glibc's _start and a fiber's base say that they are roots after their landing pads. */
void fix_entry_point(const struct elf_file *file, struct cfi_row *row, const struct cfi_row *next)
{
	if (next->rule.kind == UW_RULE_ROOT &&
	    (row->start == file->header.e_entry || is_landing_pad(file, row)))
		row->rule = next->rule;
}

/*
 * A leaf for s390x may keep SP in a floating-point register. GCC says that the frame is gone
 * once the last of the other registers is back, even if it restores SP after that.
 */
void fix_early_release(const struct arch *arch, const struct cfi_row *row, struct cfi_row *next)
{
	struct uw_formula empty = UW_VALUE(arch->sp, arch->entry_cfa);

	if (next->saved_sp.op != UW_OP_VALUE || next->saved_sp.base == UW_BASE_CFA ||
	    next->saved_sp.offset || memcmp(&next->rule.cfa, &empty, sizeof(empty)) ||
	    !memcmp(&row->rule.cfa, &empty, sizeof(empty)))
		return;

	next->rule.cfa.base = next->saved_sp.base;
	next->rule.flags |= UW_RULE_INFERRED;
}

/*
 * On arm64, glibc's inline assembly for SME says that the return address has moved from x30 to
 * a scratch register. In a function that has saved x30 and made a call since, that copy is stale.
 */
void fix_copied_link(const struct arch *arch, const struct cfi_row *row, struct cfi_row *next)
{
	if (arch->has_no_frame_record || !uw_formula_is(row->rule.ra, UW_OP_LOAD, UW_BASE_CFA) ||
	    next->rule.ra.op != UW_OP_VALUE || next->rule.ra.base == arch->ra ||
	    memcmp(&row->rule.cfa, &next->rule.cfa, sizeof(row->rule.cfa)))
		return;

	next->rule.ra = row->rule.ra;
	next->rule.flags |= UW_RULE_INFERRED;
}

/*
 * The child of clone() starts with its parent's link register. remove_false_leaves() sees to
 * that where the CFI is empty. This is for the last row of an FDE that is not, as in glibc 2.41
 * on arm64. Return: whether @row has been split, with its end in @rest.
 */
bool fix_clone(const struct elf_file *file, struct cfi_row *row, struct cfi_row *rest)
{
	u8 code[MAX_CLONE_ROW];
	struct rule_override found;
	u64 size = row->end - row->start;

	if (size > sizeof(code) || !uw_formula_is(row->rule.ra, UW_OP_VALUE, file->arch->ra) ||
	    !elf_file_read_code(file, row->start, size, code) ||
	    !file->arch->find_override(code, size, &found) ||
	    !(found.rule.flags & UW_RULE_ROOT_IN_CHILD))
		return false;

	*rest = *row;
	row->end = row->start + found.start;
	rest->start = row->end;
	rest->rule.flags |= UW_RULE_ROOT_IN_CHILD | UW_RULE_INFERRED;
	return true;
}

static bool has_ra_above_cfa(const struct uw_rule *rule)
{
	return uw_formula_is(rule->ra, UW_OP_LOAD, UW_BASE_CFA) &&
	       rule->ra.offset == PLT_PUSH / 2 && rule->cfa.op == UW_OP_VALUE &&
	       llabs(rule->cfa.offset) <= INT16_MAX;
}

/*
 * A PLT for arm64 pushes two words for the dynamic loader. The CFI of glibc 2.36's loader
 * leaves them out of its frame, which puts the return address above the CFA. It says so
 * only after the landing pad. @next is the row after @row, or %NULL.
 */
void fix_lazy_binding(const struct arch *arch, struct cfi_row *row, const struct cfi_row *next)
{
	struct uw_rule *rule = &row->rule;

	if (arch->entry_cfa)
		return;
	if (next && has_ra_above_cfa(&next->rule) && next->rule.cfa.base == arch->sp &&
	    !next->rule.cfa.offset && uw_formula_is(rule->ra, UW_OP_VALUE, arch->ra))
		*rule = next->rule;
	if (!has_ra_above_cfa(rule))
		return;

	rule->cfa.offset += PLT_PUSH;
	rule->ra.offset -= PLT_PUSH;
	if (rule->fp.base == UW_BASE_CFA && llabs(rule->fp.offset) <= INT16_MAX)
		rule->fp.offset -= PLT_PUSH;
	if (rule->cfa.base == arch->sp && !rule->cfa.offset)
		*rule = arch_entry_rule(arch);
	rule->flags |= UW_RULE_INFERRED;
}

/*
 * glibc's longjmp() for s390x loads the registers in inline assembly, which the CFI does not
 * describe. @row is the last row of a function that has no epilogue.
 * Return: whether @row was split; @rest is then its second part.
 */
bool fix_longjmp(const struct elf_file *file, struct cfi_row *row, struct cfi_row *rest)
{
	size_t size = row->end - row->start;
	u8 code[MAX_LONGJMP_SIZE];
	struct rule_override tail;

	if (!file->arch->ends_longjmp || size < MIN_LONGJMP_SIZE || size > sizeof(code) ||
	    !elf_file_read_code(file, row->start, size, code) ||
	    !file->arch->ends_longjmp(code, size, &tail))
		return false;

	*rest = (struct cfi_row){
		.start = row->start + tail.start,
		.end = row->end,
		.rule = tail.rule,
	};
	rest->rule.flags = UW_RULE_INFERRED;
	row->end = rest->start;
	return true;
}

/* Return: the address after the instruction of @row that has an effect of @kind on FP, or 0. */
static u64 find_fp_effect(const struct elf_file *file, const struct cfi_row *row, u8 kind)
{
	size_t size = row->end - row->start;
	struct instruction instruction;
	u8 code[MAX_EPILOGUE_SIZE];

	if (size > sizeof(code) || !elf_file_read_code(file, row->start, size, code))
		return 0;

	for (size_t offset = 0; offset < size; offset += instruction.size) {
		if (!file->arch->decode(code + offset, size - offset, offset, &instruction) ||
		    instruction.control != CONTROL_NEXT)
			return 0;
		for (int i = 0; i < instruction.nr_effects; i++) {
			if (instruction.effects[i].kind == kind &&
			    instruction.effects[i].reg == file->arch->fp)
				return row->start + offset + instruction.size;
		}
	}
	return 0;
}

/*
 * In a function that realigns its stack, GCC says that the caller's FP is where FP points, and
 * goes on saying so after it has popped FP. This corrects the rule from the pop on.
 * Return: whether @row was split; @rest is then its second part.
 */
bool fix_realigned_epilogue(const struct elf_file *file, struct cfi_row *row,
			    struct cfi_row *rest)
{
	const struct arch *arch = file->arch;
	struct uw_rule *rule = &row->rule;
	u64 restored;

	if (!uw_formula_is(rule->fp, UW_OP_LOAD, arch->fp) || rule->fp.offset ||
	    rule->cfa.op != UW_OP_VALUE || rule->cfa.base == arch->fp)
		return false;

	/* SP is back where it was, with at most the register that held the CFA left to pop. */
	if (rule->cfa.base == arch->sp)
		restored = rule->cfa.offset <= 2 * arch->entry_cfa ? row->start : 0;
	else
		restored = find_fp_effect(file, row, EFFECT_LOAD);
	if (!restored || restored == row->end)
		return false;

	*rest = *row;
	rest->start = restored;
	rest->rule.fp = UW_VALUE(arch->fp, 0);
	rest->rule.flags |= UW_RULE_INFERRED;
	if (restored == row->start) {
		*row = *rest;
		return false;
	}
	row->end = restored;
	return true;
}

/*
 * libffi's ffi_call_SYSV() for arm64 keeps its frame record in its caller's frame. Its last row
 * says that SP points at the record, but from 3.4 on SP is back below it. FP points there until
 * it is loaded. @row is the last of a function whose CFA has been based on an argument.
 * Return: whether @row was split; @rest is then its second part.
 */
bool fix_borrowed_frame(const struct elf_file *file, struct cfi_row *row, struct cfi_row *rest)
{
	const struct arch *arch = file->arch;
	struct uw_rule *rule = &row->rule;
	struct cfi_row head = *row;
	u64 restored;

	if (!uw_formula_is(rule->cfa, UW_OP_VALUE, arch->sp) ||
	    !uw_formula_is(rule->fp, UW_OP_LOAD, UW_BASE_CFA) ||
	    (s64)rule->cfa.offset + rule->fp.offset)
		return false;

	head.end = min(row->end, row->start + MAX_EPILOGUE_SIZE);
	restored = find_fp_effect(file, &head, EFFECT_LOAD);
	if (!restored || restored == row->end)
		return false;

	rule->cfa.base = arch->fp;
	rule->flags |= UW_RULE_INFERRED;
	*rest = (struct cfi_row){ .start = restored, .end = row->end };
	rest->rule = arch_entry_rule(arch);
	rest->rule.flags = rule->flags;
	row->end = restored;
	return true;
}

/*
 * In libffi 3.4.4, that function also says too late that it has set FP. @row is one whose CFA is
 * based on an argument.
 */
void fix_late_borrowing(const struct elf_file *file, struct cfi_row *row, struct cfi_row *next)
{
	const struct arch *arch = file->arch;
	u64 changed;

	if (!uw_formula_is(row->rule.fp, UW_OP_VALUE, arch->fp) ||
	    !uw_formula_is(next->rule.cfa, UW_OP_VALUE, arch->fp))
		return;

	changed = find_fp_effect(file, row, EFFECT_SET);
	if (changed) {
		row->end = changed;
		next->start = changed;
	}
}
