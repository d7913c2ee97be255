// SPDX-License-Identifier: GPL-2.0
/* Checks an address that a step leads to: could a call have returned there? */
#include "frame.h"

/* Whether a table has a function begin at the current frame; @before is the rule ahead of it. */
static bool begins_function(struct uw_walk *walk, const struct uw_rule *before)
{
	const struct uw_rule *rule = NULL;

	uw_find_code(walk, walk->frame.ip, &rule);
	return rule && rule != before && rule->kind == UW_RULE_STEP &&
	       uw_formula_is(rule->cfa, UW_OP_VALUE, UW_REG_SP) &&
	       rule->cfa.offset == (walk->compat ? uw_word_size(walk) : UW_ENTRY_CFA);
}

/*
 * Tells a return address from a pointer to a function; @rule is the current
 * frame's, or NULL. Go and V8 make up return addresses that follow no call, so
 * code without CFI is spared, unless it is the padding before a function.
 */
bool uw_may_return_to(struct uw_walk *walk, const struct uw_rule *rule)
{
	if (rule && rule->kind == UW_RULE_SIGNAL)
		return true;
	if ((!rule || rule->kind != UW_RULE_STEP || rule->flags & UW_RULE_INFERRED) &&
	    !begins_function(walk, rule))
		return true;
	return uw_may_follow_call(walk, walk->frame.ip);
}

static bool is_real_frame(struct uw_walk *walk, bool needs_call)
{
	struct uw_frame *frame = &walk->frame;
	const struct uw_rule *rule = NULL;
	enum uw_code code;

	frame->ip = uw_real_return_address(walk, frame->ip, frame->sp);
	if (!frame->ip || frame->ip >= walk->user_end)
		return false;
	if (frame->exact || uw_arch_in_signal_trampoline(walk))
		return true;

	code = uw_find_code(walk, frame->ip - 1, &rule);
	if (code == UW_CODE_NONE)
		return uw_is_in_protected_code(walk);
	if (rule && rule->kind == UW_RULE_NONE)
		rule = NULL;
	if (code == UW_CODE_NOT_READY || (needs_call && !(rule && rule->kind == UW_RULE_ROOT)))
		return uw_may_follow_call(walk, frame->ip);
	return uw_may_return_to(walk, rule);
}

/* Whether @caller can be the next frame. With @needs_call, code without CFI is not spared. */
noinline bool uw_is_caller(struct uw_walk *walk, const struct uw_frame *caller, bool needs_call)
{
	struct uw_frame frame = walk->frame;
	bool is_real;

	walk->frame = *caller;
	walk->looking_ahead = true;
	is_real = is_real_frame(walk, needs_call);
	walk->looking_ahead = false;
	walk->frame = frame;
	return is_real;
}
