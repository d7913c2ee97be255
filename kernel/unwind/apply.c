// SPDX-License-Identifier: GPL-2.0
/*
 * Applies a rule, whichever frame type it came from, and checks the result. The stack and the
 * tables belong to the task, so nothing in them is trusted: a walk that comes back to a stack ends.
 */
#include <unwind_user/cache.h>

#include "frame.h"

/* An unreadable frame pointer further up than this is taken for a plain number. */
#define LIVE_STACK	(8UL << 20)

/*
 * Admits @sp as the next frame's, unless the walk has been there. The gap below another stack
 * does not count as visited, since a third may lie in it. A large frame looks like such a gap,
 * so gaps may fill only half of the stretches. Other changes of stack replace the oldest.
 */
static bool move_to(struct uw_walk *walk, unsigned long sp, bool same_stack)
{
	bool gap = !same_stack && sp - walk->frame.sp > UW_STACK_DISTANCE &&
		   walk->nr_stretches < UW_MAX_STRETCHES / 2;
	unsigned long limit = walk->user_end - UW_CACHE_REACH;
	unsigned int i;

	if (sp > walk->frame.sp && sp <= walk->sp_limit && !gap)
		return true;
	if (sp > limit)
		return false;

	walk->stretches[walk->nr_stretches++ % UW_MAX_STRETCHES] =
		(struct uw_stretch){ walk->sp_low, walk->frame.sp };
	for (i = 0; i < min_t(unsigned int, walk->nr_stretches, UW_MAX_STRETCHES); i++) {
		if (sp < walk->stretches[i].low)
			limit = min(limit, walk->stretches[i].low - 1);
		else if (sp <= walk->stretches[i].high)
			return false;
	}
	walk->sp_low = sp;
	walk->sp_limit = limit;
	return true;
}

static const u8 saved_regs[] = UW_SAVED_REGS;

static bool is_followed(u8 reg)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(saved_regs); i++) {
		if (saved_regs[i] == reg)
			return true;
	}
	return false;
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
		walk->needs_tracking |= UW_FOLLOWS_REGS;
		return false;
	}
	*value = walk->others->gpr[array_index_nospec(reg, UW_NR_REGS)];
	return walk->known & BIT_ULL(reg);
}

/* @extra is the CFA for a formula that is based on it, else something to add to the base. */
static enum uw_result evaluate(struct uw_walk *walk, struct uw_formula formula, unsigned long extra,
			       unsigned long *value)
{
	unsigned long base = 0;

	if (formula.op == UW_OP_UNKNOWN ||
	    (formula.base != UW_BASE_CFA && !get_register(walk, formula.base, &base)))
		return UW_LOST;

	*value = uw_arch_untag(base, walk->user_end) + extra + uw_inner_offset(formula);
	if (formula.op == UW_OP_VALUE)
		return UW_KNOWN;
	if (!uw_read_pointer(walk, *value, value))
		return UW_UNREADABLE;

	*value += uw_outer_offset(formula);
	if (unlikely(formula.op == UW_OP_LOAD_TWICE) && !uw_read_pointer(walk, *value, value))
		return UW_UNREADABLE;
	return UW_KNOWN;
}

static enum uw_result evaluate_cfa(struct uw_walk *walk, const struct uw_rule *rule,
				   unsigned long *cfa)
{
	unsigned long index = 0, depth = 0;
	enum uw_result result;

	if ((rule->cfa.base == UW_REG_FP && !walk->frame.fp) ||
	    (rule->cfa_scale && !get_register(walk, rule->cfa_index, &index)))
		return UW_LOST;

	result = evaluate(walk, rule->cfa, index * rule->cfa_scale, cfa);
	if (unlikely(rule->flags & UW_RULE_ROOT_IF_NULL)) {
		if (result == UW_KNOWN && !*cfa && rule->cfa_index) {
			struct uw_formula other = rule->cfa;

			/* Its outer offset is in the upper half. */
			other.offset += (u32)(rule->cfa_index * sizeof(long)) << 16;
			result = evaluate(walk, other, 0, cfa);
		}
		if (result == UW_KNOWN ? !*cfa : result == UW_LOST && walk->others)
			return UW_NO_CALLER;
	}
	if (result != UW_KNOWN)
		return result;
	if (unlikely(rule->flags & UW_RULE_LESS_DEPTH) &&
	    !uw_read(walk, walk->frame.sp + rule->cfa_index * sizeof(long), &depth))
		return UW_UNREADABLE;

	*cfa += rule->cfa_addend - depth;
	return UW_KNOWN;
}

static enum uw_result evaluate_register(struct uw_walk *walk, struct uw_formula formula,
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

static enum uw_result evaluate_caller(struct uw_walk *walk, const struct uw_rule *rule,
				      unsigned long *cfa, struct uw_frame *caller)
{
	enum uw_result result;

	/* Any call since would have overwritten a return address kept in another register. */
	if (rule->ra.op == UW_OP_VALUE && !walk->frame.exact && !is_followed(rule->ra.base))
		return UW_LOST;

	*caller = (struct uw_frame){
		.exact = rule->flags & (UW_RULE_INTERRUPTS | UW_RULE_LANDS),
		.guessed = rule->cfa.base != UW_REG_SP && rule->cfa.base != UW_REG_FP,
		.sp_is_bound = rule->flags & UW_RULE_SP_IS_BOUND,
	};
	result = evaluate_cfa(walk, rule, cfa) ?:
		 evaluate_register(walk, rule->ra, *cfa, &caller->ip) ?:
		 evaluate_register(walk, rule->sp, *cfa, &caller->sp);
	if (result != UW_KNOWN)
		return result;

	if (fp_is_restored(&walk->frame, rule, *cfa)) {
		caller->fp = walk->frame.fp;
		return UW_KNOWN;
	}

	/* Most callers can do without the frame pointer. */
	result = evaluate_register(walk, rule->fp, *cfa, &caller->fp);
	if (result == UW_UNREADABLE && rule->fp.base == UW_BASE_CFA)
		return UW_UNREADABLE;
	if (result != UW_KNOWN)
		caller->fp = 0;
	return UW_KNOWN;
}

/* Finds where @rule leads, without going there. */
noinline enum uw_result uw_find_caller(struct uw_walk *walk, const struct uw_rule *rule,
				       struct uw_frame *caller)
{
	unsigned long cfa;

	return evaluate_caller(walk, rule, &cfa, caller);
}

/*
 * Scratch registers stay as they are: CFI that uses one across a call says that
 * the callee leaves it alone. What follows from it is checked like a guess.
 */
static void track_registers(struct uw_walk *walk, const struct uw_rule *rule, unsigned long cfa)
{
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

/* Moves the walk to the caller. @guess: no table vouches for @rule. Return: whether to go on. */
bool uw_apply_rule(struct uw_walk *walk, const struct uw_rule *rule, bool guess)
{
	const struct uw_frame *frame = &walk->frame;
	unsigned long cfa = 0;
	struct uw_frame caller;

	switch (evaluate_caller(walk, rule, &cfa, &caller)) {
	case UW_KNOWN:
		break;
	case UW_NO_CALLER:
		return uw_stop(walk, UNWIND_USER_ROOT);
	case UW_UNREADABLE:
		if (!guess || cfa - frame->sp <= LIVE_STACK)
			return uw_stop(walk, UNWIND_USER_UNREADABLE);
		fallthrough;
	default:
		return uw_stop(walk, UNWIND_USER_NO_RULE);
	}

	/*
	 * An interrupted function may have nothing on the stack, not even its return address. Nor
	 * has one that calls Go's morestack() with a link register.
	 */
	if (caller.sp != frame->sp ||
	    !(frame->exact || (rule->ra.op == UW_OP_VALUE && caller.ip != frame->ip))) {
		bool same_stack = uw_formula_is(rule->cfa, UW_OP_VALUE, UW_REG_SP) &&
				  uw_formula_is(rule->sp, UW_OP_VALUE, UW_BASE_CFA);

		if ((same_stack && caller.sp < frame->sp) || !move_to(walk, caller.sp, same_stack))
			return uw_stop_at_bad_step(walk, guess);
	}

	caller.guessed |= guess;
	caller.by_fp = guess;
	if (walk->tracking)
		track_registers(walk, rule, cfa);
	else
		walk->others = NULL;
	walk->frame = caller;
	return true;
}

/* As uw_apply_rule(), for %UW_RULE_SIGNAL: moves to the code that the signal interrupted. */
bool uw_leave_signal_frame(struct uw_walk *walk)
{
	if (!uw_arch_read_signal_frame(walk, &walk->tracked))
		return uw_stop(walk, UNWIND_USER_UNREADABLE);

	uw_leave_probe_stub(walk, &walk->tracked);
	if (!move_to(walk, uw_arch_untag(walk->tracked.gpr[UW_REG_SP], walk->user_end), false))
		return uw_stop(walk, UNWIND_USER_UNREADABLE);

	uw_enter_interrupted(walk, &walk->tracked);
	return true;
}
