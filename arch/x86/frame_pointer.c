// SPDX-License-Identifier: GPL-2.0
/* Rules for x86 code that no table covers, and a check on where they lead. */
#include <unwind_user/walk.h>

enum phase {
	NO_FRAME,	/* before "push %rbp", or at "ret" */
	FP_PUSHED,	/* before "mov %rsp, %rbp" */
	FRAME_SET_UP,
	REALIGNING,	/* 32-bit code only: the CFA is in %ecx */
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
	[REALIGNING]	= RULE(word, UW_X86_CX, 0, VALUE, UW_REG_FP, 0),	\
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
#define ENDBR_SIZE	4
#define CALL_DIRECT	0xe8
#define CALL_INDIRECT	0xff		/* with 2 in the middle field of the next byte */
#define CALL_SIZE	5
#define JUMP_SHORT	0xeb
#define JUMP_NEAR	0xe9
#define JUMP_BY_POINTER	0x25ff		/* a PLT's jmp *n(%rip) */
#define JUMP_BY_POINTER_SIZE 6
#define PC_THUNK	0xc324048b	/* mov (%esp), %reg; ret */
#define PC_THUNK_MASK	0xffffc7ff
#define CFA_TO_CX	0xe48304244c8dUL /* lea 4(%esp), %ecx; and $n, %esp */
#define ALIGN_SP	0xe483		/* and $n, %esp */
#define COPY_RA		0x55fc71ff	/* push -4(%ecx); push %ebp */
#define SP_FROM_CX	0xfc618d	/* lea -4(%ecx), %esp */
#define ESCAPE		0x0f
#define ESCAPED(byte)	(0x100 | (byte))

#define REX		0x40
#define REX_LOW		0x1		/* extends the operand field, or the opcode's */
#define REX_MIDDLE	0x4
#define REX_WIDE	0x8

/* The form of an instruction: what it writes to, and the size of its immediate. */
#define IMMEDIATE_MASK	0x0f
#define BARE		0x10		/* AX at most */
#define TO_LOW_BITS	0x20		/* the register in the opcode */
#define TO_OPERAND	0x30		/* this and the next two have a ModRM byte */
#define TO_MIDDLE	0x40
#define TO_FLAGS	0x50

/* How many instructions are searched for the end of a prologue or an epilogue. */
#define LOOK_AHEAD	12
/* How many words a walk may have searched when it stops looking for prologues. */
#define LOOK_BACK	8192
#define MAX_FUNCTION_SIZE 8192
#define CODE_PAGE	4096

static bool sets_frame_pointer(const struct uw_walk *walk, unsigned long code)
{
	if (!walk->compat) {
		if ((u8)code != REX_W)
			return false;
		code >>= 8;
	}
	return (u16)code == MOV_SP_BP || (u16)code == MOV_SP_BP_ALT;
}

/* The size of a ModRM byte with all that it calls for; @code begins with that byte. */
static unsigned int operand_size(unsigned long code)
{
	u8 mode = (u8)code >> 6, operand = code & 7;
	bool has_sib = mode != 3 && operand == 4;
	u8 base = has_sib ? code >> 8 & 7 : operand;

	if (mode == 2 || (mode == 0 && base == 5))
		return 1 + has_sib + 4;
	return 1 + has_sib + (mode == 1);
}

/* The moves and the arithmetic that compilers mix into prologues and epilogues. */
static unsigned int form_of(unsigned int opcode, u8 modrm)
{
	static const u8 arithmetic[8] = {
		TO_OPERAND, TO_OPERAND, TO_MIDDLE, TO_MIDDLE, BARE | 1, BARE | 4
	};

	switch (opcode) {
	case 0x00 ... 0x37:			/* add, or, adc, sbb, and, sub, xor */
		return arithmetic[opcode & 7];
	case 0x38 ... 0x3b:			/* cmp */
	case 0x84 ... 0x85:			/* test */
		return TO_FLAGS;
	case 0xf6 ... 0xf7:			/* test, if the middle field says so */
		return modrm >> 3 & 7 ? 0 : TO_FLAGS | (opcode & 1 ? 4 : 1);
	case 0x3c:				/* cmp */
	case 0xa8:				/* test */
	case 0x70 ... 0x7f:			/* jcc: the stack is the same on either path */
		return BARE | 1;
	case 0x3d:				/* cmp */
	case 0xa9:				/* test */
	case ESCAPED(0x80) ... ESCAPED(0x8f):	/* jcc */
		return BARE | 4;
	case 0x88 ... 0x89:			/* mov */
	case 0xd1:				/* shifts */
		return TO_OPERAND;
	case 0x80:				/* arithmetic */
	case 0x83:
	case 0xc1:				/* shifts */
		return TO_OPERAND | 1;
	case 0x81:				/* arithmetic */
	case 0xc7:				/* mov */
		return TO_OPERAND | 4;
	case 0x8a ... 0x8b:			/* mov */
	case 0x8d:				/* lea */
	case ESCAPED(0x40) ... ESCAPED(0x4f):	/* cmov */
	case ESCAPED(0xaf):			/* imul */
	case ESCAPED(0xb6) ... ESCAPED(0xb7):	/* movz */
		return TO_MIDDLE;
	case 0x40 ... 0x4f:			/* inc and dec, in 32-bit code */
		return TO_LOW_BITS;
	case 0xb8 ... 0xbf:			/* mov */
		return TO_LOW_BITS | 4;
	default:
		return 0;
	}
}

static bool is_sp_or_fp(unsigned long field, bool extended)
{
	return !extended && (field & 6) == 4;
}

/* The size of the instruction in @code, or 0 unless it is known to leave SP and FP alone. */
static unsigned int harmless_size(const struct uw_walk *walk, unsigned long code)
{
	u8 rex = !walk->compat && (code & 0xf0) == REX ? code : 0;
	unsigned int size = !!rex, opcode = (u8)(code >> 8 * size++), form, immediate;

	if (opcode == ESCAPE)
		opcode = ESCAPED((u8)(code >> 8 * size++));
	code >>= 8 * size;
	form = form_of(opcode, code);
	immediate = form & IMMEDIATE_MASK;

	switch (form & ~IMMEDIATE_MASK) {
	case BARE:
		return size + immediate;
	case TO_LOW_BITS:
		if (is_sp_or_fp(opcode, rex & REX_LOW) || (rex && !immediate))
			return 0;
		return size + (rex & REX_WIDE ? 2 * immediate : immediate);
	case TO_OPERAND:
		if ((u8)code >> 6 == 3 && is_sp_or_fp(code, rex & REX_LOW))
			return 0;
		break;
	case TO_MIDDLE:
		if (is_sp_or_fp(code >> 3, rex & REX_MIDDLE))
			return 0;
		break;
	case TO_FLAGS:
		break;
	default:
		return 0;
	}
	return size + operand_size(code) + immediate;
}

/* 32-bit code learns its own address by such a call, which may come before its prologue. */
static bool calls_pc_thunk(struct uw_walk *walk, unsigned long ip)
{
	unsigned long code;

	return walk->compat && uw_read_code(walk, ip, &code) && (u8)code == CALL_DIRECT &&
	       uw_read_code(walk, ip + CALL_SIZE + (s32)(code >> 8), &code) &&
	       (code & PC_THUNK_MASK) == PC_THUNK;
}

/* GCC keeps the CFA in %ecx while a function realigns its stack, as any main() does. */
static bool has_cfa_in_cx(unsigned long code)
{
	if ((code & 0xffffff) == SP_FROM_CX)
		return true;
	return (u32)((u16)code == ALIGN_SP ? code >> 24 : code) == COPY_RA;
}

/* Return: where the code goes on from @ip with SP and FP as they are, or 0. */
static unsigned long pass_over(struct uw_walk *walk, unsigned long ip, unsigned long code)
{
	unsigned int size;

	if ((u8)code == JUMP_SHORT)
		return ip + 2 + (s8)(code >> 8);
	if ((u8)code == JUMP_NEAR)
		return ip + 5 + (s32)(code >> 8);

	size = calls_pc_thunk(walk, ip) ? CALL_SIZE : harmless_size(walk, code);
	return size ? ip + size : 0;
}

/*
 * In a prologue, an epilogue or a function without a frame, the frame pointer is the caller's, so
 * following it would skip the caller. The next use of SP or FP reveals these cases.
 */
static enum phase phase_of(struct uw_walk *walk)
{
	unsigned long code, ip = walk->frame.ip;
	bool will_push = false;
	unsigned int i;

	if (!walk->frame.exact && !calls_pc_thunk(walk, ip - CALL_SIZE))
		return FRAME_SET_UP;

	for (i = 0; i < LOOK_AHEAD && ip && uw_read_code(walk, ip, &code); i++) {
		u8 first = code;

		if (sets_frame_pointer(walk, code))
			return will_push ? NO_FRAME : FP_PUSHED;
		if (first == RET || first == RET_IMMEDIATE)
			return will_push ? FRAME_SET_UP : NO_FRAME;
		if ((code >> 8 & ENDBR_TAIL_MASK) == ENDBR_TAIL && (u8)(code >> 32) == PUSH_BP)
			return will_push ? FRAME_SET_UP : NO_FRAME;
		if (walk->compat && !will_push && (code & 0xffffffffffff) == CFA_TO_CX)
			return NO_FRAME;
		if (walk->compat && !will_push && has_cfa_in_cx(code))
			return REALIGNING;

		if (!will_push && (first == PUSH_BP || (first == INT3 && !i))) {
			will_push = true;
			ip++;
		} else {
			ip = pass_over(walk, ip, code);
		}
	}
	return FRAME_SET_UP;
}

const struct uw_rule *uw_arch_frame_pointer_rule(struct uw_walk *walk)
{
	return &(walk->compat ? compat_rules : native_rules)[phase_of(walk)];
}

/* The size of "call *operand" from its opcode on, or 0 if @code is not that. */
static unsigned int indirect_call_size(unsigned long code)
{
	if ((u8)code != CALL_INDIRECT || (code >> 11 & 7) != 2)
		return 0;
	return 1 + operand_size(code >> 8);
}

static bool ends_in_direct_call(unsigned long code)
{
	return (u8)(code >> 8 * (sizeof(code) - CALL_SIZE)) == CALL_DIRECT;
}

bool uw_arch_ends_in_call(unsigned long code, unsigned long ip)
{
	unsigned int size;

	if (ends_in_direct_call(code))
		return true;

	for (size = 2; size < sizeof(code); size++) {
		if (indirect_call_size(code >> 8 * (sizeof(code) - size)) == size)
			return true;
	}
	return false;
}

/* Return: @address, or what follows it if that is an endbr. @code gets the bytes there. */
static unsigned long read_entry(struct uw_walk *walk, unsigned long address, unsigned long *code)
{
	if (!uw_read_code(walk, address, code))
		return 0;
	if ((*code >> 8 & ENDBR_TAIL_MASK) != ENDBR_TAIL)
		return address;
	return uw_read_code(walk, address + ENDBR_SIZE, code) ? address + ENDBR_SIZE : 0;
}

unsigned long uw_arch_callee(struct uw_walk *walk, unsigned long ip)
{
	unsigned long code, target, stub;

	if (!uw_read_code(walk, ip - sizeof(code), &code) || !ends_in_direct_call(code))
		return 0;

	target = ip + (s32)(code >> 32);
	if (!uw_may_be_code(walk, target))
		return 0;

	stub = read_entry(walk, target, &code);
	if (!stub || walk->compat || (u16)code != JUMP_BY_POINTER)
		return target;
	return uw_read_code(walk, stub + JUMP_BY_POINTER_SIZE + (s32)(code >> 16), &target) &&
	       uw_may_be_code(walk, target) ? target : 0;
}

enum uw_owner uw_arch_owner_by_entry(struct uw_walk *walk, unsigned long address)
{
	unsigned long code;

	address = read_entry(walk, address, &code);
	if (!address)
		return UW_OWNER_UNKNOWN;
	if ((u8)code != PUSH_BP)
		return UW_OWNER_CALLER;
	if (!uw_read_code(walk, ++address, &code))
		return UW_OWNER_UNKNOWN;

	/* A compiler may put one instruction between the two. */
	if (!sets_frame_pointer(walk, code) &&
	    !uw_read_code(walk, address + harmless_size(walk, code), &code))
		return UW_OWNER_UNKNOWN;
	return sets_frame_pointer(walk, code) ? UW_OWNER_CURRENT : UW_OWNER_CALLER;
}

enum uw_owner uw_arch_owner_by_prologue(struct uw_walk *walk)
{
	return UW_OWNER_UNKNOWN;
}

/* Code cannot be decoded backwards, so this looks for the bytes of a prologue at any offset. */
bool uw_arch_follows_prologue(struct uw_walk *walk)
{
	const unsigned int step = sizeof(long) - sizeof(u32) + 1;
	unsigned long code, address = walk->frame.ip & -sizeof(code);
	unsigned int i;

	while (walk->frame.ip - address < MAX_FUNCTION_SIZE && walk->nr_searched++ < LOOK_BACK) {
		if (!uw_read_code(walk, address, &code))
			break;
		for (i = 0; i < step; i++, code >>= 8) {
			if ((u8)code == PUSH_BP && sets_frame_pointer(walk, code >> 8))
				return true;
		}
		/* The page before may be another mapping. */
		if (!(address % CODE_PAGE) && !uw_may_be_code(walk, address - 1))
			break;
		address -= min_t(unsigned long, step, address % CODE_PAGE ?: step);
	}
	return false;
}

const struct uw_rule *uw_arch_leaf_rule(const struct uw_walk *walk)
{
	return &(walk->compat ? compat_rules : native_rules)[NO_FRAME];
}
