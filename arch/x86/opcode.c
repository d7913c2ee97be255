// SPDX-License-Identifier: GPL-2.0
/* Decodes the x86-64 code of a JIT: the size of any instruction, and what the simple ones do. */
#include <unwind_user/opcode.h>

#define REX_B		0x1
#define REX_X		0x2
#define REX_R		0x4
#define REX_W		0x8
#define MAX_SIZE	15

/* An opcode's map is in its second byte. */
#define MAP(number, byte)	((number) << 8 | (byte))
#define VECTOR			0x800

/* The form of an instruction: the size of its immediate, and the register that it writes to. */
#define IMMEDIATE	0x0f
#define MODRM		0x10
#define TO_OPERAND	(0x20 | MODRM)
#define TO_MIDDLE	(0x40 | MODRM)
#define TO_LOW_BITS	0x80
#define TO_AX_DX	0x100
#define INVALID		0x200

#define CALL_PRESERVES	(BIT(UW_X86_BX) | BIT(UW_X86_BP) | BIT(UW_X86_SP) | BIT(UW_X86_R12) | \
			 BIT(UW_X86_R13) | BIT(UW_X86_R14) | BIT(UW_X86_R15))

struct parts {
	const u8 *code;
	unsigned int size;
	unsigned int opcode;
	u8 rex;
	bool is_short;		/* it has operands of 16 bits */
	u8 middle;		/* of the ModRM byte: a register, or a part of the opcode */
	u8 base;		/* the operand's register, or that which it is addressed by */
	bool in_memory;
	bool is_indexed;
	bool is_relative;	/* to the IP */
	long displacement;
	long immediate;
};

static u8 dwarf_number(unsigned int field, bool extended)
{
	static const u8 numbers[] = {
		UW_X86_AX, UW_X86_CX, UW_X86_DX, UW_X86_BX,
		UW_X86_SP, UW_X86_BP, UW_X86_SI, UW_X86_DI,
	};

	return extended ? UW_X86_R8 + (field & 7) : numbers[field & 7];
}

static u8 take_byte(struct parts *parts)
{
	return parts->code[parts->size++ % UW_OPCODE_SIZE];
}

static long take_number(struct parts *parts, unsigned int size)
{
	unsigned long number = 0;
	unsigned int i;

	for (i = 0; i < size; i++)
		number |= (unsigned long)take_byte(parts) << 8 * i;
	return size ? sign_extend64(number, 8 * size - 1) : 0;
}

static bool is_prefix(u8 byte)
{
	return (byte & 0xe7) == 0x26 || (byte & 0xfc) == 0x64 || byte == 0xf0 ||
	       (byte & 0xfe) == 0xf2;
}

static void take_opcode(struct parts *parts)
{
	u8 byte = take_byte(parts), map = 0, next;

	for (; is_prefix(byte) && parts->size < MAX_SIZE; byte = take_byte(parts))
		parts->is_short |= byte == 0x66;
	if ((byte & 0xf0) == 0x40) {
		parts->rex = byte;
		byte = take_byte(parts);
	}

	switch (byte) {
	case 0x0f:
		byte = take_byte(parts);
		map = byte == 0x38 ? 2 : byte == 0x3a ? 3 : 1;
		parts->opcode = MAP(map, map == 1 ? byte : take_byte(parts));
		break;
	case 0xc5:				/* VEX */
		parts->size++;
		parts->opcode = VECTOR | MAP(1, take_byte(parts));
		break;
	case 0xc4:				/* VEX */
	case 0x62:				/* EVEX */
		next = take_byte(parts);
		parts->rex = (u8)~next >> 5;
		parts->size += byte == 0x62 ? 2 : 1;
		parts->opcode = VECTOR | MAP(next & 7, take_byte(parts));
		break;
	default:
		parts->opcode = byte;
	}
}

static unsigned int form_in_first_map(u8 opcode)
{
	static const u16 arithmetic[8] = {
		TO_OPERAND, TO_OPERAND, TO_MIDDLE, TO_MIDDLE, TO_AX_DX | 1, TO_AX_DX | 4,
		INVALID, INVALID
	};

	switch (opcode) {
	case 0x00 ... 0x37:			/* add, or, adc, sbb, and, sub, xor */
		return arithmetic[opcode & 7];
	case 0x38 ... 0x3b:			/* cmp */
	case 0x84 ... 0x85:			/* test */
	case 0xd8 ... 0xdf:			/* x87 */
	case 0x8f:				/* pop */
	case 0xf6 ... 0xf7:			/* these two groups vary */
	case 0xfe ... 0xff:
		return MODRM;
	case 0x50 ... 0x5f:			/* push, pop */
	case 0x90:				/* nop */
	case 0x9b ... 0x9e:			/* fwait, pushf, popf, sahf */
	case 0xa4 ... 0xa7:			/* strings */
	case 0xaa ... 0xaf:
	case 0xc3:				/* ret */
	case 0xc9:				/* leave */
	case 0xf8 ... 0xfd:			/* flags */
		return 0;
	case 0x3c:				/* cmp */
	case 0x6a:				/* push */
	case 0x70 ... 0x7f:			/* jcc */
	case 0xa8:				/* test */
	case 0xeb:				/* jmp */
		return 1;
	case 0x3d:				/* cmp */
	case 0x68:				/* push */
	case 0xa9:				/* test */
	case 0xe8 ... 0xe9:			/* call, jmp */
		return 4;
	case 0x63:				/* movslq */
	case 0x8a ... 0x8b:			/* mov */
	case 0x8d:				/* lea */
		return TO_MIDDLE;
	case 0x69:				/* imul */
		return TO_MIDDLE | 4;
	case 0x6b:
		return TO_MIDDLE | 1;
	case 0x80:				/* arithmetic */
	case 0x83:
	case 0xc0 ... 0xc1:			/* shifts */
	case 0xc6:				/* mov */
		return TO_OPERAND | 1;
	case 0x81:				/* arithmetic */
	case 0xc7:				/* mov */
		return TO_OPERAND | 4;
	case 0x86 ... 0x87:			/* xchg */
		return TO_OPERAND | TO_MIDDLE;
	case 0x88 ... 0x89:			/* mov */
	case 0xd0 ... 0xd3:			/* shifts */
		return TO_OPERAND;
	case 0x98 ... 0x99:			/* cltq, cqto */
		return TO_AX_DX;
	case 0xa0 ... 0xa3:			/* mov */
		return TO_AX_DX | 8;
	case 0xb0 ... 0xb7:			/* mov */
		return TO_LOW_BITS | 1;
	case 0xb8 ... 0xbf:
		return TO_LOW_BITS | 4;
	default:
		return INVALID;
	}
}

/* Most of the other maps is about vectors. Their few writes to other registers are let pass. */
static unsigned int form_of(unsigned int opcode)
{
	if (opcode < MAP(1, 0))
		return form_in_first_map(opcode);

	switch (opcode & ~VECTOR) {
	case MAP(1, 0x05):			/* syscall */
	case MAP(1, 0x31):			/* rdtsc */
	case MAP(1, 0xa2):			/* cpuid */
		return TO_AX_DX;
	case MAP(1, 0x40) ... MAP(1, 0x4f):	/* cmov */
	case MAP(1, 0xaf):			/* imul */
	case MAP(1, 0xb6) ... MAP(1, 0xb8):	/* movz, popcnt */
	case MAP(1, 0xbc) ... MAP(1, 0xbf):	/* bit scans, movs */
		return opcode & VECTOR ? MODRM : TO_MIDDLE;
	case MAP(1, 0x70) ... MAP(1, 0x73):	/* shuffles and shifts */
	case MAP(1, 0xa4):			/* shld */
	case MAP(1, 0xac):			/* shrd */
	case MAP(1, 0xba):			/* bt */
	case MAP(1, 0xc2):
	case MAP(1, 0xc4) ... MAP(1, 0xc6):
	case MAP(3, 0x00) ... MAP(3, 0xff):
		return MODRM | 1;
	case MAP(1, 0x77):			/* vzeroupper */
		return 0;
	case MAP(1, 0x80) ... MAP(1, 0x8f):	/* jcc */
		return 4;
	case MAP(1, 0xc8) ... MAP(1, 0xcf):	/* bswap */
		return TO_LOW_BITS;
	case MAP(0, 0x00) ... MAP(0, 0xff):
	case MAP(1, 0x0b):			/* ud2 */
	case MAP(4, 0x00) ... MAP(4, 0xff):	/* APX */
		return INVALID;
	default:
		return MODRM;
	}
}

static void take_operand(struct parts *parts)
{
	u8 byte = take_byte(parts), mode = byte >> 6;

	parts->middle = byte >> 3 & 7;
	parts->in_memory = mode != 3;
	parts->is_relative = (byte & 0xc7) == 5;
	if (parts->in_memory && (byte & 7) == 4) {
		byte = take_byte(parts);
		parts->is_indexed = (byte >> 3 & 7) != 4 || parts->rex & REX_X;
	}

	if (!mode && (byte & 7) == 5) {
		parts->base = UW_REG_ZERO;
		parts->displacement = take_number(parts, 4);
	} else {
		parts->base = dwarf_number(byte, parts->rex & REX_B);
		parts->displacement = take_number(parts, mode == 2 ? 4 : mode == 1);
	}
}

static unsigned int immediate_size(const struct parts *parts, unsigned int form)
{
	unsigned int size = form & IMMEDIATE;

	if ((parts->opcode | 1) == 0xf7 && !parts->middle)	/* test */
		size = parts->opcode & 1 ? 4 : 1;
	if (size == 4 && parts->rex & REX_W)
		return form & TO_LOW_BITS ? 8 : 4;
	return size == 4 && parts->is_short ? 2 : size;
}

static void get_operand(const struct parts *parts, u8 reg, struct uw_opcode *op)
{
	if (parts->is_indexed)
		uw_add_effect(op, UW_ACTION_LOOK_UP, reg, UW_REG_ZERO, 0);
	else
		uw_add_effect(op, parts->in_memory ? UW_ACTION_LOAD : UW_ACTION_SET, reg,
			      parts->base, parts->displacement);
}

static void put_operand(const struct parts *parts, u8 reg, struct uw_opcode *op)
{
	if (!parts->in_memory)
		uw_add_effect(op, UW_ACTION_SET, parts->base, reg, 0);
	else if (!parts->is_indexed)
		uw_add_effect(op, UW_ACTION_STORE, reg, parts->base, parts->displacement);
}

static void push(u8 reg, struct uw_opcode *op)
{
	uw_add_effect(op, UW_ACTION_STORE, reg, UW_REG_SP, -8);
	uw_add_effect(op, UW_ACTION_SET, UW_REG_SP, UW_REG_SP, -8);
}

static void pop(u8 reg, struct uw_opcode *op)
{
	uw_add_effect(op, UW_ACTION_SET, UW_REG_SP, UW_REG_SP, 8);
	uw_add_effect(op, UW_ACTION_LOAD, reg, UW_REG_SP, -8);
}

/* Return: whether it is an instruction that leads elsewhere, or uses the stack. */
static bool describe_flow(const struct parts *parts, unsigned long next, struct uw_opcode *op)
{
	u8 reg = dwarf_number(parts->opcode, parts->rex & REX_B);

	switch (parts->opcode) {
	case 0x50 ... 0x57:
		push(reg, op);
		return true;
	case 0x58 ... 0x5f:
		pop(reg, op);
		return true;
	case 0x68:
	case 0x6a:
	case 0x9c:
		push(UW_REG_ZERO, op);
		return true;
	case 0x8f:
	case 0x9d:
		pop(UW_REG_TEMPORARY, op);
		return true;
	case 0xc9:
		uw_add_effect(op, UW_ACTION_SET, UW_REG_SP, UW_REG_FP, 0);
		pop(UW_REG_FP, op);
		return true;
	case 0xc3:
		pop(UW_REG_TEMPORARY, op);
		op->via = UW_REG_TEMPORARY;
		op->flow = UW_FLOW_RETURN;
		return true;
	case 0x90:
	case MAP(1, 0x1f):
		op->flow = UW_FLOW_NOP;
		return true;
	case 0x70 ... 0x7f:
	case MAP(1, 0x80) ... MAP(1, 0x8f):
		op->flow = UW_FLOW_BRANCH;
		break;
	case 0xe8:
		op->flow = UW_FLOW_CALL;
		break;
	case 0xe9:
	case 0xeb:
		op->flow = UW_FLOW_JUMP;
		break;
	case 0xff:
		if (!parts->middle || parts->middle & 1)
			return false;
		get_operand(parts, UW_REG_TEMPORARY, op);
		op->via = UW_REG_TEMPORARY;
		if (parts->middle == 6)
			push(UW_REG_TEMPORARY, op);
		else
			op->flow = parts->middle == 2 ? UW_FLOW_CALL : UW_FLOW_JUMP;
		return true;
	default:
		return false;
	}
	op->target = next + parts->immediate;
	return true;
}

/* Return: whether it is a move or simple arithmetic, of 64 bits. */
static bool describe_move(const struct parts *parts, struct uw_opcode *op)
{
	u8 reg = dwarf_number(parts->middle, parts->rex & REX_R), base = parts->base;

	if (!(parts->rex & REX_W))
		return false;

	switch (parts->opcode) {
	case 0x89:
		put_operand(parts, reg, op);
		return true;
	case 0x8b:
		get_operand(parts, reg, op);
		return true;
	case 0x8d:
		if (parts->is_indexed)
			return false;
		uw_add_effect(op, UW_ACTION_SET, reg, base, parts->displacement);
		return true;
	case 0xb8 ... 0xbf:
		uw_add_effect(op, UW_ACTION_SET, dwarf_number(parts->opcode, parts->rex & REX_B),
			      UW_REG_ZERO, parts->immediate);
		return true;
	case 0x81:
	case 0x83:
		if (parts->in_memory)
			return true;
		if (parts->middle == 0)
			uw_add_effect(op, UW_ACTION_SET, base, base, parts->immediate);
		else if (parts->middle == 5)
			uw_add_effect(op, UW_ACTION_SET, base, base, -parts->immediate);
		else if (parts->middle == 4)
			uw_add_effect(op, UW_ACTION_MASK, base, base, parts->immediate);
		return op->nr_effects;
	default:
		return false;
	}
}

static u64 written_by(const struct parts *parts, unsigned int form)
{
	u64 regs = 0;

	if ((parts->opcode & ~3) == 0x80 && parts->middle == 7)		/* cmp */
		return 0;
	if ((parts->opcode | 1) == 0xf7 && parts->middle)		/* not, neg; mul, div */
		form = parts->middle < 4 ? TO_OPERAND : TO_AX_DX;
	if ((parts->opcode | 1) == 0xff)				/* inc, dec */
		form = TO_OPERAND;

	if ((form & TO_OPERAND) == TO_OPERAND && !parts->in_memory)
		regs |= BIT(parts->base);
	if ((form & TO_MIDDLE) == TO_MIDDLE)
		regs |= BIT(dwarf_number(parts->middle, parts->rex & REX_R));
	if (form & TO_LOW_BITS)
		regs |= BIT(dwarf_number(parts->opcode, parts->rex & REX_B));
	if (form & TO_AX_DX)
		regs |= BIT(UW_X86_AX) | BIT(UW_X86_DX);
	return regs;
}

void uw_arch_decode(const u8 *code, unsigned long ip, struct uw_opcode *op)
{
	struct parts parts = { .code = code };
	unsigned int form;

	take_opcode(&parts);
	form = form_of(parts.opcode);
	if (form & MODRM)
		take_operand(&parts);
	parts.immediate = take_number(&parts, immediate_size(&parts, form));
	if (form & INVALID || parts.size > MAX_SIZE) {
		op->flow = UW_FLOW_TRAP;
		return;
	}

	op->size = parts.size;
	op->uses_fp = parts.in_memory && parts.base == UW_REG_FP;
	if (parts.is_relative)
		parts.displacement += ip + parts.size;
	if (!describe_flow(&parts, ip + parts.size, op) && !describe_move(&parts, op))
		op->clobbered = written_by(&parts, form);
	if (op->flow == UW_FLOW_CALL)
		op->clobbered = (BIT(UW_NR_REGS) - 1) & ~CALL_PRESERVES;
}

unsigned long uw_arch_call_target(const u8 *code, unsigned long ip)
{
	struct parts parts = { .code = code };

	/* movabs $target, %r10; call *%r10 */
	if (!memcmp(code + 3, "\x49\xba", 2) && !memcmp(code + 13, "\x41\xff\xd2", 3)) {
		parts.size = 5;
		return take_number(&parts, 8);
	}

	parts.size = 11;
	return take_byte(&parts) == 0xe8 ? ip + take_number(&parts, 4) : 0;
}
