// SPDX-License-Identifier: GPL-2.0
/* Frames whose code has a rule in a table. */
#include "frame.h"

/*
 * Rules for generated code are inferred from a part of it, without symbols, so each use is checked.
 * And a JIT may move SP between a call and the callee's record, as HotSpot's interpreter does.
 */
static noinline bool holds_for_generated(struct uw_walk *walk, const struct uw_rule *rule)
{
	struct uw_frame caller;

	if (rule->kind != UW_RULE_STEP || rule->cfa.base == UW_REG_FP)
		return true;
	return !walk->frame.guessed &&
	       (uw_find_caller(walk, rule, &caller) || uw_is_caller(walk, &caller, true));
}

bool uw_sframe_step(struct uw_walk *walk, struct uw_step *step)
{
	const struct uw_rule *rule = step->table_rule;
	const struct uw_frame *frame = &walk->frame;

	if (unlikely(!rule || rule->kind == UW_RULE_NONE)) {
		/* Such code may have CFI, and so need no frame pointer. */
		if (rule || step->code == UW_CODE_NOT_READY || step->code == UW_CODE_UNSEEN)
			step->trust = UW_TRUST_AS_KERNEL;
		step->table_rule = NULL;
		return false;
	}

	if (unlikely(rule->kind >= UW_RULE_STOP)) {
		if (rule->kind == UW_RULE_STOP)
			uw_override_by_fp(walk, step, UW_TRUST_NEVER);
		return true;
	}
	if (unlikely(step->code == UW_CODE_GENERATED) && !holds_for_generated(walk, rule)) {
		uw_override_by_fp(walk, step, UW_TRUST_AS_KERNEL);
		return true;
	}

	step->rule = rule;
	if (UW_MAY_LOSE_SP && uw_sp_is_lost(frame) && rule->kind == UW_RULE_STEP &&
	    rule->cfa.base != UW_REG_FP) {
		step->rule = uw_arch_rule_without_sp(walk, rule);
		step->guess = true;
	}
	return true;
}
