// SPDX-License-Identifier: GPL-2.0
/*
 * The walker. For each frame it asks the frame types in turn for a rule: signal
 * frame, table, frame pointer. One function applies whichever it gets.
 *
 * The stack and the tables belong to the task, so nothing in them is trusted. A
 * frame is recorded only if it lies in executable memory, and no stack pointer
 * is visited twice.
 */
#include <unwind_user/cache.h>

/*
 * A frame pointer may lead down to another stack, as Go's does. Just below the
 * stack pointer, though, it leads only to frames that have returned.
 */
#define DEAD_STACK	(8UL << 10)
/* An unreadable frame pointer further up than this is taken for a plain number. */
#define LIVE_STACK	(8UL << 20)

#define ALL_REGS	(BIT_ULL(UW_NR_REGS) - 1)

static const struct uw_rule signal_rule = { .kind = UW_RULE_SIGNAL };

/* Return: %false, which is how each step says that the walk is over. */
static bool stop(struct uw_walk *walk, enum unwind_user_end end)
{
	walk->end = walk->missed_table ? UNWIND_USER_NOT_READY : end;
	return false;
}

/* For a step that led nowhere: a guess was only that, but a table was wrong. */
static bool stop_astray(struct uw_walk *walk, bool guess)
{
	return stop(walk, guess ? UNWIND_USER_NO_RULE : UNWIND_USER_BAD_TABLE);
}

static void enter_interrupted(struct uw_walk *walk, const struct uw_regs *regs)
{
	walk->frame = (struct uw_frame){
		.ip = regs->ip,
		.sp = uw_arch_untag(regs->gpr[UW_REG_SP], walk->user_end),
		.fp = uw_arch_untag(regs->gpr[UW_REG_FP], walk->user_end),
		.exact = true,
	};
	walk->others = regs;
	walk->known = ALL_REGS;
}

/*
 * Admits @sp as the next frame's, unless the walk has been there. The gap below
 * another stack does not count as visited, since a third may lie in it. A large
 * frame looks like such a gap, so gaps may use up only half of the switches.
 */
static bool move_to(struct uw_walk *walk, unsigned long sp, bool same_stack)
{
	bool gap = !same_stack && sp - walk->frame.sp > UW_STACK_DISTANCE &&
		   walk->nr_stretches < UW_MAX_STACK_SWITCHES / 2;
	unsigned long limit = walk->user_end - UW_CACHE_REACH;
	unsigned int i;

	if (sp > walk->frame.sp && sp <= walk->sp_limit && !gap)
		return true;
	if (sp > limit || walk->nr_stretches == UW_MAX_STACK_SWITCHES)
		return false;

	walk->stretches[walk->nr_stretches++] = (struct uw_stretch){ walk->sp_low, walk->frame.sp };
	for (i = 0; i < walk->nr_stretches; i++) {
		if (sp < walk->stretches[i].low)
			limit = min(limit, walk->stretches[i].low - 1);
		else if (sp <= walk->stretches[i].high)
			return false;
	}
	walk->sp_low = sp;
	walk->sp_limit = limit;
	return true;
}

static bool get_register(struct uw_walk *walk, u8 reg, unsigned long *value)
{
	if (reg == UW_REG_SP || reg == UW_REG_FP) {
		*value = reg == UW_REG_SP ? walk->frame.sp : walk->frame.fp;
		return true;
	}
	if (reg >= UW_NR_REGS)
		return false;
	if (!walk->others) {
		walk->needs_tracking = UW_FOLLOWS_REGS;
		return false;
	}
	*value = walk->others->gpr[array_index_nospec(reg, UW_NR_REGS)];
	return walk->known & BIT_ULL(reg);
}

enum outcome {
	KNOWN,
	LOST,		/* it needs a register that is not known */
	UNREADABLE,
};

/* @extra is the CFA for a formula that is based on it, else something to add to the base. */
static enum outcome evaluate(struct uw_walk *walk, struct uw_formula formula, unsigned long extra,
			     unsigned long *value)
{
	unsigned long base = 0;

	if (formula.op == UW_OP_UNKNOWN ||
	    (formula.base != UW_BASE_CFA && !get_register(walk, formula.base, &base)))
		return LOST;

	*value = uw_arch_untag(base, walk->user_end) + extra + formula.offset;
	if (formula.op == UW_OP_LOAD) {
		if (!uw_read(walk, *value, value))
			return UNREADABLE;
		*value = walk->compat ? uw_arch_compat_word(*value) :
					uw_arch_untag(*value, walk->user_end);
	}
	return KNOWN;
}

static enum outcome evaluate_cfa(struct uw_walk *walk, const struct uw_rule *rule,
				 unsigned long *cfa)
{
	unsigned long index = 0;
	enum outcome outcome;

	if ((rule->cfa.base == UW_REG_FP && !walk->frame.fp) ||
	    (rule->cfa_scale && !get_register(walk, rule->cfa_index, &index)))
		return LOST;

	outcome = evaluate(walk, rule->cfa, index * rule->cfa_scale, cfa);
	if (outcome == KNOWN)
		*cfa += rule->cfa_addend;
	return outcome;
}

static enum outcome evaluate_register(struct uw_walk *walk, struct uw_formula formula,
				      unsigned long cfa, unsigned long *value)
{
	return evaluate(walk, formula, formula.base == UW_BASE_CFA ? cfa : 0, value);
}

/*
 * In GCC's realigning epilogue, the CFI goes on saying that the frame pointer
 * points at its own saved value after it has been restored. By then it points
 * outside the frame.
 */
static bool fp_is_restored(const struct uw_frame *frame, const struct uw_rule *rule,
			   unsigned long cfa)
{
	return uw_formula_is(rule->fp, UW_OP_LOAD, UW_REG_FP) && rule->cfa.base != UW_REG_FP &&
	       frame->exact && (frame->fp < frame->sp || frame->fp >= cfa);
}

static enum outcome evaluate_caller(struct uw_walk *walk, const struct uw_rule *rule,
				    unsigned long cfa, struct uw_frame *caller)
{
	enum outcome outcome;

	/* Any call since would have overwritten a return address kept in a register. */
	if (rule->ra.op != UW_OP_LOAD && !walk->frame.exact)
		return LOST;

	outcome = evaluate_register(walk, rule->ra, cfa, &caller->ip);
	if (outcome == KNOWN)
		outcome = evaluate_register(walk, rule->sp, cfa, &caller->sp);
	if (outcome != KNOWN)
		return outcome;

	if (fp_is_restored(&walk->frame, rule, cfa)) {
		caller->fp = walk->frame.fp;
		return KNOWN;
	}

	/* Most callers can do without the frame pointer. */
	outcome = evaluate_register(walk, rule->fp, cfa, &caller->fp);
	if (outcome == UNREADABLE && rule->fp.base == UW_BASE_CFA)
		return UNREADABLE;
	if (outcome != KNOWN)
		caller->fp = 0;
	return KNOWN;
}

/*
 * Scratch registers stay as they are: CFI that uses one across a call says that
 * the callee leaves it alone. What follows from it is checked like a guess.
 */
static void track_registers(struct uw_walk *walk, const struct uw_rule *rule, unsigned long cfa)
{
	static const u8 saved_regs[] = UW_SAVED_REGS;
	unsigned int i;

	if (walk->others != &walk->tracked) {
		walk->tracked = *walk->others;
		walk->others = &walk->tracked;
	}

	for (i = 0; i < ARRAY_SIZE(saved_regs); i++) {
		unsigned int place = rule->saved >> (i * UW_SAVED_BITS) & UW_SAVED_MAX;
		u8 reg = saved_regs[i];

		if (place == UW_SAVED_UNCHANGED)
			continue;
		walk->known &= ~BIT_ULL(reg);
		if (place != UW_SAVED_UNKNOWN &&
		    uw_read(walk, cfa - place * sizeof(long), &walk->tracked.gpr[reg]))
			walk->known |= BIT_ULL(reg);
	}
}

static bool apply_rule(struct uw_walk *walk, const struct uw_rule *rule, bool guess)
{
	const struct uw_frame *frame = &walk->frame;
	struct uw_frame caller = {};
	enum outcome outcome;
	unsigned long cfa = 0;

	outcome = evaluate_cfa(walk, rule, &cfa);
	if (outcome == KNOWN)
		outcome = evaluate_caller(walk, rule, cfa, &caller);
	if (outcome == LOST || (outcome == UNREADABLE && guess && cfa - frame->sp > LIVE_STACK))
		return stop(walk, UNWIND_USER_NO_RULE);
	if (outcome == UNREADABLE)
		return stop(walk, UNWIND_USER_UNREADABLE);

	/* An interrupted function may have nothing on the stack, not even its return address. */
	if (caller.sp != frame->sp || !frame->exact) {
		bool same_stack = uw_formula_is(rule->cfa, UW_OP_VALUE, UW_REG_SP) &&
				  uw_formula_is(rule->sp, UW_OP_VALUE, UW_BASE_CFA);

		if ((same_stack && caller.sp < frame->sp) || !move_to(walk, caller.sp, same_stack))
			return stop_astray(walk, guess);
	}

	caller.guessed = guess || (rule->cfa.base != UW_REG_SP && rule->cfa.base != UW_REG_FP);
	caller.sp_is_bound = rule->flags & UW_RULE_SP_IS_BOUND;
	if (walk->tracking)
		track_registers(walk, rule, cfa);
	else
		walk->others = NULL;
	walk->frame = caller;
	return true;
}

static bool sp_is_lost(const struct uw_frame *frame)
{
	return UW_MAY_LOSE_SP && frame->sp_is_bound;
}

static bool apply_table_rule(struct uw_walk *walk, const struct uw_rule *rule)
{
	bool guess = sp_is_lost(&walk->frame) && rule->cfa.base != UW_REG_FP;

	if (UW_MAY_LOSE_SP && guess)
		rule = uw_arch_rule_without_sp(walk, rule);
	return rule ? apply_rule(walk, rule, guess) : stop(walk, UNWIND_USER_NO_RULE);
}

static bool leave_signal_frame(struct uw_walk *walk)
{
	if (!uw_arch_read_signal_frame(walk, &walk->tracked))
		return stop(walk, UNWIND_USER_UNREADABLE);

	uw_leave_probe_stub(walk, &walk->tracked);
	if (!move_to(walk, uw_arch_untag(walk->tracked.gpr[UW_REG_SP], walk->user_end), false))
		return stop(walk, UNWIND_USER_UNREADABLE);

	enter_interrupted(walk, &walk->tracked);
	return true;
}

static bool follow_frame_pointer(struct uw_walk *walk, bool cacheable)
{
	const struct uw_rule *rule = uw_arch_frame_pointer_rule(walk);
	const struct uw_frame *frame = &walk->frame;

	if (!rule)
		return stop(walk, UNWIND_USER_NO_RULE);

	/* An interrupted frame's rule depends on its code, which a JIT may rewrite. */
	if (cacheable && !frame->exact)
		uw_cache_store(walk, rule, true);

	if (rule->cfa.base == UW_REG_FP) {
		/* A chain of frame pointers ends in 0. Without a chain, 0 is any number. */
		if (!frame->fp)
			return stop(walk, frame->guessed ? UNWIND_USER_ROOT : UNWIND_USER_NO_RULE);
		if (frame->fp % (walk->compat ? sizeof(u32) : sizeof(long)) ||
		    (frame->fp + UW_FP_BELOW_SP < frame->sp && frame->sp - frame->fp <= DEAD_STACK))
			return stop(walk, UNWIND_USER_NO_RULE);
	}
	return apply_rule(walk, rule, true);
}

static bool is_root(const struct uw_walk *walk, const struct uw_rule *rule)
{
	if (rule->flags & UW_RULE_ROOT_IN_CHILD)
		return walk->frame.exact && !walk->others->gpr[UW_REG_RESULT];
	return rule->kind == UW_RULE_ROOT;
}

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

/* Whether the current frame is one that the task has really been through. */
static bool is_credible(struct uw_walk *walk, enum uw_code code, const struct uw_rule *rule)
{
	const struct uw_frame *frame = &walk->frame;

	if (frame->ip >= walk->user_end)
		return false;
	if (frame->exact)
		return true;
	if (code == UW_CODE_NONE)
		return false;
	if (!frame->guessed)
		return true;
	if (code == UW_CODE_NOT_READY)
		return walk->impatient;
	return uw_may_return_to(walk, rule);
}

/*
 * Hand-made stacks end in a null return address. But any pointer to zeroed memory
 * looks like the end of a chain, so that must be a caller's, and on its stack.
 */
static bool null_is_root(const struct uw_walk *walk)
{
	const struct uw_frame *frame = &walk->frame;

	return !frame->guessed || (!frame->fp && walk->nr_frames > 1 && frame->sp != walk->sp_low);
}

/* The cache's loop applies a rule far faster. It may decline, so it gets one try a frame. */
static bool hand_back_to_cache(struct uw_walk *walk, const struct uw_rule *rule)
{
	if (!uw_cache_store(walk, rule, false) || walk->tracking ||
	    walk->handed_back == walk->nr_frames)
		return false;

	walk->handed_back = walk->nr_frames;
	return true;
}

/* Records the current frame and moves to its caller, or caches its rule. Return: "go on". */
static bool step(struct uw_walk *walk)
{
	struct uw_frame *frame = &walk->frame;
	const struct uw_rule *rule = NULL;
	bool signal, cacheable;
	enum uw_code code;

	if (!frame->exact && !frame->ip)
		return stop(walk, null_is_root(walk) ? UNWIND_USER_ROOT : UNWIND_USER_NO_RULE);
	if (!frame->exact)
		frame->ip = uw_real_return_address(walk, frame->ip, frame->sp);

	/* A call may be the last instruction of its function; a trampoline was never called. */
	signal = uw_arch_in_signal_trampoline(walk);
	code = uw_find_code(walk, frame->ip - !(frame->exact || signal), &rule);
	if (signal)
		rule = &signal_rule;
	else if (walk->compat)
		rule = NULL;

	if (!is_credible(walk, code, rule))
		return code == UW_CODE_NOT_READY ? stop(walk, UNWIND_USER_NOT_READY) :
						   stop_astray(walk, frame->guessed);

	cacheable = walk->cache && code == UW_CODE_FOUND && !walk->compat && !sp_is_lost(frame);
	if (rule && cacheable && hand_back_to_cache(walk, rule))
		return true;

	if (rule && rule->kind == UW_RULE_SIGNAL && walk->nr_signals < UW_MAX_SIGNAL_FRAMES)
		walk->signals[walk->nr_signals++] = walk->nr_frames;
	walk->frames[walk->nr_frames++] = frame->ip;

	if (code == UW_CODE_NONE)
		return stop(walk, UNWIND_USER_NO_RULE);
	if (rule && is_root(walk, rule))
		return stop(walk, UNWIND_USER_ROOT);
	if (walk->nr_frames == walk->max_frames)
		return stop(walk, UNWIND_USER_DEPTH_LIMIT);

	if (!rule) {
		walk->missed_table |= code == UW_CODE_NOT_READY;
		if (walk->missed_table && !walk->impatient)
			return stop(walk, UNWIND_USER_NOT_READY);
		return follow_frame_pointer(walk, cacheable);
	}

	switch (rule->kind) {
	case UW_RULE_STEP:
		return apply_table_rule(walk, rule);
	case UW_RULE_SIGNAL:
		return leave_signal_frame(walk);
	default:
		return stop(walk, UNWIND_USER_NO_RULE);
	}
}

static void walk_from_top(struct uw_walk *walk, bool tracking)
{
	bool cached = walk->cache && !walk->compat && !tracking;

	enter_interrupted(walk, walk->regs);
	if (UW_WALKS_OWN_STACK && walk->after_call)
		walk->frame.exact = false;
	walk->nr_frames = 0;
	walk->nr_signals = 0;
	walk->nr_stretches = 0;
	walk->tracking = tracking;
	walk->needs_tracking = false;
	walk->missed_table = false;
	walk->handed_back = walk->max_frames;
	walk->sp_low = walk->frame.sp;
	walk->sp_limit = walk->user_end - UW_CACHE_REACH;

	do {
		if (cached && !sp_is_lost(&walk->frame) && uw_cache_walk(walk)) {
			stop(walk, UNWIND_USER_ROOT);
			break;
		}
	} while (step(walk));
}

/**
 * uw_walk() - walk a stack
 * @walk: see &struct uw_walk for what goes in and what comes out
 *
 * Few stacks need more registers than IP, SP and FP past the first frame. Those
 * that do are walked a second time, so that no others pay for following them.
 * Either pass takes at most two steps for each frame that there is room for.
 *
 * Context: Whatever the functions that the caller supplies allow.
 */
void uw_walk(struct uw_walk *walk)
{
	bool tracking = false;

	/* A loop, so that the one call is inlined. */
	do {
		walk_from_top(walk, tracking);
		tracking = !tracking && walk->needs_tracking;
	} while (unlikely(tracking));
}
