// SPDX-License-Identifier: GPL-2.0
/* Frames in code without a table, which may keep a frame pointer. This is the last resort. */
#include "frame.h"

/*
 * A frame pointer may lead down to another stack, as Go's does. Just below the
 * stack pointer, though, it leads only to frames that have returned.
 */
#define DEAD_STACK	(8UL << 10)

static bool may_point_to_frame(const struct uw_walk *walk)
{
	const struct uw_frame *frame = &walk->frame;

	return frame->fp && !(frame->fp % (walk->compat ? sizeof(u32) : sizeof(long))) &&
	       (frame->fp + UW_FP_BELOW_SP >= frame->sp || frame->sp - frame->fp > DEAD_STACK);
}

/* The rule for interrupted code depends on what follows it, which a resumed walk cannot read. */
static const struct uw_rule *find_rule(struct uw_walk *walk)
{
	if (likely(!uw_is_resumed(walk)) || !walk->frame.exact)
		return uw_arch_frame_pointer_rule(walk);
	if (walk->nr_frames != walk->paused_at || walk->made_rule.kind != UW_RULE_STEP)
		return NULL;
	return &walk->made_rule;
}

bool uw_fp_step(struct uw_walk *walk, struct uw_step *step)
{
	const struct uw_rule *rule;

	if (step->code == UW_CODE_NONE || (step->code == UW_CODE_NOT_READY && !walk->impatient))
		return false;

	rule = find_rule(walk);
	if (!rule || (UW_READS_PROLOGUES && step->unconverted && rule->cfa.base == UW_REG_FP &&
		      !uw_arch_keeps_frame_pointer(walk)))
		return false;

	step->guess = true;
	if (rule->cfa.base != UW_REG_FP || may_point_to_frame(walk))
		step->rule = rule;
	/* A chain of frame pointers ends in 0. Outside such a chain, 0 is just a number. */
	else if (!walk->frame.fp && walk->frame.guessed)
		step->end = UNWIND_USER_ROOT;
	return true;
}
