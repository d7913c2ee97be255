// SPDX-License-Identifier: GPL-2.0
/*
 * Tracks how each instruction changes a frame, and makes the rule for the result. Only accesses
 * through SP, FP and one copy of SP are followed. Like the compiler, this code assumes that no
 * other pointer reaches a saved register or the return address.
 */
#include "frame_state.h"

#define MAX_FRAME	(REALIGNED / 4)

static int first_saved(const struct arch *arch)
{
	return 1 + arch_has_link_register(arch);
}

static int nr_kept(const struct arch *arch)
{
	return first_saved(arch) + arch->nr_saved;
}

/* Return: the number of @reg among the kept registers, or -1. */
static int kept_number(const struct arch *arch, u8 reg)
{
	if (reg == arch->fp)
		return KEPT_FP;
	if (reg == arch->ra && reg != NO_REGISTER)
		return KEPT_RA;
	for (int i = 0; i < arch->nr_saved; i++) {
		if (arch->saved[i] == reg)
			return first_saved(arch) + i;
	}
	return -1;
}

static bool has_frame_pointer(const struct arch *arch, const struct frame_state *state)
{
	if (!state->fp || is_realigned(state->fp))
		return false;
	return arch->has_no_frame_record ? !state->sp : state->fp == state->slots[KEPT_FP];
}

static bool reaches_realigned(const struct frame_state *state)
{
	return is_realigned(state->sp) || is_realigned(state->fp);
}

bool frame_state_has_rule(const struct arch *arch, const struct frame_state *state)
{
	if (arch_has_link_register(arch) && state->changed & BIT(KEPT_RA) &&
	    !state->in_fpr[KEPT_RA] &&
	    (!state->slots[KEPT_RA] || is_realigned(state->slots[KEPT_RA])))
		return false;
	return has_frame_pointer(arch, state) || (state->sp && !is_realigned(state->sp)) ||
	       (state->in_frame.place && reaches_realigned(state)) || state->in_register.place;
}

static bool holds_copy(const struct frame_state *state, u8 reg)
{
	return state->in_register.place == reg + 1;
}

/* Return: whether the effect's address is known. Above the CFA, @depth is negative. */
static bool locate(const struct arch *arch, const struct frame_state *state,
		   const struct effect *effect, s64 *depth)
{
	s64 base;

	if (effect->base == arch->sp && state->sp)
		base = state->sp;
	else if (effect->base == arch->fp && state->fp)
		base = state->fp;
	else if (holds_copy(state, effect->base))
		base = state->in_register.depth;
	else
		return false;

	*depth = base - effect->offset;
	return llabs(*depth - (is_realigned(base) ? REALIGNED : 0)) < MAX_FRAME;
}

static void clobber(const struct arch *arch, struct frame_state *state, u8 reg)
{
	int kept = kept_number(arch, reg);

	if (kept >= 0)
		state->changed |= BIT(kept);
	for (int i = 0; i <= KEPT_RA; i++) {
		if (state->in_fpr[i] == reg)
			state->in_fpr[i] = 0;
	}
	if (reg == arch->sp)
		state->sp = 0;
	else if (reg == arch->fp)
		state->fp = 0;
	else if (holds_copy(state, reg))
		state->in_register = (struct sp_copy){};
}

/* Return: false if SP has left the return address behind. */
static bool point_at(const struct arch *arch, struct frame_state *state, u8 reg, s32 depth)
{
	if (reg == arch->sp)
		state->sp = depth;
	else if (reg == arch->fp)
		state->fp = max(depth, 0);
	else if (!is_realigned(depth))
		state->in_register = (struct sp_copy){ reg + 1, depth };
	return reg != arch->sp || depth >= arch->entry_depth;
}

static bool overlaps(const struct arch *arch, s64 depth, u16 size, s64 slot)
{
	return depth > slot - arch->word && depth - size < slot;
}

static bool store(const struct arch *arch, struct frame_state *state, const struct effect *effect,
		  s64 depth)
{
	int kept = kept_number(arch, effect->reg);

	for (int i = 0; i < nr_kept(arch); i++) {
		if (overlaps(arch, depth, effect->size, state->slots[i]))
			state->slots[i] = 0;
	}
	if (overlaps(arch, depth, effect->size, state->in_frame.place))
		state->in_frame = (struct sp_copy){};

	if (kept >= 0 && !(state->changed & BIT(kept)) && !state->slots[kept] && depth > 0)
		state->slots[kept] = depth;
	if (holds_copy(state, effect->reg) && is_realigned(depth) && !state->in_frame.place)
		state->in_frame = (struct sp_copy){ depth, state->in_register.depth };
	return !arch->fixed_ra || !overlaps(arch, depth, effect->size, -arch->fixed_ra);
}

/*
 * Notes that a kept register has the caller's value again. On s390x the save slot is in the
 * caller's frame, so popping never frees it. It is forgotten here, or a tail call would carry it
 * into the rules of a function whose other callers have no such slot.
 */
static void restore(const struct arch *arch, struct frame_state *state, int kept)
{
	state->changed &= ~BIT(kept);
	if (state->sp == arch->entry_depth && state->slots[kept] <= arch->entry_depth) {
		state->slots[kept] = 0;
		state->restored |= BIT(kept);
	}
}

static bool load(const struct arch *arch, struct frame_state *state, u8 reg, s64 depth)
{
	int kept = kept_number(arch, reg);

	if (depth <= 0)
		return true;
	if (kept >= 0 && depth == state->slots[kept])
		restore(arch, state, kept);
	return depth != state->in_frame.place || point_at(arch, state, reg, state->in_frame.depth);
}

/* A leaf may keep its caller's registers in floating-point ones. */
static void via_fpr(const struct arch *arch, struct frame_state *state, const struct effect *effect)
{
	int kept = kept_number(arch, effect->kind == EFFECT_TO_FPR ? effect->base : effect->reg);

	if (kept < 0 || kept > KEPT_RA)
		return;
	if (effect->kind == EFFECT_TO_FPR && !(state->changed & BIT(kept))) {
		state->in_fpr[kept] = effect->reg;
	} else if (effect->kind == EFFECT_FROM_FPR && state->in_fpr[kept] == effect->base) {
		state->in_fpr[kept] = 0;
		state->changed &= ~BIT(kept);
	}
}

static bool apply(const struct arch *arch, struct frame_state *state, const struct effect *effect)
{
	s64 depth = 0;
	bool known = locate(arch, state, effect, &depth);

	if (effect->kind == EFFECT_STORE)
		return !known || store(arch, state, effect, depth);

	clobber(arch, state, effect->reg);
	if (effect->kind == EFFECT_TO_FPR || effect->kind == EFFECT_FROM_FPR) {
		via_fpr(arch, state, effect);
		return true;
	}
	if (!known)
		return true;
	if (effect->kind == EFFECT_LOAD)
		return load(arch, state, effect->reg, depth);
	if (effect->kind == EFFECT_SET)
		return point_at(arch, state, effect->reg, depth);

	/* There can be only one origin of realigned depths, and a frame pointer needs none. */
	if (!is_realigned(depth) && !is_realigned(state->fp) && !has_frame_pointer(arch, state))
		state->sp = REALIGNED;
	return true;
}

/* A call overwrites all that is below SP, and a signal all that is below the red zone. */
static void forget_dead_slots(const struct arch *arch, struct frame_state *state, s32 old_sp,
			      bool call)
{
	s32 red_zone = call ? 0 : arch->red_zone;

	for (int i = 0; i < nr_kept(arch); i++) {
		bool popped = state->sp != old_sp && !(state->changed & BIT(i));

		if (state->slots[i] - state->sp > (popped ? 0 : red_zone))
			state->slots[i] = 0;
	}
	if (state->in_frame.place - state->sp > red_zone)
		state->in_frame = (struct sp_copy){};
}

/* Whether the copy of SP is in a register that a callee is free to change. */
bool frame_state_has_scratch_copy(const struct arch *arch, const struct frame_state *state)
{
	return state->in_register.place && kept_number(arch, state->in_register.place - 1) < 0;
}

/* Assembly that keeps its only way back in a scratch register knows that its callees spare it. */
static bool needs_copy(const struct arch *arch, const struct frame_state *state)
{
	return is_realigned(state->sp) && !state->in_frame.place && !has_frame_pointer(arch, state);
}

/* Return: false if no rule could describe the frame after @instruction. */
bool frame_state_step(const struct arch *arch, struct frame_state *state,
		      const struct instruction *instruction)
{
	bool call = instruction->control == CONTROL_CALL;
	s32 old_sp = state->sp;

	for (int i = 0; i < instruction->nr_effects; i++) {
		if (!apply(arch, state, &instruction->effects[i]))
			return false;
	}
	for (u64 left = instruction->clobbered; left; left &= left - 1)
		clobber(arch, state, __builtin_ctzll(left));
	if (call && frame_state_has_scratch_copy(arch, state) &&
	    !(instruction->target && needs_copy(arch, state)))
		state->in_register = (struct sp_copy){};
	if (call)
		memset(state->in_fpr, 0, sizeof(state->in_fpr));

	if (state->sp)
		forget_dead_slots(arch, state, old_sp, call);
	return frame_state_has_rule(arch, state);
}

static void join_copies(struct sp_copy *copy, const struct sp_copy *other)
{
	if (copy->place != other->place || copy->depth != other->depth)
		*copy = (struct sp_copy){};
}

/* Keeps what holds in @other too. Return: whether anything was lost. */
bool frame_state_join(struct frame_state *state, const struct frame_state *other)
{
	struct frame_state old = *state;

	join_copies(&state->in_register, &other->in_register);
	join_copies(&state->in_frame, &other->in_frame);

	/* Paths that disagree on SP probably mean a wrong analysis, so distrust SP's copy too. */
	if (state->sp != other->sp) {
		state->sp = 0;
		state->in_register = (struct sp_copy){};
	}
	if (state->fp != other->fp)
		state->fp = 0;
	for (int i = 0; i < MAX_KEPT; i++) {
		if (state->slots[i] != other->slots[i])
			state->slots[i] = 0;
	}
	for (int i = 0; i <= KEPT_RA; i++) {
		if (state->in_fpr[i] != other->in_fpr[i])
			state->in_fpr[i] = 0;
	}
	state->changed |= other->changed;
	state->restored &= other->restored;
	return memcmp(&old, state, sizeof(old));
}

static s32 below_cfa(const struct arch *arch, s32 depth)
{
	return depth - (arch->entry_depth - arch->entry_cfa);
}

static struct uw_formula load_from(const struct arch *arch, const struct frame_state *state,
				   s32 slot)
{
	if (!is_realigned(slot))
		return UW_LOAD(UW_BASE_CFA, -below_cfa(arch, slot));
	if (is_realigned(state->fp))
		return UW_LOAD(arch->fp, state->fp - slot);
	if (is_realigned(state->sp))
		return UW_LOAD(arch->sp, state->sp - slot);
	return (struct uw_formula){};
}

static void set_cfa(const struct arch *arch, const struct frame_state *state, struct uw_rule *rule)
{
	if (has_frame_pointer(arch, state)) {
		rule->cfa = UW_VALUE(arch->fp, below_cfa(arch, state->fp));
	} else if (state->sp && !is_realigned(state->sp)) {
		rule->cfa = UW_VALUE(arch->sp, below_cfa(arch, state->sp));
	} else if (state->in_frame.place && reaches_realigned(state)) {
		rule->cfa = load_from(arch, state, state->in_frame.place);
		rule->cfa_addend = below_cfa(arch, state->in_frame.depth);
	} else {
		rule->cfa = UW_VALUE(state->in_register.place - 1,
				     below_cfa(arch, state->in_register.depth));
	}
}

/* Return: the rule for @state, for which frame_state_has_rule() must hold. */
struct uw_rule frame_state_rule(const struct arch *arch, const struct frame_state *state)
{
	struct uw_rule rule = arch_entry_rule(arch);

	rule.flags = UW_RULE_INFERRED;
	set_cfa(arch, state, &rule);
	if (state->slots[KEPT_FP])
		rule.fp = load_from(arch, state, state->slots[KEPT_FP]);
	else if (state->changed & BIT(KEPT_FP))
		rule.fp = state->in_fpr[KEPT_FP] ? UW_VALUE(state->in_fpr[KEPT_FP], 0) :
						   (struct uw_formula){};
	/* Prefer the slot even to an intact link register, which a callee would overwrite. */
	if (arch_has_link_register(arch) && state->slots[KEPT_RA])
		rule.ra = load_from(arch, state, state->slots[KEPT_RA]);
	else if (state->in_fpr[KEPT_RA] && state->changed & BIT(KEPT_RA))
		rule.ra = UW_VALUE(state->in_fpr[KEPT_RA], 0);

	rule.saved = 0;
	for (int i = 0, kept = first_saved(arch); i < arch->nr_saved; i++, kept++) {
		s32 slot = state->slots[kept];
		u32 place = slot ? arch_saved_place(-below_cfa(arch, slot)) : UW_SAVED_UNKNOWN;

		if (place == UW_SAVED_UNKNOWN && !(state->changed & BIT(kept)))
			place = UW_SAVED_UNCHANGED;
		arch_set_saved(&rule.saved, i, place);
	}
	return rule;
}
