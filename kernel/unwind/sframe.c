// SPDX-License-Identifier: GPL-2.0
/* Frames whose code has a rule in a table. */
#include "frame.h"

/* This sets @step->code even if there is no rule, for the types that are asked later. */
bool uw_sframe_step(struct uw_walk *walk, struct uw_step *step)
{
	const struct uw_frame *frame = &walk->frame;
	const struct uw_rule *rule = NULL;

	/* A call may be the last instruction of its function, so look just before its return. */
	step->code = uw_find_code(walk, frame->ip - !frame->exact, &rule);
	if (!rule || walk->compat)
		return false;
	if (rule->kind == UW_RULE_NONE) {
		step->unconverted = true;
		return false;
	}

	step->table_rule = rule;
	step->rule = rule;
	if (UW_MAY_LOSE_SP && uw_sp_is_lost(frame) && rule->kind == UW_RULE_STEP &&
	    rule->cfa.base != UW_REG_FP) {
		step->rule = uw_arch_rule_without_sp(walk, rule);
		step->guess = true;
	}
	return true;
}
