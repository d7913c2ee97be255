// SPDX-License-Identifier: GPL-2.0
/*
 * Decodes arm64 instructions for inference. Branches and whatever can change SP are decoded in
 * full; for the rest, only the general register that is written. Signing the return address does
 * not count as a change to x30.
 */
#include "arch.h"
#include "decode_arm64.h"

#define WORD		8
#define NOP		0xd503201f
#define RET		0xd65f03c0
#define BR_X16		0xd61f0200
#define AUTIA1716	0xd503219f
/* The first instruction of a lazy PLT: stp x16, x30, [sp, #-16]! */
#define PLT_HEAD	0xa9bf7bf0

#define BITS(word, high, low)	((word) >> (low) & (BIT((high) - (low) + 1) - 1))
#define SIGNED(word, high, low)	sign_extend64(BITS(word, high, low), (high) - (low))
#define RT(word)		BITS(word, 4, 0)
#define RN(word)		BITS(word, 9, 5)
#define RT2(word)		BITS(word, 14, 10)
#define RM(word)		BITS(word, 20, 16)

/* In most operands, number 31 is the zero register. */
static u8 unless_zero(u8 reg)
{
	return reg == SP ? NO_REGISTER : reg;
}

static void clobber(struct instruction *out, u8 reg)
{
	if (reg != NO_REGISTER)
		out->clobbered |= BIT_ULL(reg);
}

static void describe_immediate(u32 word, u64 address, struct instruction *out)
{
	bool sets_flags = word & BIT(29);
	s32 amount = BITS(word, 21, 10) << (word & BIT(22) ? 12 : 0);

	if (IS(word, 0xbf800000, 0x91000000)) {		/* add, sub */
		add_effect(out, EFFECT_SET, RT(word), RN(word),
			   word & BIT(30) ? -amount : amount, 0);
	} else if (IS(word, 0x1f000000, 0x11000000)) {	/* their other forms */
		clobber(out, sets_flags ? unless_zero(RT(word)) : RT(word));
	} else if (IS(word, 0x1f800000, 0x12000000)) {	/* and, orr, eor, ands */
		clobber(out, BITS(word, 30, 29) == 3 ? unless_zero(RT(word)) : RT(word));
	} else {
		if (IS(word, 0x9f000000, 0x10000000))	/* adr */
			out->target = address + SIGNED(word, 23, 5) * 4 + BITS(word, 30, 29);
		clobber(out, unless_zero(RT(word)));
	}
}

static void describe_registers(u32 word, struct instruction *out)
{
	if (IS(word, 0xffe0ffe0, 0xaa0003e0) && RM(word) != SP && RT(word) != SP)	/* mov */
		add_effect(out, EFFECT_SET, RT(word), RM(word), 0, 0);
	else if (IS(word, 0x3fe00000, 0x0b200000) || IS(word, 0xffe0fc00, 0x9ac01000))
		clobber(out, RT(word));			/* add and sub with extension; irg */
	else if (!IS(word, 0x3fe00000, 0x3a400000))	/* not ccmp */
		clobber(out, unless_zero(RT(word)));
}

/* musl's clone(): svc; cbz x0, 1f; ret; 1: ldp x1, x0, [sp], #16; blr x1; mov x8, #93; svc */
static void describe_syscall(const u8 *code, size_t size, u64 address, struct instruction *out)
{
	size_t at = 3;

	out->control = CONTROL_SYSCALL;
	if (word_at(code, size, 1) != 0xb4000040 || word_at(code, size, 2) != RET)
		return;

	/* Later versions clear x29 first. */
	at += RT(word_at(code, size, at)) == FP;
	if (word_at(code, size, at) != 0xa8c103e1 || word_at(code, size, at + 3) != SVC)
		return;

	out->control = CONTROL_CLONE;
	out->target = address + 2 * INSTRUCTION_SIZE;
	out->shared_size = INSTRUCTION_SIZE;
	out->child_start = 2 * INSTRUCTION_SIZE;
	out->child_size = (at + 1) * INSTRUCTION_SIZE;
}

static void describe_computed(u32 word, struct instruction *out)
{
	switch (BITS(word, 23, 21)) {
	case 0:
		out->control = CONTROL_COMPUTED_JUMP;
		out->via = RN(word) + 1;
		break;
	case 1:
		out->control = CONTROL_CALL;
		clobber(out, LR);
		break;
	case 2:
		/* The forms that authenticate have 31 there, and mean x30. */
		out->control = RN(word) >= LR ? CONTROL_RETURN : CONTROL_FOREIGN;
		out->via = RN(word) + 1;
		break;
	default:
		out->control = CONTROL_FOREIGN;
	}
}

static void describe_branch(u32 word, u64 address, struct instruction *out)
{
	if (IS(word, 0x7c000000, 0x14000000)) {		/* b, bl */
		out->control = word & BIT(31) ? CONTROL_CALL : CONTROL_JUMP;
		out->target = address + SIGNED(word, 25, 0) * INSTRUCTION_SIZE;
		clobber(out, word & BIT(31) ? LR : NO_REGISTER);
	} else if (IS(word, 0xff000000, 0x54000000) || IS(word, 0x7e000000, 0x34000000)) {
		out->control = CONTROL_BRANCH;		/* b.cond, cbz */
		out->target = address + SIGNED(word, 23, 5) * INSTRUCTION_SIZE;
	} else if (IS(word, 0x7e000000, 0x36000000)) {	/* tbz */
		out->control = CONTROL_BRANCH;
		out->target = address + SIGNED(word, 18, 5) * INSTRUCTION_SIZE;
	} else if (IS(word, 0xfe1f0000, 0xd61f0000)) {
		describe_computed(word, out);
	} else if (IS(word, 0xff000000, 0xd4000000)) {	/* brk and its kin */
		out->control = CONTROL_TRAP;
	} else if (IS(word, 0xffe00000, 0xd5200000)) {	/* mrs */
		clobber(out, unless_zero(RT(word)));
	} else if (!IS(word, 0xffe00000, 0xd5000000)) {
		out->control = CONTROL_FOREIGN;
	}
	out->padding = word == NOP ? INSTRUCTION_SIZE : 0;
}

/* A transfer of @size bytes, to or from a general register unless that is %NO_REGISTER. */
static void transfer(struct instruction *out, bool load, u8 reg, u8 base, s32 offset, u16 size)
{
	if (!load)
		add_effect(out, EFFECT_STORE, size == WORD ? reg : NO_REGISTER, base, offset, size);
	else if (size == WORD && reg != NO_REGISTER)
		add_effect(out, EFFECT_LOAD, reg, base, offset, size);
	else
		clobber(out, reg);
}

static void describe_pair(u32 word, struct instruction *out)
{
	bool vector = word & BIT(26), load = word & BIT(22), writes_back = word & BIT(23);
	bool tagged = !vector && !load && BITS(word, 31, 30) == 1;
	u16 size = 4 << (vector ? BITS(word, 31, 30) : BITS(word, 31, 31) | tagged);
	s32 offset = SIGNED(word, 21, 15) * size * (1 + tagged);
	s32 first = writes_back && !(word & BIT(24)) ? 0 : offset;
	u8 regs[] = { unless_zero(RT(word)), unless_zero(RT2(word)) };

	/* The base register may be a destination too, so its load has to come last. */
	for (int i = 0, n = regs[0] == RN(word); i < 2; i++, n = !n)
		transfer(out, load, vector ? NO_REGISTER : regs[n], RN(word),
			 first + n * size, size);
	if (writes_back)
		add_effect(out, EFFECT_SET, RN(word), RN(word), offset, 0);
}

static void describe_single(u32 word, struct instruction *out)
{
	bool vector = word & BIT(26), load = BITS(word, vector ? 22 : 23, 22);
	u16 size = vector && word & BIT(23) ? 16 : 1 << BITS(word, 31, 30);
	bool prefetch = size == WORD && word & BIT(23);
	u8 reg = vector || prefetch ? NO_REGISTER : unless_zero(RT(word));
	s32 offset = SIGNED(word, 20, 12);

	if (word & BIT(24)) {
		transfer(out, load, reg, RN(word), BITS(word, 21, 10) * size, size);
	} else if (!(word & BIT(21))) {
		transfer(out, load, reg, RN(word), BITS(word, 11, 10) == 1 ? 0 : offset, size);
		if (word & BIT(10))
			add_effect(out, EFFECT_SET, RN(word), RN(word), offset, 0);
	} else if (BITS(word, 11, 10) != 2) {		/* atomic or authenticated */
		clobber(out, unless_zero(RT(word)));
		clobber(out, BITS(word, 11, 10) == 3 ? RN(word) : NO_REGISTER);
	} else if (load) {				/* with an index */
		clobber(out, reg);
	}
}

static void describe_memory(u32 word, struct instruction *out)
{
	if (IS(word, 0x3a000000, 0x28000000))
		describe_pair(word, out);
	else if (IS(word, 0x3a000000, 0x38000000))
		describe_single(word, out);
	else if (IS(word, 0xbe800000, 0x0c800000) || IS(word, 0xff200400, 0xd9200400))
		clobber(out, RN(word));			/* vectors and tags, with write-back */
	else if (!(word & BIT(26)))
		clobber(out, unless_zero(RT(word)));
}

/*
 * Matches a PLT stub or a linker's veneer: adrp x16; [ldr x17, [x16, n];] add x16, x16, n; br x16
 * or x17. The sequence is treated as one tail call, because the br alone would look like a
 * switch.
 * Return: the number of instructions, or 0.
 */
static size_t match_stub(const u8 *code, size_t size)
{
	size_t at = 1;

	if (!IS(word_at(code, size, 0), 0x1f00001f, 0x10000010))
		return 0;
	at += IS(word_at(code, size, at), 0xffc003ff, 0xf9400211);
	if (!IS(word_at(code, size, at++), 0xffc003ff, 0x91000210))
		return 0;
	at += word_at(code, size, at) == AUTIA1716;
	return IS(word_at(code, size, at), 0xffffffdf, BR_X16) ? at + 1 : 0;
}

/* As match_stub(), for the trampoline of a closure in libffi: ldr x16, n; adr x17, n; br x16 */
static size_t match_closure(const u8 *code, size_t size)
{
	return IS(word_at(code, size, 0), 0xff00001f, 0x58000010) &&
	       IS(word_at(code, size, 1), 0x9f00001f, 0x10000011) &&
	       word_at(code, size, 2) == BR_X16 ? 3 : 0;
}

bool decode_arm64(const u8 *code, size_t size, u64 address, struct instruction *out)
{
	size_t stub = match_stub(code, size) ?: match_closure(code, size);
	u32 word = word_at(code, size, 0);

	if (size < INSTRUCTION_SIZE || address % INSTRUCTION_SIZE)
		return false;

	*out = (struct instruction){ .size = INSTRUCTION_SIZE };
	if (stub) {
		out->size = stub * INSTRUCTION_SIZE;
		out->control = CONTROL_TAIL_CALL;
	} else if (word <= UINT16_MAX) {		/* udf, and the zeros between sections */
		out->control = CONTROL_TRAP;
		out->padding = word ? 0 : INSTRUCTION_SIZE;
	} else if (word == SVC) {
		describe_syscall(code, size, address, out);
	} else if (IS(word, 0x1c000000, 0x10000000)) {
		describe_immediate(word, address, out);
	} else if (IS(word, 0x1c000000, 0x14000000)) {
		describe_branch(word, address, out);
	} else if (IS(word, 0x0a000000, 0x08000000)) {
		describe_memory(word, out);
		out->known_depth = word == PLT_HEAD ? ENTRY_DEPTH : 0;
	} else if (IS(word, 0x0e000000, 0x0a000000)) {
		describe_registers(word, out);
	} else if (IS(word, 0xffa0f000, 0x04205000)) {	/* addvl and its kin */
		clobber(out, RT(word));
	} else {
		/* What is left is for vectors, or is no instruction. */
		return IS(word, 0x0e000000, 0x0e000000) || IS(word, 0x1e000000, 0x04000000) ||
		       IS(word, 0x9e000000, 0x80000000);
	}
	return true;
}
