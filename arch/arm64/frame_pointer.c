// SPDX-License-Identifier: GPL-2.0
/*
 * Rules for arm64 code that no table covers, and a check on where they lead.
 *
 * x29 points at a frame record: the caller's x29, and the return address. The record
 * may be anywhere in the frame, so it gives only a lower bound of the caller's SP.
 */
#include <unwind_user/walk.h>

#define INSTRUCTION_SIZE	4
#define RECORD_SIZE		16
/* How many instructions are searched for a prologue, an epilogue or a call. */
#define LOOK_AHEAD		64
/* How many words a walk may have searched when it stops looking for prologues. */
#define LOOK_BACK		8192
/* How far into a function the instruction that sets x29 is looked for. */
#define PROLOGUE_SIZE		8

#define FORMULA(how, from, plus)	{ .op = UW_OP_##how, .base = (from), .offset = (plus) }

static const struct uw_rule by_record = {
	.kind = UW_RULE_STEP,
	.flags = UW_RULE_SP_IS_BOUND,
	.cfa = FORMULA(VALUE, UW_REG_FP, RECORD_SIZE),
	.ra = FORMULA(LOAD, UW_BASE_CFA, -8),
	.fp = FORMULA(LOAD, UW_BASE_CFA, -RECORD_SIZE),
	.sp = FORMULA(VALUE, UW_BASE_CFA, 0),
};

static const struct uw_rule by_link_register = {
	.kind = UW_RULE_STEP,
	.flags = UW_RULE_SP_IS_BOUND,
	.cfa = FORMULA(VALUE, UW_REG_SP, 0),
	.ra = FORMULA(VALUE, UW_ARM64_LR, 0),
	.fp = FORMULA(VALUE, UW_REG_FP, 0),
	.sp = FORMULA(VALUE, UW_BASE_CFA, 0),
};

#define IS(code, mask, value)	(((code) & (mask)) == (value))
#define FIELD(code, shift)	((code) >> (shift) & 0x1f)
#define FIRST(code)		FIELD(code, 0)
#define BASE(code)		FIELD(code, 5)
#define SECOND(code)		FIELD(code, 10)

#define IS_JUMP(code)		IS(code, 0xfc000000, 0x14000000)
#define IS_DIRECT_CALL(code)	IS(code, 0xfc000000, 0x94000000)
#define IS_RETURN(code)		((code) == 0xd65f03c0 || IS(code, 0xfffffbff, 0xd65f0bff))
/* br, blr and ret, with or without authentication */
#define IS_COMPUTED(code)	IS(code, 0xfe1f0000, 0xd61f0000)
/* br x16 and br x17, which compilers do not use for a switch */
#define IS_TAIL_CALL(code)	IS(code, 0xffffffdf, 0xd61f0200)
/* paciasp, pacibsp, autiasp and autibsp */
#define USES_SIGNATURE(code)	IS(code, 0xffffff3f, 0xd503233f)
/* Loads and stores of 64-bit general registers */
#define IS_PAIR(code)		IS(code, 0xfe000000, 0xa8000000)
#define IS_SINGLE(code)		IS(code, 0xfe800000, 0xf8000000)
/* ldp x29, x30, [sp, #n] and ldp x29, x30, [sp], #n */
#define POPS_RECORD(code)	(IS(code, 0xffc07fff, 0xa9407bfd) || \
				 IS(code, 0xffc07fff, 0xa8c07bfd))
#define IS_LOAD(code)		((code) & BIT(22))
/* add and sub with a constant, as "mov x29, sp" is */
#define IS_ADDITION(code)	IS(code, 0xbf800000, 0x91000000)

/* Whether @code changes SP by a register, by a mask, or by a load or store with writeback. */
static bool moves_sp(u32 code)
{
	if (IS(code, 0xbfe00000, 0x8b200000) || IS(code, 0xff800000, 0x92000000))
		return FIRST(code) == UW_REG_SP;
	return BASE(code) == UW_REG_SP &&
	       (IS(code, 0x3a800000, 0x28800000) || IS(code, 0x3b200400, 0x38000400));
}

static bool is_call(u32 code)
{
	return IS_DIRECT_CALL(code) || IS(code, 0xfeff0000, 0xd63f0000);
}

static bool read_instruction(struct uw_walk *walk, unsigned long ip, u32 *code)
{
	unsigned long pair;

	if (!uw_read_code(walk, ip & -sizeof(pair), &pair))
		return false;
	*code = pair >> 8 * (ip % sizeof(pair));
	return true;
}

static unsigned long next_after(unsigned long ip, u32 code)
{
	return ip + (IS_JUMP(code) ? sign_extend64(code, 25) : 1) * INSTRUCTION_SIZE;
}

static bool sets_frame_pointer(u32 code)
{
	return IS_ADDITION(code) && FIRST(code) == UW_REG_FP && BASE(code) == UW_REG_SP;
}

static bool transfers(u32 code, u8 reg)
{
	if (IS_PAIR(code))
		return FIRST(code) == reg || SECOND(code) == reg;
	return IS_SINGLE(code) && FIRST(code) == reg;
}

/* The rule for code that is yet to move SP by @growth and then return. */
static const struct uw_rule *rule_for_return(struct uw_walk *walk, long growth)
{
	if (growth < 0 || growth > S32_MAX)
		return &by_link_register;

	walk->made_rule = by_link_register;
	walk->made_rule.flags = 0;
	walk->made_rule.cfa.offset = growth;
	return &walk->made_rule;
}

static long added_constant(u32 code)
{
	long constant = (code >> 10 & 0xfff) << (code & BIT(22) ? 12 : 0);

	return code & BIT(30) ? -constant : constant;
}

/*
 * In a prologue, an epilogue or a function without a frame, x29 is the caller's, so following it
 * would skip the caller. The next use of x29 or x30 reveals these cases.
 */
static const struct uw_rule *rule_for_interrupted(struct uw_walk *walk)
{
	unsigned long ip = walk->frame.ip;
	bool sp_is_known = true;
	long growth = 0;
	unsigned int i;
	u32 code;

	for (i = 0; i < LOOK_AHEAD && read_instruction(walk, ip, &code); i++) {
		if (IS_RETURN(code))
			return sp_is_known ? rule_for_return(walk, growth) : &by_link_register;
		if (IS_TAIL_CALL(code))
			return &by_link_register;
		if (is_call(code) || IS_COMPUTED(code))
			break;
		if (transfers(code, UW_ARM64_LR))
			return IS_LOAD(code) ? &by_record : &by_link_register;
		if (transfers(code, UW_REG_FP) && IS_LOAD(code))
			break;
		if (USES_SIGNATURE(code) || sets_frame_pointer(code))
			return &by_link_register;

		if (IS_ADDITION(code) && FIRST(code) == UW_REG_SP) {
			growth += added_constant(code);
			sp_is_known &= BASE(code) == UW_REG_SP;
		} else if (moves_sp(code)) {
			sp_is_known = false;
		}
		ip = next_after(ip, code);
	}
	return &by_record;
}

const struct uw_rule *uw_arch_frame_pointer_rule(struct uw_walk *walk)
{
	if (walk->compat)
		return NULL;
	return walk->frame.exact ? rule_for_interrupted(walk) : &by_record;
}

/* Whether the interrupted code is about to call, or to reload x30. */
static bool is_no_leaf(struct uw_walk *walk)
{
	unsigned long ip = walk->frame.ip;
	unsigned int i;
	u32 code;

	for (i = 0; i < LOOK_AHEAD && read_instruction(walk, ip, &code); i++) {
		if (is_call(code) || transfers(code, UW_ARM64_LR))
			return true;
		if (IS_COMPUTED(code))
			break;
		ip = next_after(ip, code);
	}
	return false;
}

/*
 * A function saves x30 before it calls another. If it makes a record, it sets x29 next. A leaf
 * may save nothing, so there the search must not pass what could be the end of another function.
 */
enum uw_owner uw_arch_owner_by_prologue(struct uw_walk *walk)
{
	bool may_be_leaf = walk->frame.exact && !is_no_leaf(walk);
	unsigned long ip = walk->frame.ip;
	u32 code;

	for (; walk->nr_searched < LOOK_BACK; walk->nr_searched++) {
		ip -= INSTRUCTION_SIZE;
		if (!read_instruction(walk, ip, &code))
			break;
		if (sets_frame_pointer(code))
			return UW_OWNER_CURRENT;
		if (transfers(code, UW_ARM64_LR) && !IS_LOAD(code))
			return UW_OWNER_CALLER;
		if (may_be_leaf &&
		    (IS_RETURN(code) || is_call(code) || transfers(code, UW_ARM64_LR)))
			break;
	}
	return UW_OWNER_UNKNOWN;
}

/* Nothing is left to guess once uw_arch_owner_by_prologue() has failed. */
bool uw_arch_follows_prologue(struct uw_walk *walk)
{
	return false;
}

enum uw_owner uw_arch_owner_by_entry(struct uw_walk *walk, unsigned long address)
{
	unsigned int i;
	u32 code;

	for (i = 0; i < PROLOGUE_SIZE; i++, address += INSTRUCTION_SIZE) {
		if (!read_instruction(walk, address, &code))
			return UW_OWNER_UNKNOWN;
		if (sets_frame_pointer(code))
			return UW_OWNER_CURRENT;
		if (IS_JUMP(code) || IS_COMPUTED(code) || is_call(code))
			break;
	}
	return UW_OWNER_CALLER;
}

const struct uw_rule *uw_arch_leaf_rule(const struct uw_walk *walk)
{
	return &by_link_register;
}

/* Return: how far above its record the function that goes on at @ip leaves SP, or 0. */
static long distance_to_caller(struct uw_walk *walk, unsigned long ip)
{
	bool popped = false;
	long distance = 0;
	unsigned int i;
	u32 code;

	for (i = 0; i < LOOK_AHEAD && read_instruction(walk, ip, &code); i++) {
		if (IS_RETURN(code))
			return popped ? distance : 0;

		if (!popped && POPS_RECORD(code)) {
			/* Bit 24 tells an offset from an increment. */
			distance = sign_extend64(code >> 15, 6) * (code & BIT(24) ? -8 : 8);
			popped = true;
		} else if (transfers(code, UW_ARM64_LR) || sets_frame_pointer(code) ||
			   (is_call(code) ? popped : IS_COMPUTED(code))) {
			break;
		} else if (popped && IS_ADDITION(code) && FIRST(code) == UW_REG_SP) {
			if (BASE(code) != UW_REG_SP)
				break;
			distance += added_constant(code);
		} else if (popped && (moves_sp(code) || IS_JUMP(code))) {
			break;
		}
		ip = next_after(ip, code);
	}
	return 0;
}

/*
 * The callee's epilogue, if it is near, says how far off SP is. Failing that, a frame that
 * saves x29 and x30 side by side is taken to have a record, which x29 then points at.
 */
const struct uw_rule *uw_arch_rule_without_sp(struct uw_walk *walk, const struct uw_rule *rule)
{
	struct uw_rule *made = &walk->made_rule;
	long distance;

	if (!uw_formula_is(rule->cfa, UW_OP_VALUE, UW_REG_SP) || rule->cfa_addend ||
	    !uw_formula_is(rule->ra, UW_OP_LOAD, UW_BASE_CFA) ||
	    !uw_formula_is(rule->sp, UW_OP_VALUE, UW_BASE_CFA) || rule->cfa_scale)
		return NULL;

	*made = *rule;
	walk->code_unread = false;
	distance = distance_to_caller(walk, walk->frames[walk->nr_frames - 1]);
	if (distance >= RECORD_SIZE) {
		made->cfa_addend = distance - RECORD_SIZE;
		return made;
	}

	/* An epilogue that could not be read might say otherwise. */
	if (uw_lacks_evidence(walk) ||
	    !uw_formula_is(rule->fp, UW_OP_LOAD, UW_BASE_CFA) || rule->fp.offset == S32_MIN ||
	    rule->ra.offset != rule->fp.offset + 8L || walk->frame.fp < walk->frame.sp)
		return NULL;
	made->cfa = UW_VALUE(UW_REG_FP, -rule->fp.offset);
	return made;
}

bool uw_arch_ends_in_call(unsigned long code, unsigned long ip)
{
	return !(ip % INSTRUCTION_SIZE) && is_call(code >> 32);
}

/* A PLT is not followed: it makes no record, so the call counts as one to an unknown place. */
unsigned long uw_arch_callee(struct uw_walk *walk, unsigned long ip)
{
	u32 code;

	ip -= INSTRUCTION_SIZE;
	if (!read_instruction(walk, ip, &code) || !IS_DIRECT_CALL(code))
		return 0;

	ip += sign_extend64(code, 25) * INSTRUCTION_SIZE;
	return uw_may_be_code(walk, ip) ? ip : 0;
}
