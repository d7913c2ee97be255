// SPDX-License-Identifier: GPL-2.0
/* Rules for x86 code that no table covers, and a check on where they lead. */
#include <unwind_user/walk.h>

enum phase {
	NO_FRAME,	/* before "push %rbp", or at "ret" */
	FP_PUSHED,	/* before "mov %rsp, %rbp" */
	FRAME_SET_UP,
	NR_PHASES
};

#define FORMULA(how, from, plus)	{ .op = UW_OP_##how, .base = (from), .offset = (plus) }

#define RULE(word, cfa_base, cfa_words, fp_op, fp_base, fp_words) {	\
	.kind = UW_RULE_STEP,						\
	.cfa = FORMULA(VALUE, cfa_base, (cfa_words) * (word)),		\
	.ra = FORMULA(LOAD, UW_BASE_CFA, -(word)),			\
	.fp = FORMULA(fp_op, fp_base, (fp_words) * (word)),		\
	.sp = FORMULA(VALUE, UW_BASE_CFA, 0),				\
}

#define RULES(word) {								\
	[NO_FRAME]	= RULE(word, UW_REG_SP, 1, VALUE, UW_REG_FP, 0),	\
	[FP_PUSHED]	= RULE(word, UW_REG_SP, 2, LOAD, UW_BASE_CFA, -2),	\
	[FRAME_SET_UP]	= RULE(word, UW_REG_FP, 2, LOAD, UW_BASE_CFA, -2),	\
}

static const struct uw_rule native_rules[NR_PHASES] = RULES(8);
static const struct uw_rule compat_rules[NR_PHASES] = RULES(4);

/* Instructions, as little-endian numbers */
#define PUSH_BP		0x55
#define RET		0xc3
#define RET_IMMEDIATE	0xc2
#define INT3		0xcc		/* a uprobe, in place of the first byte */
#define REX_W		0x48
#define MOV_SP_BP	0xe589
#define MOV_SP_BP_ALT	0xec8b
#define ENDBR_TAIL	0xfa1e0f	/* all but the first byte; the lowest bit of 0xfa varies */
#define ENDBR_TAIL_MASK	0xfeffff
#define CALL_DIRECT	0xe8
#define CALL_INDIRECT	0xff		/* with 2 in the middle field of the next byte */

static bool sets_frame_pointer(const struct uw_walk *walk, unsigned long code)
{
	if (!walk->compat) {
		if ((u8)code != REX_W)
			return false;
		code >>= 8;
	}
	return (u16)code == MOV_SP_BP || (u16)code == MOV_SP_BP_ALT;
}

/* In a prologue or an epilogue the frame pointer is the caller's, and would skip it. */
static enum phase phase_of(struct uw_walk *walk)
{
	unsigned long code;
	u8 first;

	if (!walk->frame.exact || !uw_read(walk, walk->frame.ip, &code))
		return FRAME_SET_UP;

	first = code;
	if (first == RET || first == RET_IMMEDIATE)
		return NO_FRAME;
	if ((code >> 8 & ENDBR_TAIL_MASK) == ENDBR_TAIL && (u8)(code >> 32) == PUSH_BP)
		return NO_FRAME;
	if ((first == PUSH_BP || first == INT3) && sets_frame_pointer(walk, code >> 8))
		return NO_FRAME;
	return sets_frame_pointer(walk, code) ? FP_PUSHED : FRAME_SET_UP;
}

const struct uw_rule *uw_arch_frame_pointer_rule(struct uw_walk *walk)
{
	return &(walk->compat ? compat_rules : native_rules)[phase_of(walk)];
}

/* The size of "call *operand" from its opcode on, or 0 if @code is not that. */
static unsigned int indirect_call_size(unsigned long code)
{
	u8 modrm = code >> 8, mode = modrm >> 6, operand = modrm & 7;
	bool has_sib = mode != 3 && operand == 4;
	u8 base = has_sib ? code >> 16 & 7 : operand;

	if ((u8)code != CALL_INDIRECT || (modrm >> 3 & 7) != 2)
		return 0;
	if (mode == 2 || (mode == 0 && base == 5))
		return 2 + has_sib + 4;
	return 2 + has_sib + (mode == 1);
}

/**
 * uw_arch_may_follow_call() - check a supposed return address
 * @walk: the walk
 * @ip: the address
 *
 * Return: %false if the code before @ip is readable and is no call.
 */
bool uw_arch_may_follow_call(struct uw_walk *walk, unsigned long ip)
{
	unsigned long code;
	unsigned int size;

	if (!uw_read(walk, ip - sizeof(code), &code))
		return true;

	for (size = 2; size < sizeof(code); size++) {
		unsigned long last = code >> 8 * (sizeof(code) - size);

		if (indirect_call_size(last) == size || (size == 5 && (u8)last == CALL_DIRECT))
			return true;
	}
	return false;
}
