// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>

#include "evaluate.h"

#define MAX_OPS	32

u64 machine_load(u64 address)
{
	for (int round = 0; round < 3; round++) {
		address = (address + 1) * 0x9e3779b97f4a7c15ULL;
		address ^= address >> 29;
	}
	return address;
}

u64 machine_register(const struct machine *machine, unsigned int reg)
{
	if (reg == isa->ra && !isa->has_link_register)
		return machine->pc;
	return machine_load(~(machine->pc << 8 | reg));
}

static u64 evaluate_indexed(const struct machine *machine, struct uw_formula formula, u64 index)
{
	u64 base = formula.base == UW_BASE_CFA ? machine->cfa :
		   machine_register(machine, formula.base);
	u64 value = base + index + uw_inner_offset(formula);

	if (formula.op >= UW_OP_LOAD)
		value = machine_load(value) + uw_outer_offset(formula);
	return formula.op == UW_OP_LOAD_TWICE ? machine_load(value) : value;
}

u64 evaluate_formula(const struct machine *machine, struct uw_formula formula)
{
	return evaluate_indexed(machine, formula, 0);
}

u64 evaluate_cfa(const struct machine *machine, const struct uw_rule *rule)
{
	u64 index = machine_register(machine, rule->cfa_index) * rule->cfa_scale;

	return evaluate_indexed(machine, rule->cfa, index) + rule->cfa_addend;
}

static bool operand(const struct machine *machine, const Dwarf_Op *op, u64 *value)
{
	switch (op->atom) {
	case DW_OP_call_frame_cfa:
		*value = machine->cfa;
		return true;
	case DW_OP_lit0 ... DW_OP_lit31:
		*value = op->atom - DW_OP_lit0;
		return true;
	case DW_OP_const1u ... DW_OP_consts:
		*value = op->number;
		return true;
	case DW_OP_breg0 ... DW_OP_breg31:
		*value = machine_register(machine, op->atom - DW_OP_breg0) + op->number;
		return true;
	case DW_OP_bregx:
		*value = machine_register(machine, op->number) + op->number2;
		return true;
	default:
		return false;
	}
}

static bool binary(u8 atom, u64 *left, u64 right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left <<= right;
		return true;
	case DW_OP_ge:
		*left = (s64)*left >= (s64)right;
		return true;
	default:
		return false;
	}
}

/* Return: false if the expression has an operation that is not implemented here. */
bool evaluate_dwarf(const struct machine *machine, const Dwarf_Op *ops, size_t nr, u64 *result)
{
	u64 stack[MAX_OPS + 1] = {}, *top = stack;

	if (nr > MAX_OPS)
		return false;

	for (const Dwarf_Op *op = ops; op < ops + nr; op++) {
		if (operand(machine, op, top + 1))
			top++;
		else if (op->atom == DW_OP_deref)
			*top = machine_load(*top);
		else if (op->atom == DW_OP_plus_uconst)
			*top += op->number;
		else if (top > stack && binary(op->atom, top - 1, *top))
			top--;
		else if (op->atom != DW_OP_stack_value)
			return false;
	}
	*result = *top;
	return top > stack;
}
