// SPDX-License-Identifier: GPL-2.0
/*
 * Decodes s390x instructions for inference. Branches, and what compilers do to r11, r14 and r15,
 * are decoded in full. Any other instruction is assumed to clobber its first operand, unless it
 * is of a kind that cannot. A false clobber only loses a rule.
 */
#include "arch.h"

enum { R11 = 11, R14 = 14, R15 };

/* In DWARF's numbering, the even ones of each eight come first. */
#define FPR(n)		(16 + ((n) & 8) + ((n) & 6) / 2 + ((n) & 1) * 4)

#define WORD		8
#define ALWAYS		15
/* Where the calling convention has a function save r15, from the caller's SP. */
#define SAVED_SP	120

/* An instruction is held in the high bytes of a number, so bits count as in the manual. */
#define FIELD(bits, first, width)	((bits) << (first) >> (64 - (width)))
#define SIGNED(bits, first, width)	((s64)((bits) << (first)) >> (64 - (width)))
#define R1(bits)			FIELD(bits, 8, 4)
#define R2(bits)			FIELD(bits, 12, 4)
#define BASE(bits)			FIELD(bits, 16, 4)
#define LONG_OFFSET(bits)		(SIGNED(bits, 32, 8) * 4096 + (s64)FIELD(bits, 20, 12))

/* Whether the code has these bytes at @offset. */
#define HAS(code, size, offset, bytes) \
	((offset) + sizeof(bytes) - 1 <= (size) && \
	 !memcmp((code) + (offset), bytes, sizeof(bytes) - 1))

/* Return: the first byte, and after it the rest of the opcode if there is more. */
static u16 opcode_of(u64 bits)
{
	u8 first = FIELD(bits, 0, 8);

	switch (first) {
	case 0xa5:
	case 0xa7:
	case 0xc0 ... 0xcc:
		return first << 8 | R2(bits);
	case 0xb2:
	case 0xb3:
	case 0xb9:
		return FIELD(bits, 0, 16);
	case 0xe3:
	case 0xe7:
	case 0xeb:
	case 0xec:
		return first << 8 | FIELD(bits, 40, 8);
	default:
		return first;
	}
}

static void clobber(struct instruction *out, u8 reg)
{
	out->clobbered |= BIT_ULL(reg);
}

/* Return: the base of an operand that is one register plus a constant, or %NO_REGISTER. */
static u8 only_base(u64 bits)
{
	return !R2(bits) != !BASE(bits) ? R2(bits) | BASE(bits) : NO_REGISTER;
}

static void set(struct instruction *out, u8 reg, u8 base, s64 offset)
{
	if (base == NO_REGISTER)
		clobber(out, reg);
	else
		add_effect(out, EFFECT_SET, reg, base, offset, 0);
}

/* Return: where an stmg or an lmg has @reg, from its operand; or -1 if it leaves it out. */
static int place_among(u64 bits, u8 reg)
{
	u8 index = (reg - R1(bits)) % 16;

	return index <= (R2(bits) - R1(bits)) % 16 ? index * WORD : -1;
}

static void describe_multiple(u64 bits, bool load, struct instruction *out)
{
	static const u8 followed[] = { R14, R11 };
	s32 offset = LONG_OFFSET(bits);
	u8 base = BASE(bits) ?: NO_REGISTER;

	if (load && base == NO_REGISTER) {
		out->control = CONTROL_FOREIGN;
		return;
	}

	/*
	 * Saving r15 here is a prologue. Found after a call, it shows that the call never
	 * returns.
	 */
	out->needs_empty_frame = !load && base == R15 && place_among(bits, R15) >= 0 &&
				 offset + place_among(bits, R15) == SAVED_SP;

	/* The slot that SP is loaded from is at a fixed offset from the restored SP. */
	if (load && place_among(bits, R15) >= 0) {
		set(out, R15, base, offset + place_among(bits, R15) - SAVED_SP);
		base = R15;
		offset = SAVED_SP - place_among(bits, R15);
	}

	for (u8 reg = 0; load && reg < R14; reg++) {
		if (reg != R11 && place_among(bits, reg) >= 0)
			clobber(out, reg);
	}
	for (size_t i = 0; i < ARRAY_SIZE(followed) && base != NO_REGISTER; i++) {
		if (place_among(bits, followed[i]) >= 0)
			add_effect(out, load ? EFFECT_LOAD : EFFECT_STORE, followed[i], base,
				   offset + place_among(bits, followed[i]), WORD);
	}
}

static void branch(struct instruction *out, u8 condition, u64 target)
{
	if (condition) {
		out->control = condition == ALWAYS ? CONTROL_JUMP : CONTROL_BRANCH;
		out->target = target;
	} else {
		out->padding = out->size;
	}
}

static void call(struct instruction *out, u8 link, u64 target)
{
	clobber(out, link);
	out->target = target;
	/* A link register other than r14 means a jump over a constant pool, or a tracer's hook. */
	if (link == R14)
		out->control = CONTROL_CALL;
	else
		out->control = link && target ? CONTROL_JUMP : CONTROL_FOREIGN;
}

/* Return: whether the instruction is a branch, a call or a system call. */
static bool describe_branch(u64 bits, u64 address, struct instruction *out)
{
	u64 near = address + 2 * SIGNED(bits, 16, 16), far = address + 2 * SIGNED(bits, 16, 32);

	switch (opcode_of(bits)) {
	case 0x07:		/* bcr */
		if (R1(bits) == ALWAYS && R2(bits))
			out->control = R2(bits) == R14 ? CONTROL_RETURN : CONTROL_COMPUTED_JUMP;
		out->may_return = R1(bits) && R2(bits) == R14;
		out->needs_empty_frame = out->may_return;
		out->padding = R1(bits) ? 0 : out->size;
		return true;
	case 0x47:		/* bc */
		if (R1(bits) == ALWAYS)
			out->control = CONTROL_COMPUTED_JUMP;
		out->padding = R1(bits) ? 0 : out->size;
		return true;
	case 0x0a:		/* svc */
		out->control = CONTROL_SYSCALL;
		return true;
	case 0x0d:		/* basr, which with r0 only gives an address */
		if (R2(bits))
			call(out, R1(bits), 0);
		return R2(bits);
	case 0x4d:		/* bas */
		call(out, R1(bits), 0);
		return true;
	case 0xa704:		/* brc */
		branch(out, R1(bits), near);
		return true;
	case 0xc004:		/* brcl */
		branch(out, R1(bits), far);
		return true;
	case 0xa705:		/* bras */
		call(out, R1(bits), near);
		return true;
	case 0xc005:		/* brasl */
		call(out, R1(bits), far);
		return true;
	case 0x84 ... 0x85:	/* brxh, brxle */
	case 0xa706 ... 0xa707:	/* brct, brctg */
	case 0xec44 ... 0xec45:	/* brxhg, brxlg */
		clobber(out, R1(bits));
		fallthrough;
	case 0xec64 ... 0xec65:	/* compare and branch */
	case 0xec76 ... 0xec77:
	case 0xec7c ... 0xec7f:
		branch(out, 1, near);
		return true;
	default:
		return false;
	}
}

/* Return: the general register that an instruction may write to, or %NO_REGISTER. */
static u8 destination(u64 bits)
{
	switch (opcode_of(bits)) {
	case 0x15: case 0x19: case 0x49: case 0x55: case 0x59: case 0xbd:	/* compare */
	case 0xa700 ... 0xa703: case 0xa70e ... 0xa70f: case 0xc20c ... 0xc20f:
	case 0xc600 ... 0xc60f: case 0xb920 ... 0xb921: case 0xb930 ... 0xb931:
	case 0xe320 ... 0xe321: case 0xe330 ... 0xe331: case 0xe355: case 0xe359:
	case 0x40: case 0x42: case 0x44: case 0x50: case 0x90: case 0xbe:	/* store, ex */
	case 0xc407: case 0xc40b: case 0xc40f: case 0xe32f: case 0xe336: case 0xe33e ... 0xe33f:
	case 0xe350: case 0xe370: case 0xe372: case 0xeb90: case 0xebe3: case 0xebf3:
	case 0x91 ... 0x97: case 0xd0 ... 0xdf: case 0xe5: case 0xe8 ... 0xea:	/* storage */
	case 0xeb51 ... 0xeb57: case 0xeb6a: case 0xeb6e: case 0xeb7a: case 0xeb7e:
	case 0xf0 ... 0xfd:
	case 0x20 ... 0x3f: case 0x60 ... 0x70: case 0x78 ... 0x7f: case 0xed:	/* floats */
	case 0xb300 ... 0xb39b: case 0xb3a0 ... 0xb3a6: case 0xb3c1:
	case 0xe6: case 0xe700 ... 0xe720: case 0xe722 ... 0xe726: case 0xe728 ... 0xe7ff:
	case 0xb299: case 0xb29c ... 0xb29d:
		return NO_REGISTER;
	case 0xb200 ... 0xb298: case 0xb29a ... 0xb29b: case 0xb29e ... 0xb2ff:
	case 0xb39c ... 0xb39f: case 0xb3a7 ... 0xb3c0: case 0xb3c2 ... 0xb3ff:
	case 0xb900 ... 0xb91f: case 0xb922 ... 0xb92f: case 0xb932 ... 0xb9ff:
		return FIELD(bits, 24, 4);
	default:
		return R1(bits);
	}
}

static void describe_other(u64 bits, u64 address, struct instruction *out)
{
	u8 base = only_base(bits);

	switch (opcode_of(bits)) {
	case 0x41:		/* la */
		set(out, R1(bits), base, FIELD(bits, 20, 12));
		break;
	case 0xe371:		/* lay */
		set(out, R1(bits), base, LONG_OFFSET(bits));
		break;
	case 0xa70b:		/* aghi */
		set(out, R1(bits), R1(bits), SIGNED(bits, 16, 16));
		break;
	case 0xc208:		/* agfi */
		set(out, R1(bits), R1(bits), SIGNED(bits, 16, 32));
		break;
	case 0xb904:		/* lgr */
		set(out, FIELD(bits, 24, 4), FIELD(bits, 28, 4), 0);
		break;
	case 0xb3c1:		/* ldgr */
		add_effect(out, FIELD(bits, 28, 4) == R15 ? EFFECT_SET : EFFECT_TO_FPR,
			   FPR(FIELD(bits, 24, 4)), FIELD(bits, 28, 4), 0, 0);
		break;
	case 0xb3cd:		/* lgdr */
		add_effect(out, FIELD(bits, 24, 4) == R15 ? EFFECT_SET : EFFECT_FROM_FPR,
			   FIELD(bits, 24, 4), FPR(FIELD(bits, 28, 4)), 0, 0);
		break;
	case 0xe304:		/* lg */
		if (base == NO_REGISTER)
			clobber(out, R1(bits));
		else
			add_effect(out, EFFECT_LOAD, R1(bits), base, LONG_OFFSET(bits), WORD);
		break;
	case 0xe324:		/* stg */
		if (base != NO_REGISTER)
			add_effect(out, EFFECT_STORE, R1(bits), base, LONG_OFFSET(bits), WORD);
		break;
	case 0xeb04:		/* lmg */
	case 0xeb24:		/* stmg */
		describe_multiple(bits, opcode_of(bits) == 0xeb04, out);
		break;
	case 0x98:		/* lm */
	case 0xeb98:		/* lmy */
		for (u8 reg = 0; reg <= R15; reg++)
			out->clobbered |= (u64)(place_among(bits, reg) >= 0) << reg;
		break;
	case 0xc000:		/* larl */
		out->target = address + 2 * SIGNED(bits, 16, 32);
		fallthrough;
	default:
		if (destination(bits) != NO_REGISTER)
			clobber(out, destination(bits));
	}
}

/*
 * Treats each part of a PLT entry as one tail call. The last jump alone would look like a switch,
 * and the index that follows the lazy half is data.
 */
static bool describe_plt(const u8 *code, size_t size, struct instruction *out)
{
	/* larl %r1,slot; lg %r1,0(%r1); br %r1. Or mvc 48(8,%r15),8(%r1); lg %r1,16(%r1); br */
	if ((HAS(code, size, 0, "\xc0\x10") &&
	     HAS(code, size, 6, "\xe3\x10\x10\0\0\x04\x07\xf1")) ||
	    HAS(code, size, 0, "\xd2\x07\xf0\x30\x10\x08\xe3\x10\x10\x10\0\x04\x07\xf1")) {
		*out = (struct instruction){ .size = 14, .control = CONTROL_TAIL_CALL };
		return true;
	}

	/* basr %r1,%r0; lgf %r1,12(%r1); jg head; .long index */
	if (size >= 18 && HAS(code, size, 0, "\x0d\x10\xe3\x10\x10\x0c\0\x14\xc0\xf4")) {
		*out = (struct instruction){ .size = 18, .control = CONTROL_TAIL_CALL };
		return true;
	}
	return false;
}

bool decode_s390x(const u8 *code, size_t size, u64 address, struct instruction *out)
{
	size_t length = size ? 2 + (code[0] / 64 + 1) / 2 * 2 : 2;
	u64 bits = 0;

	if (size < length || address % 2)
		return false;
	if (describe_plt(code, size, out))
		return true;

	memcpy(&bits, code, length);
	bits = be64toh(bits);
	*out = (struct instruction){ .size = length };
	if (!code[0]) {
		/* No opcode begins so. Zeros lie between sections; the rest are breakpoints. */
		out->control = CONTROL_TRAP;
		out->padding = code[1] ? 0 : length;
	} else if (!describe_branch(bits, address, out)) {
		describe_other(bits, address, out);
	}
	return true;
}
