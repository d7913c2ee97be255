// SPDX-License-Identifier: GPL-2.0
/*
 * Rules for s390x code that no table covers, and a check on where they lead.
 *
 * With -mbackchain, a frame begins with its caller's SP. Few programs are built so, and in
 * the others that word is whatever was left there. So it is believed only if it leads to
 * a register save area that holds the same SP, as the frame's prologue would have left it.
 */
#include <unwind_user/walk.h>

/* Offsets in the register save area, from the caller's SP */
#define SAVED_RA	112
#define SAVED_SP	120

/* How many instructions are searched for a prologue, an epilogue or a call. */
#define LOOK_AHEAD	64

#define FORMULA(how, from, plus)	{ .op = UW_OP_##how, .base = (from), .offset = (plus) }

/* Nothing says whether r11 was saved, so it is lost. */
static const struct uw_rule by_back_chain = {
	.kind = UW_RULE_STEP,
	.cfa = FORMULA(LOAD, UW_REG_SP, 0),
	.cfa_addend = UW_ENTRY_CFA,
	.ra = FORMULA(LOAD, UW_BASE_CFA, SAVED_RA - UW_ENTRY_CFA),
	.sp = FORMULA(VALUE, UW_BASE_CFA, -UW_ENTRY_CFA),
};

static const struct uw_rule without_frame = {
	.kind = UW_RULE_STEP,
	.cfa = FORMULA(VALUE, UW_REG_SP, UW_ENTRY_CFA),
	.ra = FORMULA(VALUE, UW_S390_RA, 0),
	.fp = FORMULA(VALUE, UW_REG_FP, 0),
	.sp = FORMULA(VALUE, UW_BASE_CFA, -UW_ENTRY_CFA),
};

/* Instructions, as the high bytes of a word */
#define IS(code, mask, value)	(((code) >> 16 & (mask)) == (value))
#define FIRST(code)		((code) >> 52 & 0xf)
#define SECOND(code)		((code) >> 48 & 0xf)
#define BASE(code)		((code) >> 44 & 0xf)
#define LOW_DISPLACEMENT(code)	((code) >> 32 & 0xfff)
#define HIGH_DISPLACEMENT(code)	((code) >> 24 & 0xff)

#define IS_RETURN(code)		IS(code, 0xffff00000000, 0x07fe00000000)
#define IS_COMPUTED_JUMP(code)	(IS(code, 0xfff000000000, 0x07f000000000) && SECOND(code))
#define IS_JUMP(code)		IS(code, 0xffff00000000, 0xa7f400000000)
#define IS_LONG_JUMP(code)	IS(code, 0xffff00000000, 0xc0f400000000)
#define IS_STMG(code)		IS(code, 0xff00000000ff, 0xeb0000000024)
#define IS_LMG(code)		IS(code, 0xff00000000ff, 0xeb0000000004)
#define IS_LG(code)		IS(code, 0xff00000000ff, 0xe30000000004)
/* stg %rN, 0(%r15) */
#define SETS_BACK_CHAIN(code)	IS(code, 0xff0fffffffff, 0xe300f0000024)

/* An instruction's first two bits give its size. */
static unsigned int size_of(unsigned long code)
{
	return 2 + ((code >> 62) + 1) / 2 * 2;
}

/* brasl, bras, basr and bas */
static bool is_call(unsigned long code)
{
	return IS(code, 0xff0f00000000, 0xc00500000000) ||
	       IS(code, 0xff0f00000000, 0xa70500000000) ||
	       (code >> 56 == 0x0d && SECOND(code)) || code >> 56 == 0x4d;
}

/* aghi, agfi, lay and la; then lgr and lgdr */
static bool moves_sp(unsigned long code)
{
	if (IS(code, 0xff0f00000000, 0xa70b00000000) || IS(code, 0xff0f00000000, 0xc20800000000) ||
	    IS(code, 0xff00000000ff, 0xe30000000071) || code >> 56 == 0x41)
		return FIRST(code) == UW_REG_SP;
	return IS(code, 0xfffffff00000, 0xb90400f00000) || IS(code, 0xfffffff00000, 0xb3cd00f00000);
}

/* Whether an lmg or an stmg includes r14 or r15. */
static bool covers_linkage(unsigned long code)
{
	return SECOND(code) >= UW_S390_RA || SECOND(code) < FIRST(code);
}

/* A leaf may save registers in its caller's frame and make none of its own. */
static bool reloads_without_frame(unsigned long code)
{
	return (IS_LMG(code) || IS_LG(code)) && BASE(code) == UW_REG_SP &&
	       (IS_LG(code) ? FIRST(code) >= UW_S390_RA : covers_linkage(code)) &&
	       !HIGH_DISPLACEMENT(code) && LOW_DISPLACEMENT(code) < UW_ENTRY_CFA;
}

static bool is_callers_sp(struct uw_walk *walk, unsigned long sp)
{
	unsigned long saved;

	return sp >= walk->frame.sp + UW_ENTRY_CFA && !(sp % sizeof(long)) &&
	       uw_read(walk, sp + SAVED_SP, &saved) && saved == sp;
}

static const struct uw_rule *rule_for_body(struct uw_walk *walk)
{
	unsigned long chain;

	return uw_read(walk, walk->frame.sp, &chain) && is_callers_sp(walk, chain) ?
	       &by_back_chain : NULL;
}

/* The frame is made, and @reg is about to become its back chain. */
static const struct uw_rule *rule_for_unlinked(struct uw_walk *walk, u8 reg)
{
	if (!is_callers_sp(walk, walk->others->gpr[reg]))
		return NULL;

	walk->made_rule = by_back_chain;
	walk->made_rule.cfa = UW_VALUE(reg, 0);
	return &walk->made_rule;
}

/* Whether the prologue has saved the registers, and has not yet moved SP. */
static bool has_only_saved(struct uw_walk *walk)
{
	unsigned long ra, sp;

	return uw_read(walk, walk->frame.sp + SAVED_RA, &ra) &&
	       uw_read(walk, walk->frame.sp + SAVED_SP, &sp) &&
	       sp == walk->frame.sp && ra == walk->others->gpr[UW_S390_RA];
}

/*
 * In a prologue, an epilogue or a function without a frame, the back chain is the caller's, so
 * following it would skip the caller. The next use of r14 or r15 reveals these cases.
 */
static const struct uw_rule *rule_for_interrupted(struct uw_walk *walk)
{
	unsigned long code, ip = walk->frame.ip;
	bool will_move_sp = false;
	unsigned int i;

	for (i = 0; i < LOOK_AHEAD && uw_read_code(walk, ip, &code); i++) {
		if (SETS_BACK_CHAIN(code) && !will_move_sp)
			return rule_for_unlinked(walk, FIRST(code));
		if (SETS_BACK_CHAIN(code))
			return has_only_saved(walk) ? &without_frame : NULL;
		if (IS_RETURN(code) || (IS_STMG(code) && covers_linkage(code)))
			return will_move_sp ? NULL : &without_frame;
		if (reloads_without_frame(code))
			return NULL;
		if (is_call(code) || IS_COMPUTED_JUMP(code) ||
		    (IS_LMG(code) && covers_linkage(code)) ||
		    (IS_LG(code) && FIRST(code) >= UW_S390_RA))
			break;

		will_move_sp |= moves_sp(code);
		if (IS_JUMP(code))
			ip += 2L * (s16)(code >> 32);
		else if (IS_LONG_JUMP(code))
			ip += 2L * (s32)(code >> 16);
		else
			ip += size_of(code);
	}
	return will_move_sp || uw_lacks_evidence(walk) ? NULL : rule_for_body(walk);
}

const struct uw_rule *uw_arch_frame_pointer_rule(struct uw_walk *walk)
{
	if (walk->compat)
		return NULL;
	return walk->frame.exact ? rule_for_interrupted(walk) : rule_for_body(walk);
}

bool uw_arch_ends_in_call(unsigned long code, unsigned long ip)
{
	unsigned int size;

	if (ip % 2)
		return false;

	for (size = 2; size < sizeof(code); size += 2) {
		unsigned long last = code << 8 * (sizeof(code) - size);

		if (size_of(last) == size && is_call(last))
			return true;
	}
	return false;
}
