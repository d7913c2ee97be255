// SPDX-License-Identifier: GPL-2.0
/* Frames without a rule, or with one that fails. They may keep a frame pointer: the last resort. */
#include "frame.h"

/*
 * A frame pointer may lead down to another stack, as Go's does. Just below the
 * stack pointer, though, it leads only to frames that have returned.
 */
#define DEAD_STACK	(8UL << 10)

static bool may_point_to_frame(const struct uw_walk *walk)
{
	const struct uw_frame *frame = &walk->frame;

	return frame->fp && !(frame->fp % uw_word_size(walk)) &&
	       (frame->fp + UW_FP_BELOW_SP >= frame->sp || frame->sp - frame->fp > DEAD_STACK);
}

/* The rule for interrupted code depends on what follows it, which a resumed walk cannot read. */
static const struct uw_rule *find_rule(struct uw_walk *walk)
{
	if (likely(!uw_is_resumed(walk)) || !walk->frame.exact)
		return uw_arch_frame_pointer_rule(walk);
	if (walk->nr_frames - walk->recorded != walk->paused_at ||
	    walk->made_rule.kind != UW_RULE_STEP)
		return NULL;

	walk->code_unread = walk->paused_unread;
	return &walk->made_rule;
}

static bool follows_record(const struct uw_rule *rule)
{
	return rule->cfa.base == UW_REG_FP;
}

/* Few JITs keep frame pointers. Until its rules come, one that does is known by its prologues. */
static bool is_trusted(struct uw_walk *walk, const struct uw_step *step)
{
	if (step->trust == UW_TRUST_IF_CHECKED)
		return !uw_lacks_evidence(walk);
	if (step->trust != UW_TRUST_AS_KERNEL)
		return step->trust == UW_TRUST_ALWAYS;
	return walk->impatient && (step->code != UW_CODE_UNSEEN || uw_arch_follows_prologue(walk));
}

/* Sets @step->rule, if the frame pointer or the code around the IP shows the caller. */
static void guess_rule(struct uw_walk *walk, struct uw_step *step)
{
	const struct uw_rule *rule;
	enum uw_owner owner;
	bool is_leaf;

	step->guess = true;
	walk->code_unread = false;
	rule = find_rule(walk);
	if (!rule)
		return;

	if (!UW_HAS_FRAME_RECORDS || !follows_record(rule)) {
		/* What the code ahead says of a link register is no proof. */
		if (UW_FIXED_RA_SLOT || !walk->frame.exact || step->trust != UW_TRUST_NEVER)
			step->rule = rule;
		step->keeps_fp = !UW_HAS_FRAME_RECORDS && step->rule;
		return;
	}

	if (!may_point_to_frame(walk)) {
		/* A chain of frame pointers ends in 0. Outside such a chain, 0 is just a number. */
		if (!walk->frame.fp && walk->frame.guessed)
			step->end = UNWIND_USER_NULL_CALLER;
		walk->needs_tracking |= uw_fp_is_left_behind(walk);
		return;
	}

	owner = uw_find_owner(walk, &is_leaf);
	step->keeps_fp = owner == UW_OWNER_CURRENT;
	if (step->keeps_fp || (owner == UW_OWNER_UNKNOWN && is_trusted(walk, step)))
		step->rule = rule;
	else if (is_leaf && step->trust != UW_TRUST_NEVER)
		step->rule = uw_arch_leaf_rule(walk);
}

bool uw_fp_step(struct uw_walk *walk, struct uw_step *step)
{
	if (UW_WALKS_OWN_STACK || step->code == UW_CODE_NONE ||
	    (step->code == UW_CODE_NOT_READY && !walk->impatient))
		return false;

	guess_rule(walk, step);
	return true;
}

/**
 * uw_override_by_fp() - replace a table's rule that has failed, as wrong CFI does
 * @walk: the walk
 * @step: gets the frame pointer's rule, if that leads to a caller
 * @trust: in the frame pointer
 *
 * Return: whether it does.
 */
noinline bool uw_override_by_fp(struct uw_walk *walk, struct uw_step *step, enum uw_trust trust)
{
	struct uw_step by_fp = { .trust = trust };
	struct uw_frame caller;

	if (UW_WALKS_OWN_STACK)
		return false;

	guess_rule(walk, &by_fp);
	if (!by_fp.rule)
		return false;

	/* A fiber inherits a record on another stack. And only a record can outweigh a root. */
	if (follows_record(by_fp.rule) ? !uw_fp_is_on_this_stack(walk) :
					 step->table_rule->kind == UW_RULE_ROOT)
		return false;
	if (uw_find_caller(walk, by_fp.rule, &caller) || !uw_is_caller(walk, &caller, true))
		return false;

	step->rule = by_fp.rule;
	step->guess = true;
	return true;
}
