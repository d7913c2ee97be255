// SPDX-License-Identifier: GPL-2.0
/* Checks an address that was reached by a guess: could a call have returned there? */
#include <unwind_user/walk.h>

/* Whether a table has a function begin at the current frame; @before is the rule ahead of it. */
static bool begins_function(struct uw_walk *walk, const struct uw_rule *before)
{
	const struct uw_rule *rule = NULL;

	uw_find_code(walk, walk->frame.ip, &rule);
	return rule && rule != before && rule->kind == UW_RULE_STEP &&
	       uw_formula_is(rule->cfa, UW_OP_VALUE, UW_REG_SP) &&
	       rule->cfa.offset == UW_ENTRY_CFA;
}

/*
 * Tells a return address from a pointer to a function; @rule is the current
 * frame's, or NULL. Go and V8 make up return addresses that follow no call, so
 * code without CFI is spared, unless it is the padding before a function.
 */
bool uw_may_return_to(struct uw_walk *walk, const struct uw_rule *rule)
{
	if (walk->compat || (rule && rule->kind != UW_RULE_STEP))
		return true;
	if ((!rule || rule->flags & UW_RULE_INFERRED) && !begins_function(walk, rule))
		return true;
	return uw_arch_may_follow_call(walk, walk->frame.ip);
}
