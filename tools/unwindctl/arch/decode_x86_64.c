// SPDX-License-Identifier: GPL-2.0
/* Decodes x86-64 and i386 instructions for inference, using Zydis. */
#include <Zydis/Zydis.h>

#include "arch.h"

enum { RBP = 6, RSP = 7 };

struct decoded {
	ZydisDecodedInstruction info;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	u64 address;
	int word;		/* the size of an address */
	const u8 *next;		/* the bytes after it */
	size_t nr_next;
};

/* Return: %NO_REGISTER unless @reg is a whole general register. */
static u8 dwarf_number(const struct decoded *decoded, ZydisRegister reg)
{
	static const u8 numbers[] = { 0, 2, 1, 3, RSP, RBP, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };
	unsigned int index = reg - (decoded->word == 8 ? ZYDIS_REGISTER_RAX : ZYDIS_REGISTER_EAX);

	return index < ARRAY_SIZE(numbers) ? numbers[index] : NO_REGISTER;
}

static u8 whole_register(const struct decoded *decoded, const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ?
	       dwarf_number(decoded, operand->reg.value) : NO_REGISTER;
}

static bool is_plain_memory(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && !operand->mem.index &&
	       operand->mem.segment != ZYDIS_REGISTER_FS &&
	       operand->mem.segment != ZYDIS_REGISTER_GS;
}

static bool is_global(const ZydisDecodedOperand *operand)
{
	return is_plain_memory(operand) && operand->mem.base == ZYDIS_REGISTER_RIP;
}

/* Return: the base of an operand that is a register plus a constant, or %NO_REGISTER. */
static u8 memory_base(const struct decoded *decoded, const ZydisDecodedOperand *operand)
{
	return is_plain_memory(operand) ? dwarf_number(decoded, operand->mem.base) : NO_REGISTER;
}

static bool is_immediate(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
}

static u64 relative_to_next(const struct decoded *decoded, s64 distance)
{
	return decoded->address + decoded->info.length + distance;
}

static bool followed_by(const struct decoded *decoded, size_t skip, const char *bytes)
{
	size_t size = strlen(bytes);

	return skip + size <= decoded->nr_next && !memcmp(decoded->next + skip, bytes, size);
}

static void describe_writes(const struct decoded *decoded, struct instruction *out)
{
	for (unsigned int i = 0; i < decoded->info.operand_count; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];
		ZydisRegister whole;
		u8 reg;

		if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			continue;
		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
			whole = ZydisRegisterGetLargestEnclosing(decoded->info.machine_mode,
								 operand->reg.value);
			reg = dwarf_number(decoded, whole);
			if (reg != NO_REGISTER)
				out->clobbered |= BIT_ULL(reg);
		} else if (memory_base(decoded, operand) != NO_REGISTER) {
			add_effect(out, EFFECT_STORE, NO_REGISTER, memory_base(decoded, operand),
				   operand->mem.disp.value, operand->size / 8);
		}
	}
}

static bool describe_move(const struct decoded *decoded, struct instruction *out)
{
	const ZydisDecodedOperand *to = &decoded->operands[0], *from = &decoded->operands[1];
	u8 to_reg = whole_register(decoded, to), from_reg = whole_register(decoded, from);
	u8 to_base = memory_base(decoded, to), from_base = memory_base(decoded, from);

	if (is_immediate(from))
		out->target = from->imm.value.u;

	if (to_reg != NO_REGISTER && from_reg != NO_REGISTER)
		add_effect(out, EFFECT_SET, to_reg, from_reg, 0, 0);
	else if (to_reg != NO_REGISTER && from_base != NO_REGISTER)
		add_effect(out, EFFECT_LOAD, to_reg, from_base, from->mem.disp.value,
			   decoded->word);
	else if (from_reg != NO_REGISTER && to_base != NO_REGISTER)
		add_effect(out, EFFECT_STORE, from_reg, to_base, to->mem.disp.value, decoded->word);
	return out->nr_effects;
}

static bool describe_lea(const struct decoded *decoded, struct instruction *out)
{
	const ZydisDecodedOperand *from = &decoded->operands[1];
	u8 reg = whole_register(decoded, &decoded->operands[0]), base = memory_base(decoded, from);

	if (is_global(from))
		out->target = relative_to_next(decoded, from->mem.disp.value);
	/* What assemblers pad 32-bit code with. */
	if (decoded->word == 4 && reg == base && !from->mem.disp.value)
		out->padding = out->size;
	if (reg != NO_REGISTER && base != NO_REGISTER)
		add_effect(out, EFFECT_SET, reg, base, from->mem.disp.value, 0);
	return out->nr_effects;
}

static bool describe_arithmetic(const struct decoded *decoded, struct instruction *out)
{
	const ZydisDecodedOperand *to = &decoded->operands[0], *from = &decoded->operands[1];
	ZydisMnemonic mnemonic = decoded->info.mnemonic;
	u8 reg = whole_register(decoded, to);
	s64 amount;

	if (!is_immediate(from))
		return false;
	amount = mnemonic == ZYDIS_MNEMONIC_SUB ? -from->imm.value.s : from->imm.value.s;

	/* A barrier or a stack probe, which may well touch the return address. */
	if (!amount && to->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return true;
	if (reg != NO_REGISTER && mnemonic != ZYDIS_MNEMONIC_OR && amount == (s32)amount)
		add_effect(out, EFFECT_SET, reg, reg, amount, 0);
	return out->nr_effects;
}

static bool describe_and(const struct decoded *decoded, struct instruction *out)
{
	const ZydisDecodedOperand *mask = &decoded->operands[1];

	if (whole_register(decoded, &decoded->operands[0]) == RSP && is_immediate(mask) &&
	    mask->imm.value.s < 0 && mask->imm.value.s % 16 == 0)
		add_effect(out, EFFECT_ALIGN, RSP, RSP, 0, 0);
	return out->nr_effects;
}

static void push(const struct decoded *decoded, u8 reg, struct instruction *out)
{
	add_effect(out, EFFECT_STORE, reg, RSP, -decoded->word, decoded->word);
	add_effect(out, EFFECT_SET, RSP, RSP, -decoded->word, 0);
}

static void describe_push(const struct decoded *decoded, struct instruction *out)
{
	const ZydisDecodedOperand *from = &decoded->operands[0];
	bool visible = decoded->info.operand_count_visible;
	u8 base = visible ? memory_base(decoded, from) : NO_REGISTER;

	if (base != NO_REGISTER) {
		add_effect(out, EFFECT_LOAD, TEMPORARY, base, from->mem.disp.value, decoded->word);
		push(decoded, TEMPORARY, out);
		out->clobbered = BIT_ULL(TEMPORARY);
	} else {
		push(decoded, visible ? whole_register(decoded, from) : NO_REGISTER, out);
	}

	/* The head of a lazy PLT: the resolver expects the symbol's index under this word. */
	if (is_global(from) &&
	    (followed_by(decoded, 0, "\xff\x25") || followed_by(decoded, 0, "\xf2\xff\x25")))
		out->known_depth = 2 * decoded->word;
}

static void describe_pop(const struct decoded *decoded, struct instruction *out)
{
	const ZydisDecodedOperand *to = &decoded->operands[0];
	u8 reg = whole_register(decoded, to), base = memory_base(decoded, to);

	add_effect(out, EFFECT_SET, RSP, RSP, decoded->word, 0);
	if (!decoded->info.operand_count_visible)
		return;

	if (reg != NO_REGISTER) {
		add_effect(out, EFFECT_LOAD, reg, RSP, -decoded->word, decoded->word);
	} else if (base != NO_REGISTER) {
		add_effect(out, EFFECT_LOAD, TEMPORARY, RSP, -decoded->word, decoded->word);
		add_effect(out, EFFECT_STORE, TEMPORARY, base, to->mem.disp.value, decoded->word);
		out->clobbered = BIT_ULL(TEMPORARY);
	}
}

static void describe_call(const struct decoded *decoded, struct instruction *out)
{
	const ZydisDecodedOperand *callee = &decoded->operands[0];

	/* 32-bit code learns its own address by calling the next instruction. */
	if (decoded->word == 4 && out->target == relative_to_next(decoded, 0)) {
		out->control = CONTROL_NEXT;
		out->target = 0;
		push(decoded, NO_REGISTER, out);
		return;
	}

	out->control = CONTROL_CALL;
	if (is_global(callee))
		out->target = relative_to_next(decoded, callee->mem.disp.value);
}

/* musl's clone(): syscall; test %eax,%eax; jnz parent; xor %ebp,%ebp. */
static void describe_syscall(const struct decoded *decoded, struct instruction *out)
{
	out->control = CONTROL_SYSCALL;
	if (followed_by(decoded, 0, "\x85\xc0\x75") && followed_by(decoded, 4, "\x31\xed") &&
	    (s8)decoded->next[3] > 0) {
		out->control = CONTROL_CLONE;
		out->shared_size = 4;
		out->child_start = out->shared_size;
		out->child_size = decoded->next[3];
		out->target = relative_to_next(decoded, out->shared_size + decoded->next[3]);
	}
}

/* Return: whether @out now has all of the instruction's effects on registers and the stack. */
static bool describe(const struct decoded *decoded, struct instruction *out)
{
	const ZydisDecodedInstruction *info = &decoded->info;
	const ZydisDecodedOperand *first = &decoded->operands[0];

	if (info->raw.imm[0].is_relative) {
		out->control = CONTROL_BRANCH;
		out->target = relative_to_next(decoded, info->raw.imm[0].value.s);
	}

	switch (info->mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
		return describe_move(decoded, out);
	case ZYDIS_MNEMONIC_LEA:
		return describe_lea(decoded, out);
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_OR:
		return describe_arithmetic(decoded, out);
	case ZYDIS_MNEMONIC_AND:
		return describe_and(decoded, out);
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_PUSHFD:
	case ZYDIS_MNEMONIC_PUSHFQ:
		describe_push(decoded, out);
		break;
	case ZYDIS_MNEMONIC_POP:
	case ZYDIS_MNEMONIC_POPFD:
	case ZYDIS_MNEMONIC_POPFQ:
		describe_pop(decoded, out);
		break;
	case ZYDIS_MNEMONIC_LEAVE:
		add_effect(out, EFFECT_SET, RSP, RBP, decoded->word, 0);
		add_effect(out, EFFECT_LOAD, RBP, RSP, -decoded->word, decoded->word);
		break;
	case ZYDIS_MNEMONIC_CALL:
		describe_call(decoded, out);
		break;
	case ZYDIS_MNEMONIC_JMP:
		if (out->control == CONTROL_BRANCH)
			out->control = CONTROL_JUMP;
		else if (is_global(first))
			out->control = CONTROL_TAIL_CALL;
		else
			out->control = CONTROL_COMPUTED_JUMP;
		out->via = whole_register(decoded, first) + 1;
		break;
	case ZYDIS_MNEMONIC_RET:
		out->pops_arguments = info->raw.imm[0].value.u;
		out->control = out->pops_arguments ? CONTROL_FOREIGN : CONTROL_RETURN;
		break;
	case ZYDIS_MNEMONIC_SYSCALL:
		describe_syscall(decoded, out);
		return false;
	case ZYDIS_MNEMONIC_INT3:
		out->padding = out->size;
		fallthrough;
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
		out->control = CONTROL_TRAP;
		return true;
	case ZYDIS_MNEMONIC_NOP:
		out->padding = out->size;
		return true;
	default:
		if (info->meta.category == ZYDIS_CATEGORY_RET ||
		    info->meta.category == ZYDIS_CATEGORY_SYSRET)
			out->control = CONTROL_FOREIGN;
		return false;
	}

	/* Pushes, pops and jumps also have 16-bit and far forms, which are not followed. */
	if (info->operand_width != 8 * decoded->word ||
	    info->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
		*out = (struct instruction){ .size = out->size, .control = CONTROL_FOREIGN };
	return true;
}

static bool decode(int word, const u8 *code, size_t size, u64 address, struct instruction *out)
{
	struct decoded decoded;
	ZydisDecoder decoder;

	if (!size)
		return false;

	/* Zeros lie between sections. They decode, but as nothing that a program would do. */
	if (!code[0] && (size == 1 || !code[1])) {
		*out = (struct instruction){ .size = 1, .control = CONTROL_TRAP, .padding = 1 };
		return true;
	}

	if (word == 8)
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	else
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code, size, &decoded.info,
					       decoded.operands)))
		return false;

	decoded.word = word;
	decoded.address = address;
	decoded.next = code + decoded.info.length;
	decoded.nr_next = size - decoded.info.length;
	/* A last zero of padding would decode together with the start of the next function. */
	*out = (struct instruction){ .size = decoded.info.length, .padding = !code[0] };
	if (!describe(&decoded, out))
		describe_writes(&decoded, out);
	return true;
}

bool decode_x86_64(const u8 *code, size_t size, u64 address, struct instruction *out)
{
	return decode(8, code, size, address, out);
}

bool decode_i386(const u8 *code, size_t size, u64 address, struct instruction *out)
{
	return decode(4, code, size, address, out);
}

size_t measure_x86_64(const u8 *code, size_t size, bool *is_padding)
{
	ZydisDecodedInstruction instruction;
	ZydisDecoder decoder;

	/* Zeros come in any number, so they are not read as instructions of two bytes. */
	*is_padding = !*code;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (*is_padding ||
	    ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code, size, &instruction)))
		return 1;

	*is_padding = instruction.mnemonic == ZYDIS_MNEMONIC_NOP ||
		      instruction.mnemonic == ZYDIS_MNEMONIC_INT3;
	return instruction.length;
}
