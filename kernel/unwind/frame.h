/* SPDX-License-Identifier: GPL-2.0 */
/* What the dispatch in user.c shares with the frame types and with apply.c. */
#ifndef _UNWIND_USER_FRAME_H
#define _UNWIND_USER_FRAME_H

#include <unwind_user/walk.h>

/* When the frame pointer may be followed, if nothing shows whose it is. */
enum uw_trust {
	UW_TRUST_IF_CHECKED,	/* the converter saw nothing against it; see uw_lacks_evidence() */
	UW_TRUST_ALWAYS,	/* the table's rule is worse */
	UW_TRUST_AS_KERNEL,	/* only in a walk that stands in for the kernel's own */
	UW_TRUST_NEVER,
};

/**
 * struct uw_step - what the frame types have found out about the current frame
 * @code: whether its address is executable
 * @table_rule: what is known of that code, for the checks and the rule cache; or %NULL
 * @rule: the rule to apply, or %NULL if the walk has to end here
 * @guess: no table vouches for @rule
 * @keeps_fp: @rule follows a frame pointer that is known to be this function's
 * @trust: in the frame pointer
 * @end: the reason, if there is no @rule
 */
struct uw_step {
	enum uw_code code;
	const struct uw_rule *table_rule;
	const struct uw_rule *rule;
	bool guess;
	bool keeps_fp;
	enum uw_trust trust;
	enum unwind_user_end end;
};

/* One for each frame type. Return: whether the frame is of that type; if so, @step is filled in. */
bool uw_signal_step(struct uw_walk *walk, struct uw_step *step);
bool uw_sframe_step(struct uw_walk *walk, struct uw_step *step);
bool uw_fp_step(struct uw_walk *walk, struct uw_step *step);

/* fp.c */
bool uw_override_by_fp(struct uw_walk *walk, struct uw_step *step, enum uw_trust trust);

/* fp_owner.c, only if %UW_HAS_FRAME_RECORDS */
enum uw_owner uw_find_owner(struct uw_walk *walk, bool *is_leaf);
bool uw_has_record_and_caller(struct uw_walk *walk);

/* Whether the current frame is real, though its address is not executable. */
static inline bool uw_is_in_protected_code(struct uw_walk *walk)
{
	return UW_HAS_FRAME_RECORDS && !UW_WALKS_OWN_STACK && uw_has_record_and_caller(walk);
}

/* return_address.c */
bool uw_may_return_to(struct uw_walk *walk, const struct uw_rule *rule);
bool uw_is_caller(struct uw_walk *walk, const struct uw_frame *caller, bool needs_call);

/* apply.c */
enum uw_result {
	UW_KNOWN,
	UW_LOST,		/* it needs a register that is not known */
	UW_UNREADABLE,
	UW_NO_CALLER,		/* see %UW_RULE_ROOT_IF_NULL */
};

enum uw_result uw_find_caller(struct uw_walk *walk, const struct uw_rule *rule,
			      struct uw_frame *caller);
bool uw_apply_rule(struct uw_walk *walk, const struct uw_rule *rule, bool guess);
bool uw_leave_signal_frame(struct uw_walk *walk);

/* Return: %false, which is how each step says that the walk is over. */
static inline bool uw_stop(struct uw_walk *walk, enum unwind_user_end end)
{
	walk->end = walk->missed_at ? UNWIND_USER_NOT_READY : end;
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

static inline unsigned int uw_word_size(const struct uw_walk *walk)
{
	return walk->compat ? sizeof(u32) : sizeof(long);
}

/* Reads an address of the task's own size. */
static inline bool uw_read_pointer(struct uw_walk *walk, unsigned long address,
				   unsigned long *value)
{
	if (!uw_read(walk, address, value))
		return false;

	*value = walk->compat ? uw_arch_compat_word(*value) : uw_arch_untag(*value, walk->user_end);
	return true;
}

static inline bool uw_fp_is_on_this_stack(const struct uw_walk *walk)
{
	return walk->frame.fp + UW_FP_BELOW_SP - walk->frame.sp < UW_STACK_DISTANCE;
}

/* Whether it still points at the callee's record: CFI may fail to say where it was saved. */
static inline bool uw_fp_is_left_behind(const struct uw_walk *walk)
{
	return UW_FIXED_RA_SLOT && walk->frame.fp + 2 * uw_word_size(walk) == walk->frame.sp;
}

#endif /* _UNWIND_USER_FRAME_H */
