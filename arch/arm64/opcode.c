// SPDX-License-Identifier: GPL-2.0
/* Decodes the arm64 code of a JIT: where an instruction leads, and what the simple ones do. */
#include <unwind_user/opcode.h>

#define INSTRUCTION_SIZE	4
/* x0 to x18, and the link register */
#define CALL_CLOBBERS		((BIT(19) - 1) | BIT(UW_ARM64_LR))

#define IS(code, mask, value)	(((code) & (mask)) == (value))
#define FIELD(code, shift)	((code) >> (shift) & 0x1f)
#define FIRST(code)		FIELD(code, 0)
#define BASE(code)		FIELD(code, 5)
#define SECOND(code)		FIELD(code, 10)
#define INDEX(code)		FIELD(code, 16)
#define IS_VECTOR(code)		((code) & BIT(26))

static u32 instruction_at(const u8 *code)
{
	u32 word;

	memcpy(&word, code, sizeof(word));
	return word;
}

/* For the fields in which 31 is not SP. */
static u8 or_zero(u8 reg)
{
	return reg == UW_REG_SP ? UW_REG_ZERO : reg;
}

static void clobber(u8 reg, struct uw_opcode *op)
{
	if (reg != UW_REG_ZERO)
		op->clobbered |= BIT(reg);
}

static void decode_flow(u32 code, unsigned long ip, struct uw_opcode *op)
{
	if (IS(code, 0x7c000000, 0x14000000)) {			/* b, bl */
		op->flow = code & BIT(31) ? UW_FLOW_CALL : UW_FLOW_JUMP;
		op->target = ip + sign_extend64(code, 25) * INSTRUCTION_SIZE;
	} else if (IS(code, 0xff000000, 0x54000000) || IS(code, 0x7c000000, 0x34000000)) {
		/* b.cond, cbz and tbz; the last has a shorter distance */
		op->flow = UW_FLOW_BRANCH;
		op->target = ip + sign_extend64(code >> 5, code & BIT(25) ? 13 : 18) *
				  INSTRUCTION_SIZE;
	} else if (IS(code, 0xff9ffc1f, 0xd61f0000)) {		/* br, blr, ret */
		op->flow = code & BIT(22) ? UW_FLOW_RETURN :
			   code & BIT(21) ? UW_FLOW_CALL : UW_FLOW_JUMP;
		op->via = or_zero(BASE(code));
	} else if (IS(code, 0xfffff01f, 0xd503201f)) {		/* hints */
		op->flow = UW_FLOW_NOP;
	} else if (!IS(code, 0xffc00000, 0xd5000000)) {		/* not a system instruction */
		op->flow = UW_FLOW_TRAP;
	}

	if (op->flow == UW_FLOW_CALL)
		op->clobbered = CALL_CLOBBERS;
}

static void decode_wide_move(u32 code, struct uw_opcode *op)
{
	unsigned long value = (code >> 5 & 0xffffUL) << (code >> 21 & 3) * 16;
	u8 reg = FIRST(code);

	/* The field that movk fills is taken to be clear, as after movz. */
	if (reg == UW_REG_SP)
		op->flow = UW_FLOW_NOP;
	else if (code & BIT(29))
		uw_add_effect(op, UW_ACTION_SET, reg, reg, value);
	else
		uw_add_effect(op, UW_ACTION_SET, reg, UW_REG_ZERO, code & BIT(30) ? value : ~value);
}

/* The constant of a logical instruction is a rotated run of ones, in each of some equal parts. */
static u64 logical_constant(u32 code)
{
	unsigned int ones = code >> 10 & 0x3f, rotation = code >> 16 & 0x3f, size = 64;
	u64 part;

	if (!(code & BIT(22))) {
		for (size = 32; size > 2 && ones & size; size /= 2)
			;
	}
	for (part = ~0ULL >> (63 - ones % size); size < 64; size *= 2)
		part |= part << size;
	return part >> rotation | part << (-rotation & 63);
}

static void decode_with_constant(u32 code, unsigned long ip, struct uw_opcode *op)
{
	u8 reg = FIRST(code), base = BASE(code);
	long value;

	if (IS(code, 0xbf800000, 0x91000000)) {			/* add, sub */
		value = (code >> 10 & 0xfff) << (code & BIT(22) ? 12 : 0);
		uw_add_effect(op, UW_ACTION_SET, reg, base, code & BIT(30) ? -value : value);
		op->uses_fp = base == UW_REG_FP && value;
	} else if (IS(code, 0x9f800000, 0x92800000)) {
		decode_wide_move(code, op);
	} else if (IS(code, 0x1f000000, 0x10000000) && reg != UW_REG_SP) {	/* adr, adrp */
		value = sign_extend64((code >> 3 & ~3) | (code >> 29 & 3), 20);
		uw_add_effect(op, UW_ACTION_SET, reg, UW_REG_ZERO,
			      code & BIT(31) ? (ip & ~0xfffUL) + value * 0x1000 : ip + value);
	} else if (IS(code, 0xff8003e0, 0xb20003e0)) {		/* orr with zero */
		uw_add_effect(op, UW_ACTION_SET, reg, UW_REG_ZERO, logical_constant(code));
	} else if (IS(code, 0xfffffc00, 0x927cec00)) {		/* and with -16 */
		uw_add_effect(op, UW_ACTION_MASK, reg, or_zero(base), -16);
	} else {
		/* Of the rest, only a logical one that sets no flags can write to SP. */
		clobber(IS(code, 0x1f800000, 0x12000000) && !IS(code, 0x60000000, 0x60000000) ?
			reg : or_zero(reg), op);
	}
}

static void decode_with_registers(u32 code, struct uw_opcode *op)
{
	u8 reg = FIRST(code);

	if (IS(code, 0xffe0ffe0, 0xaa0003e0) && reg != UW_REG_SP)	/* mov */
		uw_add_effect(op, UW_ACTION_SET, reg, or_zero(INDEX(code)), 0);
	else if (IS(code, 0xbfe0fc00, 0x8b206000))			/* add, sub; with SP */
		uw_add_effect(op, code & BIT(30) ? UW_ACTION_SUBTRACT : UW_ACTION_ADD, reg,
			      BASE(code), or_zero(INDEX(code)));
	else if (IS(code, 0x3fe00000, 0x0b200000))			/* the same, extended */
		clobber(reg, op);
	else if (!IS(code, 0x1fe00000, 0x1a400000) &&			/* ccmp */
		 !IS(code, 0xffff0000, 0xdac10000))			/* authentication */
		clobber(or_zero(reg), op);
}

static void transfer(u32 code, u8 reg, bool is_load, bool is_word, long offset,
		     struct uw_opcode *op)
{
	reg = or_zero(reg);
	if (IS_VECTOR(code) || (is_load && reg == UW_REG_ZERO))
		return;
	if (is_word)
		uw_add_effect(op, is_load ? UW_ACTION_LOAD : UW_ACTION_STORE, reg, BASE(code),
			      offset);
	else if (is_load)
		clobber(reg, op);
}

static void decode_pair(u32 code, struct uw_opcode *op)
{
	unsigned int scale = 2 + (code >> (IS_VECTOR(code) ? 30 : 31));
	long step = sign_extend64(code >> 15, 6) * (1 << scale);
	long offset = IS(code, 0x01800000, 0x00800000) ? 0 : step;
	bool is_load = code & BIT(22);

	/* The first may overwrite the base. */
	if (FIRST(code) != BASE(code))
		transfer(code, FIRST(code), is_load, scale == 3, offset, op);
	transfer(code, SECOND(code), is_load, scale == 3, offset + 8, op);
	if (FIRST(code) == BASE(code))
		transfer(code, FIRST(code), is_load, scale == 3, offset, op);
	if (code & BIT(23))
		uw_add_effect(op, UW_ACTION_SET, BASE(code), BASE(code), step);
}

static void decode_single(u32 code, struct uw_opcode *op)
{
	bool is_load = code & (BIT(22) | BIT(23)), is_word = code >> 30 == 3;
	long step = sign_extend64(code >> 12, 8);
	u8 reg = FIRST(code);

	if (IS(code, 0xc4800000, 0xc0800000))			/* prfm */
		return;

	if (code & BIT(24)) {
		transfer(code, reg, is_load, is_word, (code >> 10 & 0xfff) * 8, op);
	} else if (!(code & BIT(21))) {
		transfer(code, reg, is_load, is_word, IS(code, 0xc00, 0x400) ? 0 : step, op);
		if (code & BIT(10))
			uw_add_effect(op, UW_ACTION_SET, BASE(code), BASE(code), step);
	} else if (IS(code, 0xc4c00c00, 0xc0400800) && reg != UW_REG_SP) {
		uw_add_effect(op, UW_ACTION_LOOK_UP, reg, UW_REG_ZERO, 0);
	} else {
		transfer(code, reg, is_load || !(code & BIT(11)), false, 0, op);
	}
}

/* ld1, st1 and their like, which move the base on by a register or by what they transfer. */
static void decode_structures(u32 code, struct uw_opcode *op)
{
	static const u8 nr_vectors[16] = { 4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2 };

	if (INDEX(code) != UW_REG_SP)
		uw_add_effect(op, UW_ACTION_ADD, BASE(code), BASE(code), INDEX(code));
	else if (code & BIT(24))
		clobber(BASE(code), op);
	else
		uw_add_effect(op, UW_ACTION_SET, BASE(code), BASE(code),
			      nr_vectors[code >> 12 & 0xf] * (code & BIT(30) ? 16 : 8));
}

static void decode_memory(u32 code, struct uw_opcode *op)
{
	if (IS(code, 0x3b000000, 0x18000000)) {			/* of a literal */
		transfer(code, FIRST(code), true, false, 0, op);
		return;
	}

	op->uses_fp = BASE(code) == UW_REG_FP;
	if (IS(code, 0x38000000, 0x28000000))
		decode_pair(code, op);
	else if (IS(code, 0x38000000, 0x38000000))
		decode_single(code, op);
	else if (IS(code, 0xbe800000, 0x0c800000))
		decode_structures(code, op);
	else
		transfer(code, FIRST(code), code & BIT(22), false, 0, op);
}

void uw_arch_decode(const u8 *bytes, unsigned long ip, struct uw_opcode *op)
{
	u32 code = instruction_at(bytes);

	op->size = INSTRUCTION_SIZE;
	if (IS(code, 0x1c000000, 0x14000000))
		decode_flow(code, ip, op);
	else if (IS(code, 0x1c000000, 0x10000000))
		decode_with_constant(code, ip, op);
	else if (IS(code, 0x0e000000, 0x0a000000))
		decode_with_registers(code, op);
	else if (IS(code, 0x0a000000, 0x08000000))
		decode_memory(code, op);
	else if (IS(code, 0xffa0f800, 0x04205000))		/* addvl, addpl */
		clobber(FIRST(code), op);
	else if (IS(code, 0x1e000000, 0))
		op->flow = UW_FLOW_TRAP;
}

/* A far call has its target put together in a register, by up to three instructions. */
unsigned long uw_arch_call_target(const u8 *code, unsigned long ip)
{
	struct uw_opcode call = { .via = UW_REG_ZERO };
	unsigned long target = 0;
	unsigned int back;

	uw_arch_decode(code + 16 - INSTRUCTION_SIZE, ip - INSTRUCTION_SIZE, &call);
	if (call.flow != UW_FLOW_CALL)
		return 0;
	if (call.via == UW_REG_ZERO)
		return call.target;

	for (back = 2 * INSTRUCTION_SIZE; back <= 16; back += INSTRUCTION_SIZE) {
		struct uw_opcode op = {};
		struct uw_effect *effect = op.effects;

		uw_arch_decode(code + 16 - back, ip - back, &op);
		if (op.nr_effects != 1 || effect->action != UW_ACTION_SET ||
		    effect->reg != call.via)
			break;
		target += effect->operand;
		if (effect->base != call.via)
			return effect->base == UW_REG_ZERO ? target : 0;
	}
	return 0;
}
