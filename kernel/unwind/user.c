// SPDX-License-Identifier: GPL-2.0
/*
 * The walker. For each frame it asks the frame types in turn for a rule, checks that the
 * frame is real, records it, and has apply.c move on to the caller.
 *
 * To add a frame type, give it a file, a name in the enum and a case in the switch.
 */
#include <unwind_user/cache.h>

#include "hotspot.h"

/* What entry code may take off the stack; and a whole frame, where only its record is known. */
#define STACK_ALIGNMENT		16
#define FIRST_FRAME_SIZE	128

/* In the order in which they are asked. */
enum uw_frame_type {
	UW_FRAME_SIGNAL,
	UW_FRAME_SFRAME,
	UW_FRAME_FP,
	UW_NR_FRAME_TYPES
};

static __always_inline bool ask_for_rule(struct uw_walk *walk, enum uw_frame_type type,
					 struct uw_step *step)
{
	switch (type) {
	case UW_FRAME_SIGNAL:
		return uw_signal_step(walk, step);
	case UW_FRAME_SFRAME:
		return uw_sframe_step(walk, step);
	case UW_FRAME_FP:
		return uw_fp_step(walk, step);
	default:
		return false;
	}
}

/* Return: whether the walk ends here. Otherwise @step may have got another rule. */
static bool is_root(struct uw_walk *walk, struct uw_step *step)
{
	const struct uw_rule *rule = step->table_rule;
	const struct uw_frame *frame = &walk->frame;

	if (rule->flags & UW_RULE_ROOT_IN_CHILD)
		return frame->exact && walk->others && !walk->others->gpr[UW_REG_RESULT];
	if (rule->flags & UW_RULE_ROOT_IF_NULL && rule->cfa.op == UW_OP_VALUE)
		return !uw_override_by_fp(walk, step, UW_TRUST_ALWAYS);
	if (rule->kind != UW_RULE_ROOT)
		return false;

	/* A fiber's base is only returned to, and has the frame pointer of whoever made it. */
	if (likely(!frame->fp) || !UW_HAS_FRAME_RECORDS ||
	    (!frame->exact && !uw_may_follow_call(walk, frame->ip)) ||
	    !uw_override_by_fp(walk, step, UW_TRUST_NEVER))
		return true;

	/* Without the code, it may be either. */
	if (!frame->exact && !walk->impatient && !uw_follows_call(walk, frame->ip)) {
		step->rule = NULL;
		step->end = UNWIND_USER_UNREADABLE;
	}
	return false;
}

/* Whether the current frame is one that the task has really been through. */
static bool is_credible(struct uw_walk *walk, struct uw_step *step)
{
	const struct uw_frame *frame = &walk->frame;

	if (frame->ip >= walk->user_end)
		return false;
	if (frame->exact)
		return true;
	if (step->code == UW_CODE_NONE) {
		if (!uw_is_in_protected_code(walk))
			return false;
		walk->needs_tracking |= !frame->by_fp;
		step->code = UW_CODE_GENERATED;
		return uw_fp_step(walk, step);
	}
	if (step->code == UW_CODE_NOT_READY)
		return !frame->guessed || walk->impatient;
	if (UW_WALKS_OWN_STACK && !frame->guessed)
		return true;
	if (uw_may_return_to(walk, step->table_rule))
		return true;

	/* A table has the last word, unless the frame pointer does better. */
	walk->needs_tracking = true;
	return !frame->guessed;
}

/*
 * Hand-made stacks end in a null return address. But any pointer to zeroed memory looks like that,
 * so after a guess require a null FP too, an earlier caller, and no change of stacks.
 */
static bool is_null_caller(const struct uw_walk *walk)
{
	const struct uw_frame *frame = &walk->frame;

	return !frame->guessed || (!frame->fp && walk->nr_frames > 1 && frame->sp != walk->sp_low);
}

/* An entry point may leave no frame, as musl's on arm64 does: it clears x30 and jumps. */
static bool is_at_first_sp(const struct uw_walk *walk)
{
	unsigned long slack = uw_sp_is_lost(&walk->frame) ? FIRST_FRAME_SIZE :
							    UW_ENTRY_CFA + STACK_ALIGNMENT;

	return !UW_WALKS_OWN_STACK && walk->first_sp - walk->frame.sp <= slack;
}

/* A frame pointer just below the return address points at a record, whatever the CFI says. */
static bool contradicts_record(struct uw_walk *walk, const struct uw_frame *caller)
{
	unsigned long record = walk->frame.fp, word = uw_word_size(walk), fp, ra;

	return UW_FIXED_RA_SLOT && !caller->exact && caller->sp == record + 2 * word &&
	       uw_read_pointer(walk, record, &fp) && uw_read_pointer(walk, record + word, &ra) &&
	       (fp != caller->fp || ra != caller->ip);
}

/* Lets the frame pointer replace a table's rule that leads to no caller. */
static noinline void check_rule(struct uw_walk *walk, struct uw_step *step)
{
	struct uw_frame caller;

	switch (uw_find_caller(walk, step->rule, &caller)) {
	case UW_KNOWN:
		if (contradicts_record(walk, &caller))
			uw_override_by_fp(walk, step, UW_TRUST_ALWAYS);
		else if (!uw_is_caller(walk, &caller, false))
			uw_override_by_fp(walk, step, UW_TRUST_AS_KERNEL);
		break;
	case UW_NO_CALLER:
		break;
	default:
		/* Code that moves its return address to a register has no record. */
		if (!UW_HAS_FRAME_RECORDS || step->rule->ra.op != UW_OP_VALUE ||
		    step->rule->ra.base == uw_arch_leaf_rule(walk)->ra.base)
			uw_override_by_fp(walk, step, UW_TRUST_NEVER);
	}
}

static void note_missed_table(struct uw_walk *walk)
{
	walk->missed_at = walk->missed_at ?: walk->frame.ip - !walk->frame.exact;
}

/* Follows @step from the frame that has just been recorded. Return: whether to go on. */
static bool move_to_caller(struct uw_walk *walk, struct uw_step *step)
{
	/* Generated code needs no rules if it keeps a frame pointer. */
	if (unlikely(!step->table_rule) && (step->code == UW_CODE_NOT_READY ||
					    (step->code == UW_CODE_UNSEEN && !step->keeps_fp))) {
		note_missed_table(walk);
		if (!walk->impatient)
			return uw_stop(walk, UNWIND_USER_NOT_READY);
	}
	if (!step->rule)
		return uw_stop(walk, step->end);
	if (step->rule->kind == UW_RULE_SIGNAL)
		return uw_leave_signal_frame(walk);

	if (unlikely(walk->tracking) && !step->guess)
		check_rule(walk, step);
	if (likely(uw_apply_rule(walk, step->rule, step->guess)))
		return true;

	/* CFI that has lost count of the pushes finds what callees have left below SP. */
	if (walk->tracking && !step->guess && walk->end == UNWIND_USER_BAD_TABLE &&
	    uw_override_by_fp(walk, step, UW_TRUST_AS_KERNEL))
		return uw_apply_rule(walk, step->rule, true);

	walk->needs_tracking |= !UW_WALKS_OWN_STACK && !step->guess &&
				walk->end != UNWIND_USER_ROOT;
	return false;
}

/* For a frame that is not real. A second pass tries the frame pointer instead of the rule. */
static bool stop_before_frame(struct uw_walk *walk, enum unwind_user_end end)
{
	walk->needs_tracking |= !UW_WALKS_OWN_STACK && !walk->frame.by_fp;
	return uw_stop(walk, end);
}

static noinline bool stop_at_null(struct uw_walk *walk)
{
	if (is_at_first_sp(walk))
		return uw_stop(walk, UNWIND_USER_ROOT);
	return stop_before_frame(walk, is_null_caller(walk) ? UNWIND_USER_NULL_CALLER :
							      UNWIND_USER_NO_RULE);
}

/*
 * HotSpot's frames come with their callers instead of rules, since no formula may hold in the
 * middle of a stub. No other type gets a say in its code cache. Return: whether to go on.
 */
static noinline bool walk_code_cache(struct uw_walk *walk)
{
	struct uw_hotspot_step step;

	do {
		walk->recorded = false;
		if (walk->frame.in_java_call && !uw_is_resumed(walk))
			uw_hotspot_walk(walk);
		if (!uw_hotspot_step(walk, &step))
			return uw_stop(walk, step.end);

		if (walk->marks) {
			walk->marks[walk->nr_frames].sp = walk->frame.sp;
			walk->marks[walk->nr_frames].note = step.note;
		}
		walk->frames[walk->nr_frames++] = walk->frame.ip;
		walk->recorded = true;
		if (walk->nr_frames == walk->max_frames)
			return uw_stop(walk, UNWIND_USER_DEPTH_LIMIT);
		if (!step.caller.ip)
			return uw_stop(walk, step.end);

		/* Java code preserves no registers. */
		walk->frame = step.caller;
		walk->others = walk->tracking ? &walk->tracked : NULL;
		walk->known = 0;
	} while (uw_in_code_cache(walk, walk->frame.ip));
	return true;
}

/* Records the frame and moves to its caller. Return: whether to go on. */
static noinline bool walk_one_frame(struct uw_walk *walk, enum uw_code code,
				    const struct uw_rule *rule)
{
	struct uw_step step = { code, rule, .end = UNWIND_USER_NO_RULE };
	struct uw_frame *frame = &walk->frame;
	enum uw_frame_type type = 0;

	while (type < UW_NR_FRAME_TYPES && !ask_for_rule(walk, type, &step))
		type++;

	if (!is_credible(walk, &step)) {
		if (step.code == UW_CODE_NOT_READY)
			note_missed_table(walk);
		return stop_before_frame(walk, frame->guessed ? UNWIND_USER_NO_RULE :
								UNWIND_USER_BAD_TABLE);
	}

	rule = step.table_rule;
	if (rule && (rule->kind == UW_RULE_SIGNAL || rule->flags & UW_RULE_INTERRUPTS) &&
	    walk->nr_signals < UW_MAX_SIGNAL_FRAMES)
		walk->signals[walk->nr_signals++] = walk->nr_frames;
	if (!UW_WALKS_OWN_STACK && unlikely(walk->marks))
		walk->marks[walk->nr_frames] = (struct uw_mark){ .sp = frame->sp };
	walk->frames[walk->nr_frames++] = frame->ip;
	walk->recorded = true;

	if (step.code == UW_CODE_NONE)
		return stop_before_frame(walk, UNWIND_USER_NO_RULE);
	if (rule && is_root(walk, &step))
		return uw_stop(walk, UNWIND_USER_ROOT);
	if (walk->nr_frames == walk->max_frames)
		return uw_stop(walk, UNWIND_USER_DEPTH_LIMIT);
	return move_to_caller(walk, &step);
}

/*
 * Deals with a frame that the rule cache has not. If it has @missed, and takes the rule now, the
 * frame is left to it, and *@packed is set. Return: whether to go on.
 */
static __always_inline bool look_up_frame(struct uw_walk *walk, bool missed, u64 *packed)
{
	struct uw_frame *frame = &walk->frame;
	const struct uw_rule *rule = NULL;
	unsigned long ip = frame->ip;
	enum uw_code code;

	if (UW_WALKS_OWN_STACK && missed) {
		*packed = uw_find_under_other_salt(walk);
		if (*packed)
			return true;
	}

	walk->recorded = false;
	if (unlikely(!frame->ip) && !frame->exact)
		return stop_at_null(walk);
	if (!UW_WALKS_OWN_STACK && !frame->exact)
		frame->ip = uw_real_return_address(walk, ip, frame->sp);
	if (uw_has_jvm(walk) && uw_hotspot_claims(walk))
		return walk_code_cache(walk);

	/* A call may be the last instruction of its function, so look just before its return. */
	code = uw_find_code(walk, frame->ip - !frame->exact, &rule);
	if (likely(missed && frame->ip == ip && ip < walk->user_end &&
		   code == UW_CODE_FOUND && rule))
		*packed = uw_cache_store(walk, rule);
	return likely(*packed) || walk_one_frame(walk, code, rule);
}

static void start_at_top(struct uw_walk *walk, bool tracking)
{
	uw_enter_interrupted(walk, walk->regs);
	if (UW_WALKS_OWN_STACK && walk->after_call)
		walk->frame.exact = false;
	walk->nr_frames = 0;
	walk->nr_signals = 0;
	walk->nr_stretches = 0;
	walk->tracking = tracking;
	walk->needs_tracking = false;
	walk->missed_at = 0;
	walk->nr_searched = 0;
	walk->looking_ahead = false;
	walk->sp_low = walk->frame.sp;
	walk->sp_limit = walk->user_end - UW_CACHE_REACH;
}

static void walk_to_end(struct uw_walk *walk, bool tracking)
{
	bool cached = walk->cache && !walk->compat && !tracking;
	enum uw_cache_end end;
	u64 packed = 0;

	if (uw_has_jvm(walk))
		uw_hotspot_begin(walk);
	if (likely(!tracking) || !uw_is_resumed(walk))
		start_at_top(walk, tracking);
	else if (walk->others)
		walk->others = &walk->tracked;

	do {
		end = UW_CACHE_DECLINED;
		if (likely(cached) && !uw_sp_is_lost(&walk->frame))
			end = uw_cache_walk(walk, packed);
		packed = 0;
	} while (end == UW_CACHE_ROOT ? uw_stop(walk, UNWIND_USER_ROOT) :
					look_up_frame(walk, end == UW_CACHE_MISSED, &packed));
}

/**
 * uw_walk() - walk a stack
 * @walk: see &struct uw_walk for what goes in and what comes out
 *
 * Few stacks need more registers than IP, SP and FP past the first frame, or have a rule that
 * leads nowhere. Those are walked a second time, with more care, so that no others pay for it.
 * Either pass takes at most two steps for each frame that there is room for.
 *
 * Context: Whatever the functions that the caller supplies allow.
 */
void uw_walk(struct uw_walk *walk)
{
	bool tracking = !UW_WALKS_OWN_STACK && walk->mode != UW_WALK_ONCE;

	/* A loop, so that the one call is inlined. */
	do {
		walk_to_end(walk, tracking);
		tracking = !tracking && walk->needs_tracking;
	} while (unlikely(tracking));
}

/**
 * uw_walk_pause() - prepare to go on later from the frame whose table is not ready
 * @walk: a resumable walk that has just ended in %UNWIND_USER_NOT_READY, and was not impatient
 *
 * uw_walk() can then be called on any copy of @walk, whose @frames holds the frames so far.
 * It needs the stack from the current frame up, and the code around each return address.
 */
void uw_walk_pause(struct uw_walk *walk)
{
	const struct uw_rule *rule;

	walk->code_unread = false;
	rule = walk->frame.exact ? uw_arch_frame_pointer_rule(walk) : NULL;
	walk->paused_unread = walk->code_unread;

	/* The frame is looked at again. */
	walk->nr_frames -= walk->recorded;
	if (walk->others)
		walk->tracked = *walk->others;

	walk->paused_at = walk->nr_frames;
	walk->made_rule = rule ? *rule : (struct uw_rule){ .kind = UW_RULE_STOP };
	walk->missed_at = 0;
	walk->mode = UW_WALK_RESUMED;
}
