// SPDX-License-Identifier: GPL-2.0
/*
 * Reduces a DWARF expression to a rule's formula. The expression is evaluated symbolically, so
 * the order of its operands and the encoding of its constants do not matter. Branches are not
 * supported, so each byte is read once.
 */
#include <dwarf.h>

#include "cfi_expression.h"

#define STACK_DEPTH	8
#define NO_BASE		0xfe
#define MAX_PUSH_SHIFT	7

/*
 * base + index * scale + offset, modulo 2^64; if @loaded, the word there plus @addend. If it is
 * loaded twice, @between is added to the first word.
 */
struct term {
	u64 offset;
	u64 between;
	u64 addend;
	u8 base;
	u8 index;
	u8 scale;
	u8 loaded;
};

struct stack {
	struct term terms[STACK_DEPTH];
	unsigned int depth;
};

static bool is_constant(const struct term *term)
{
	return term->base == NO_BASE && !term->scale && !term->loaded;
}

static bool add_constant(struct term *term, u64 constant)
{
	if (term->loaded)
		term->addend += constant;
	else
		term->offset += constant;
	return true;
}

static bool multiply(struct term *term, u64 factor)
{
	if (!is_constant(term)) {
		if (term->loaded || term->scale || term->base == UW_BASE_CFA ||
		    !factor || factor > UINT8_MAX)
			return false;
		term->index = term->base;
		term->scale = factor;
		term->base = NO_BASE;
	}
	term->offset *= factor;
	return true;
}

static bool add(struct term *sum, struct term other)
{
	if (is_constant(&other))
		return add_constant(sum, other.offset);
	if (sum->loaded || other.loaded)
		return false;

	/* Of two plain registers, one becomes the index. */
	if (sum->base != NO_BASE && other.base != NO_BASE && !multiply(&other, 1))
		return false;
	if (sum->scale && other.scale)
		return false;

	if (other.base != NO_BASE)
		sum->base = other.base;
	if (other.scale) {
		sum->index = other.index;
		sum->scale = other.scale;
	}
	sum->offset += other.offset;
	return true;
}

static bool load(struct term *term)
{
	term->between = term->addend;
	term->addend = 0;
	return ++term->loaded <= 2;
}

static bool push(struct stack *stack, u8 base, u64 offset)
{
	if (stack->depth == STACK_DEPTH)
		return false;
	stack->terms[stack->depth++] = (struct term){ .base = base, .offset = offset };
	return true;
}

static bool combine(struct stack *stack, u8 op)
{
	struct term *left, right;

	if (stack->depth < 2)
		return false;
	right = stack->terms[--stack->depth];
	left = &stack->terms[stack->depth - 1];

	/* Where the order is free, have the constant on the right. */
	if ((op == DW_OP_plus || op == DW_OP_mul) && is_constant(left)) {
		struct term constant = *left;

		*left = right;
		right = constant;
	}

	switch (op) {
	case DW_OP_plus:
		return add(left, right);
	case DW_OP_minus:
		return is_constant(&right) && add_constant(left, -right.offset);
	case DW_OP_mul:
		return is_constant(&right) && multiply(left, right.offset);
	default:
		return is_constant(&right) && right.offset < 64 &&
		       multiply(left, BIT_ULL(right.offset));
	}
}

static bool step(const struct arch *arch, struct reader *code, struct stack *stack)
{
	struct term *top = stack->depth ? &stack->terms[stack->depth - 1] : NULL;
	u8 op = read_byte(code);
	u64 reg;

	switch (op) {
	case DW_OP_nop:
		return true;
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(stack, NO_BASE, op - DW_OP_lit0);
	case DW_OP_const1u:
	case DW_OP_const2u:
	case DW_OP_const4u:
	case DW_OP_const8u:
		return push(stack, NO_BASE, read_unsigned(code, 1 << (op - DW_OP_const1u) / 2));
	case DW_OP_const1s:
	case DW_OP_const2s:
	case DW_OP_const4s:
	case DW_OP_const8s:
		return push(stack, NO_BASE, read_signed(code, 1 << (op - DW_OP_const1s) / 2));
	case DW_OP_constu:
	case DW_OP_consts:
		return push(stack, NO_BASE, read_leb128(code, op == DW_OP_consts));
	case DW_OP_breg0 ... DW_OP_breg31:
	case DW_OP_bregx:
		reg = op == DW_OP_bregx ? read_uleb128(code) : (u64)op - DW_OP_breg0;
		reg = arch_register(arch, reg);
		return arch_has_register(arch, reg) && push(stack, reg, read_sleb128(code));
	case DW_OP_drop:
		return top && stack->depth--;
	case DW_OP_deref:
		return top && load(top);
	case DW_OP_plus_uconst:
		return top && add_constant(top, read_uleb128(code));
	case DW_OP_plus:
	case DW_OP_minus:
	case DW_OP_mul:
	case DW_OP_shl:
		return combine(stack, op);
	default:
		return false;
	}
}

/* Return: the value of the expression @code; its formula is unknown if no rule can hold it. */
struct cfi_value cfi_reduce(const struct arch *arch, struct reader code,
			    enum cfi_expression_use use)
{
	struct cfi_value unknown = {};
	struct stack stack = {};
	struct term *term;
	u8 op;

	if (use != CFI_EXPRESSION_CFA)
		push(&stack, UW_BASE_CFA, 0);
	while (reader_left(&code)) {
		if (!step(arch, &code, &stack))
			return unknown;
	}
	if (code.failed || !stack.depth)
		return unknown;

	term = &stack.terms[stack.depth - 1];
	if ((use == CFI_EXPRESSION_SLOT && !load(term)) || (s64)term->addend != (s32)term->addend)
		return unknown;

	if (term->loaded == 2) {
		if (term->scale || !arch_has_register(arch, term->base) ||
		    (s64)term->offset != (s16)term->offset ||
		    (s64)term->between != (s16)term->between)
			return unknown;
		return (struct cfi_value){
			.formula = UW_TWO_STEPS(UW_OP_LOAD_TWICE, term->base, term->offset,
						term->between),
			.addend = term->addend,
		};
	}

	op = term->loaded ? UW_OP_LOAD : UW_OP_VALUE;
	return (struct cfi_value){
		.formula = term->base == UW_BASE_CFA ? cfi_cfa_formula(op, term->offset) :
			   cfi_formula(arch, op, term->base, term->offset),
		.addend = term->addend,
		.index = term->index,
		.scale = term->scale,
	};
}

static bool reads_register(const struct arch *arch, struct reader *code, u8 reg)
{
	u8 op = read_byte(code);

	return op >= DW_OP_breg0 && op <= DW_OP_breg31 &&
	       arch_register(arch, op - DW_OP_breg0) == reg;
}

/* A literal, and the operation that consumes it. */
static u8 read_literal_operand(struct reader *code, u8 op)
{
	u8 literal = read_byte(code) - DW_OP_lit0;

	if (literal > 31 || read_byte(code) != op)
		reader_fail(code);
	return literal;
}

/*
 * Recognises the expression that linkers write for a lazy PLT:
 * CFA = sp + N + (((pc & MASK) >= PUSH_END) << SHIFT)
 * On a match, @cfa is set to sp + N and @stubs to the rest.
 */
bool cfi_match_plt(const struct arch *arch, struct reader code, struct cfi_value *cfa,
		   struct cfi_stubs *stubs)
{
	u8 sp = uw_sframe_abi(arch->abi)->sp, mask, push_end, shift;
	s64 offset;

	if (!reads_register(arch, &code, sp))
		return false;
	offset = read_sleb128(&code);
	if (!reads_register(arch, &code, arch->pc) || read_sleb128(&code))
		return false;

	mask = read_literal_operand(&code, DW_OP_and);
	push_end = read_literal_operand(&code, DW_OP_ge);
	shift = read_literal_operand(&code, DW_OP_shl);
	if (read_byte(&code) != DW_OP_plus || reader_left(&code) || mask & (mask + 1) ||
	    shift > MAX_PUSH_SHIFT || offset != (s16)offset)
		return false;

	*cfa = (struct cfi_value){ .formula = UW_VALUE(sp, offset) };
	*stubs = (struct cfi_stubs){ .size = mask + 1, .push_end = push_end, .pushed = 1 << shift };
	return true;
}
