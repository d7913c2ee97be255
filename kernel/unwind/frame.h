/* SPDX-License-Identifier: GPL-2.0 */
/* What the dispatch in user.c shares with the frame types and with apply.c. */
#ifndef _UNWIND_USER_FRAME_H
#define _UNWIND_USER_FRAME_H

#include <unwind_user/walk.h>

/**
 * struct uw_step - what the frame types have found out about the current frame
 * @code: whether its address is executable
 * @table_rule: what is known of that code, for the checks and the rule cache; or %NULL
 * @rule: the rule to apply, or %NULL if the walk has to end here
 * @guess: no table vouches for @rule
 * @unconverted: the code may have CFI that could not be converted, and so need no frame pointer
 * @end: the reason, if there is no @rule
 */
struct uw_step {
	enum uw_code code;
	const struct uw_rule *table_rule;
	const struct uw_rule *rule;
	bool guess;
	bool unconverted;
	enum unwind_user_end end;
};

/* One for each frame type. Return: whether the frame is of that type; if so, @step is filled in. */
bool uw_signal_step(struct uw_walk *walk, struct uw_step *step);
bool uw_sframe_step(struct uw_walk *walk, struct uw_step *step);
bool uw_fp_step(struct uw_walk *walk, struct uw_step *step);

bool uw_apply_rule(struct uw_walk *walk, const struct uw_rule *rule, bool guess);
bool uw_leave_signal_frame(struct uw_walk *walk);

/* Return: %false, which is how each step says that the walk is over. */
static inline bool uw_stop(struct uw_walk *walk, enum unwind_user_end end)
{
	walk->end = walk->missed_table ? UNWIND_USER_NOT_READY : end;
	return false;
}

/* For a step that led nowhere: after a guess there was no rule; otherwise the table is wrong. */
static inline bool uw_stop_at_bad_step(struct uw_walk *walk, bool guess)
{
	return uw_stop(walk, guess ? UNWIND_USER_NO_RULE : UNWIND_USER_BAD_TABLE);
}

static inline void uw_enter_interrupted(struct uw_walk *walk, const struct uw_regs *regs)
{
	walk->frame = (struct uw_frame){
		.ip = regs->ip,
		.sp = uw_arch_untag(regs->gpr[UW_REG_SP], walk->user_end),
		.fp = uw_arch_untag(regs->gpr[UW_REG_FP], walk->user_end),
		.exact = true,
	};
	walk->others = regs;
	walk->known = BIT_ULL(UW_NR_REGS) - 1;
}

/* On arm64, a frame record gives only a lower bound for the caller's stack pointer. */
static inline bool uw_sp_is_lost(const struct uw_frame *frame)
{
	return UW_MAY_LOSE_SP && frame->sp_is_bound;
}

#endif /* _UNWIND_USER_FRAME_H */
