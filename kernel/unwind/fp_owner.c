// SPDX-License-Identifier: GPL-2.0
/*
 * Finds out whose frame record the frame pointer points at. Code that keeps none leaves a
 * caller's in the register, and to follow that would drop frames unnoticed.
 *
 * If the record is a caller's, a return address into that caller lies between SP and FP. So a
 * stack without one proves the record to be the current function's. The converse does not hold,
 * since a frame may have words that calls left there long ago. A direct call before the record's
 * return address narrows the search down to the one function that it called.
 */
#include "frame.h"

/* How many words of the stack are searched, for all frames of a walk together. */
#define MAX_SEARCHED		4096
/* A word that points to code counts as more, and as far more if to read that code faults. */
#define CODE_WEIGHT		3
#define FAULT_WEIGHT		64
/* An address this far past the start of a function is taken to be outside it. */
#define MAX_FUNCTION_SIZE	(64UL << 10)
/* Linux maps nothing this low. */
#define MIN_CODE_ADDRESS	4096

/**
 * struct record - what the frame pointer points at
 * @ra: its return address
 * @maker: the function that was called from there, if that is known and makes a record; or 0
 * @may_be_current: the current frame's code lies shortly after the start of @maker
 */
struct record {
	unsigned long ra;
	unsigned long maker;
	bool may_be_current;
};

static void find_maker(struct uw_walk *walk, struct record *record)
{
	unsigned long maker = uw_arch_callee(walk, record->ra);
	bool is_near = walk->frame.ip - maker < MAX_FUNCTION_SIZE;
	enum uw_owner needed = is_near ? UW_OWNER_CURRENT : UW_OWNER_UNKNOWN;

	/* Any other function has made a tail call. One that is not all readable may be a stub. */
	if (maker && uw_arch_owner_by_entry(walk, maker) >= needed) {
		record->maker = maker;
		record->may_be_current = is_near;
	}
}

static bool is_in_maker(const struct uw_walk *walk, const struct record *record, unsigned long word)
{
	return record->maker && word - record->maker - 1 < MAX_FUNCTION_SIZE &&
	       (!record->may_be_current || word <= walk->frame.ip);
}

/* For the return address @ra into the record's maker, which may well be live. */
static enum uw_owner judge_call(struct uw_walk *walk, const struct record *record, unsigned long ra)
{
	unsigned long callee;

	if (!record->may_be_current)
		return UW_OWNER_CALLER;

	/* The maker is another function, if it has called one that begins in between. */
	callee = uw_arch_callee(walk, ra);
	return callee >= ra && callee <= walk->frame.ip ? UW_OWNER_CALLER : UW_OWNER_UNKNOWN;
}

/* Return: the best that is still possible, given the @word at @slot. */
static enum uw_owner judge_word(struct uw_walk *walk, const struct record *record,
				unsigned long slot, unsigned long word)
{
	bool in_maker = is_in_maker(walk, record, word);
	unsigned long below = 0, call;
	enum uw_code code;

	if (record->may_be_current && !in_maker)
		return UW_OWNER_CURRENT;

	code = uw_code_in_slot(walk, slot, word);
	if (code == UW_CODE_NONE)
		return UW_OWNER_CURRENT;
	walk->nr_searched += uw_read_code(walk, (word - 1) & -sizeof(call), &call) ? CODE_WEIGHT :
										     FAULT_WEIGHT;

	/* A pointer to a function is harmless. Signals and JITs return to what follows no call. */
	if (uw_read_code(walk, word - sizeof(call), &call) && !uw_arch_ends_in_call(call, word))
		return in_maker || code != UW_CODE_FOUND || uw_is_restorer(walk, word) ?
		       UW_OWNER_UNKNOWN : UW_OWNER_CURRENT;

	/* Above a saved frame pointer, it belongs to a call that has returned. */
	if (slot > walk->frame.sp)
		uw_read_pointer(walk, slot - uw_word_size(walk), &below);
	if (below > slot && below < walk->frame.fp)
		return UW_OWNER_CURRENT;
	return in_maker && below != walk->frame.fp ? judge_call(walk, record, word) :
						     UW_OWNER_UNKNOWN;
}

/* A leaf has its return address in the link register, if there is one. */
static enum uw_owner judge_link(struct uw_walk *walk, const struct record *record)
{
	const struct uw_formula ra = uw_arch_leaf_rule(walk)->ra;
	unsigned long link;

	if (ra.op != UW_OP_VALUE || !walk->frame.exact)
		return UW_OWNER_CURRENT;
	if (!walk->others)
		return UW_OWNER_UNKNOWN;

	link = uw_arch_untag(walk->others->gpr[ra.base], walk->user_end);
	return link == record->ra ? UW_OWNER_CURRENT : judge_word(walk, record, 0, link);
}

static enum uw_owner search_stack(struct uw_walk *walk, const struct record *record, bool *is_leaf)
{
	enum uw_owner owner = judge_link(walk, record);
	const struct uw_frame *frame = &walk->frame;
	unsigned long slot, word;

	*is_leaf = owner == UW_OWNER_CALLER;
	if (frame->fp + UW_FP_BELOW_SP - frame->sp > MAX_SEARCHED * sizeof(long))
		return min(owner, UW_OWNER_UNKNOWN);

	for (slot = frame->sp; slot < frame->fp; slot += uw_word_size(walk)) {
		if (owner < (record->maker ? UW_OWNER_UNKNOWN : UW_OWNER_CURRENT))
			break;
		if (walk->nr_searched++ >= MAX_SEARCHED || !uw_read_pointer(walk, slot, &word))
			return UW_OWNER_UNKNOWN;

		owner = min(owner, judge_word(walk, record, slot, word));
		*is_leaf = UW_FIXED_RA_SLOT && owner == UW_OWNER_CALLER && slot == frame->sp;
	}
	return owner;
}

/**
 * uw_find_owner() - check the current frame's frame pointer
 * @walk: the walk
 * @is_leaf: set if the record is that of the direct caller, and the current frame is empty
 *
 * Return: whose record it points at.
 */
noinline enum uw_owner uw_find_owner(struct uw_walk *walk, bool *is_leaf)
{
	unsigned long slot = walk->frame.fp + uw_word_size(walk);
	struct record record = {};
	enum uw_owner owner;

	*is_leaf = false;
	/* The step fails then, and says why. */
	if (!uw_read_pointer(walk, slot, &record.ra))
		return UW_OWNER_UNKNOWN;

	if (uw_code_in_slot(walk, slot, record.ra) != UW_CODE_NONE)
		find_maker(walk, &record);
	owner = search_stack(walk, &record, is_leaf);
	*is_leaf &= walk->frame.exact && !uw_lacks_evidence(walk);
	return owner == UW_OWNER_UNKNOWN ? uw_arch_owner_by_prologue(walk) : owner;
}

/*
 * A JIT may make its code writable under live frames. Such a frame is told from junk in that it
 * follows a call, and has a record of its own that leads to another call.
 */
noinline bool uw_has_record_and_caller(struct uw_walk *walk)
{
	const struct uw_frame *frame = &walk->frame;
	unsigned long slot = frame->fp + uw_word_size(walk), word, ra;
	bool is_leaf;

	/* Data may look like a call, and a wrong rule often finds a pointer into the stack. */
	if (frame->ip - frame->sp + UW_STACK_DISTANCE < 2 * UW_STACK_DISTANCE)
		return false;

	/* The IP may point anywhere, even into a device, so it is read only if all else fits. */
	if (frame->ip <= MIN_CODE_ADDRESS || !uw_fp_is_on_this_stack(walk) ||
	    !uw_read_pointer(walk, slot, &ra) || uw_code_in_slot(walk, slot, ra) == UW_CODE_NONE ||
	    !uw_follows_call(walk, ra) || uw_find_owner(walk, &is_leaf) != UW_OWNER_CURRENT)
		return false;

	if (uw_read(walk, frame->ip - sizeof(word), &word))
		return uw_arch_ends_in_call(word, frame->ip);

	/* Without the code, a table must have led here, and the callee's record must agree. */
	return !frame->by_fp && uw_read_pointer(walk, frame->sp - 2 * uw_word_size(walk), &word) &&
	       word == frame->fp;
}
