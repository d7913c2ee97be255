// SPDX-License-Identifier: GPL-2.0
/*
 * Carries a rule across one instruction. Backwards that is substitution: what a rule says of a
 * register after an instruction holds of the value that was written to it before. So the rule at a
 * return gives the rule of whatever leads to it, and no function's start has to be known.
 */
#include "transfer.h"

#define MAX_OFFSET	(256 << 20)

static const struct uw_formula unknown;

static bool is_based_on(struct uw_formula formula, u8 reg)
{
	return formula.op != UW_OP_UNKNOWN && formula.base == reg;
}

static struct uw_formula moved(struct uw_formula formula, s64 distance)
{
	if (llabs(formula.offset + distance) >= MAX_OFFSET)
		return unknown;
	formula.offset += distance;
	return formula;
}

/* Return: @formula, with @value in the place of the register @reg. */
static struct uw_formula substitute(struct uw_formula formula, u8 reg, struct uw_formula value)
{
	if (!is_based_on(formula, reg))
		return formula;
	if (value.op == UW_OP_VALUE) {
		formula.base = value.base;
		return moved(formula, value.offset);
	}
	return formula.op == UW_OP_VALUE && !formula.offset ? value : unknown;
}

/* A slot keeps its distance from the CFA, wherever the registers go. */
static struct uw_formula as_slot(const struct uw_rule *rule, struct uw_formula formula)
{
	if (rule->cfa.op != UW_OP_VALUE || !uw_formula_is(formula, UW_OP_LOAD, rule->cfa.base))
		return formula;
	return moved(UW_LOAD(UW_BASE_CFA, formula.offset), -rule->cfa.offset);
}

/* Goes back over a write of @value, which may be unknown, to @reg. */
static void undo_write(const struct arch *arch, struct uw_rule *rule, u8 reg,
		       struct uw_formula value)
{
	int index = arch_saved_index(arch, reg);

	if (uw_formula_is(rule->cfa, UW_OP_VALUE, reg) && value.op == UW_OP_LOAD) {
		rule->cfa_addend = rule->cfa.offset;
		rule->cfa = value;
	} else {
		rule->cfa = substitute(rule->cfa, reg, value);
	}
	rule->ra = as_slot(rule, substitute(rule->ra, reg, value));
	rule->fp = as_slot(rule, substitute(rule->fp, reg, value));

	if (index >= 0 && arch_get_saved(rule->saved, index) == UW_SAVED_UNCHANGED) {
		value = as_slot(rule, value);
		arch_set_saved(&rule->saved, index, uw_formula_is(value, UW_OP_LOAD, UW_BASE_CFA) ?
			       arch_saved_place(value.offset) : UW_SAVED_UNKNOWN);
	}
}

/* Return: @formula, or the register whose @store it loads; unknown if anything else is stored. */
static struct uw_formula before_store(const struct arch *arch, const struct uw_rule *rule,
				      struct uw_formula formula, const struct effect *store)
{
	struct uw_formula slot = formula;

	if (formula.base == UW_BASE_CFA && rule->cfa.op == UW_OP_VALUE)
		slot = UW_LOAD(rule->cfa.base, rule->cfa.offset + formula.offset);
	if (formula.op != UW_OP_LOAD || slot.base != store->base ||
	    slot.offset >= (s64)store->offset + store->size ||
	    slot.offset + arch->word <= store->offset)
		return formula;
	return slot.offset == store->offset && store->reg != NO_REGISTER ? UW_VALUE(store->reg, 0) :
									   unknown;
}

static void undo_store(const struct arch *arch, struct uw_rule *rule, const struct effect *store)
{
	/* Where SP is not known, a push may be the very one that has filled a slot. */
	bool may_alias = store->base == arch->sp &&
			 !uw_formula_is(rule->cfa, UW_OP_VALUE, arch->sp);

	for (int i = 0; i < arch->nr_saved; i++) {
		s32 place = arch_get_saved(rule->saved, i);
		struct uw_formula slot = UW_LOAD(UW_BASE_CFA, -ARCH_SAVED_SLOT * place);

		if (place <= UW_SAVED_UNCHANGED)
			continue;
		slot = before_store(arch, rule, slot, store);
		if (uw_formula_is(slot, UW_OP_VALUE, arch->saved[i]))
			arch_set_saved(&rule->saved, i, UW_SAVED_UNCHANGED);
		else if (slot.op != UW_OP_LOAD || (may_alias && store->reg == arch->saved[i]))
			arch_set_saved(&rule->saved, i, UW_SAVED_UNKNOWN);
	}
	rule->ra = before_store(arch, rule, rule->ra, store);
	rule->fp = before_store(arch, rule, rule->fp, store);

	if (rule->cfa.op != UW_OP_LOAD)
		return;
	rule->cfa = may_alias && rule->cfa.base != arch->sp ? unknown :
		    before_store(arch, rule, rule->cfa, store);
	if (rule->cfa.op == UW_OP_VALUE) {
		rule->cfa.offset = rule->cfa_addend;
		rule->cfa_addend = 0;
	}
}

static void lose_registers(const struct arch *arch, struct uw_rule *rule, u64 mask)
{
	for (; mask; mask &= mask - 1)
		undo_write(arch, rule, __builtin_ctzll(mask), unknown);
}

static u64 scratch_registers(const struct arch *arch)
{
	u64 mask = arch->registers & ~BIT_ULL(arch->sp) & ~BIT_ULL(arch->fp);

	for (int i = 0; i < arch->nr_saved; i++)
		mask &= ~BIT_ULL(arch->saved[i]);
	return mask;
}

static u64 clobbered_by(const struct arch *arch, const struct instruction *instruction)
{
	return instruction->clobbered |
	       (instruction->control == CONTROL_CALL ? scratch_registers(arch) : 0);
}

/* Whether a stack pointer of @value comes from outside the function, and so is another stack's. */
static bool is_foreign(const struct arch *arch, struct uw_formula value)
{
	if (value.op == UW_OP_LOAD)
		return value.base != arch->sp && value.base != arch->fp;
	return value.base < UW_MAX_REGS && arch->arguments & BIT_ULL(value.base);
}

static bool is_usable(const struct arch *arch, const struct uw_rule *rule)
{
	if (rule->cfa.op == UW_OP_UNKNOWN || rule->ra.op == UW_OP_UNKNOWN ||
	    rule->cfa.base == TEMPORARY || rule->ra.base == TEMPORARY ||
	    is_foreign(arch, rule->cfa))
		return false;

	/* A signal would overwrite a return address below SP. */
	return !uw_formula_is(rule->cfa, UW_OP_VALUE, arch->sp) ||
	       rule->cfa.offset >= (rule->ra.base == UW_BASE_CFA ? -rule->ra.offset : 0);
}

static struct uw_formula value_of(const struct effect *effect)
{
	if (effect->kind == EFFECT_ALIGN || effect->offset <= -MAX_OFFSET ||
	    effect->offset >= MAX_OFFSET)
		return unknown;
	return effect->kind == EFFECT_LOAD ? UW_LOAD(effect->base, effect->offset) :
					     UW_VALUE(effect->base, effect->offset);
}

/* Whether @rule, from CFI or from inference, has a form that the others here take. */
bool rule_is_transferable(const struct arch *arch, const struct uw_rule *rule)
{
	return rule->kind == UW_RULE_STEP && !rule->cfa_scale && rule->cfa.op <= UW_OP_LOAD &&
	       !(rule->flags & ~(UW_RULE_INFERRED | UW_RULE_SIGNED_RA)) &&
	       uw_formula_is(rule->sp, UW_OP_VALUE, UW_BASE_CFA) && !rule->sp.offset &&
	       (rule->cfa.op == UW_OP_LOAD || !rule->cfa_addend) &&
	       llabs(rule->cfa.offset) < MAX_OFFSET && llabs(rule->cfa_addend) < MAX_OFFSET &&
	       llabs(rule->ra.offset) < MAX_OFFSET && llabs(rule->fp.offset) < MAX_OFFSET;
}

/* Turns the @rule after @instruction into the one before it. Return: false if there is none. */
bool rule_before(const struct arch *arch, struct uw_rule *rule,
		 const struct instruction *instruction)
{
	lose_registers(arch, rule, clobbered_by(arch, instruction));
	for (int i = instruction->nr_effects; i--;) {
		const struct effect *effect = &instruction->effects[i];

		if (effect->kind == EFFECT_STORE)
			undo_store(arch, rule, effect);
		else
			undo_write(arch, rule, effect->reg, value_of(effect));
	}
	return is_usable(arch, rule);
}

/* The reverse, for the body of a function: it fails where the frame is released. */
bool rule_after(const struct arch *arch, struct uw_rule *rule,
		const struct instruction *instruction)
{
	for (int i = 0; i < instruction->nr_effects; i++) {
		struct effect effect = instruction->effects[i];
		bool adds = effect.kind == EFFECT_SET && effect.reg == effect.base;

		if (effect.kind == EFFECT_STORE) {
			effect.reg = NO_REGISTER;
			undo_store(arch, rule, &effect);
		} else if (adds && effect.reg == arch->sp && effect.offset > 0 &&
			   rule->cfa.base == arch->sp) {
			return false;
		} else if (adds && value_of(&effect).op) {
			undo_write(arch, rule, effect.reg, UW_VALUE(effect.reg, -effect.offset));
		} else {
			undo_write(arch, rule, effect.reg, unknown);
		}
	}
	lose_registers(arch, rule, clobbered_by(arch, instruction));
	return is_usable(arch, rule);
}

/*
 * Whether @instruction loads SP with what a caller has passed, as a fiber library does. The
 * registers in the mask @own are known to point into this stack.
 */
bool switches_stacks(const struct arch *arch, const struct instruction *instruction, u64 own)
{
	for (int i = 0; i < instruction->nr_effects; i++) {
		const struct effect *effect = &instruction->effects[i];

		if (effect->reg == arch->sp && effect->kind != EFFECT_STORE &&
		    value_of(effect).op && is_foreign(arch, value_of(effect)) &&
		    !(effect->kind == EFFECT_SET && own & BIT_ULL(effect->base)))
			return true;
	}
	return false;
}
