// SPDX-License-Identifier: GPL-2.0
/*
 * Only what goes through SP, FP and one copy of SP is followed. Like the compiler,
 * this takes it that no other pointer reaches a saved register or the return address.
 */
#include "frame_state.h"

#define WORD		8
#define MAX_DEPTH	(INT32_MAX / 2)

/* Return: the number of @reg among the kept registers, or -1. */
static int kept_number(const struct arch *arch, u8 reg)
{
	if (reg == arch->fp)
		return KEPT_FP;
	for (int i = 0; i < arch->nr_saved; i++) {
		if (arch->saved[i] == reg)
			return 1 + i;
	}
	return -1;
}

/* Return: whether the effect's address is known. Above the CFA, @depth is negative. */
static bool locate(const struct arch *arch, const struct frame_state *state,
		   const struct effect *effect, s64 *depth)
{
	s64 base = 0;

	if (effect->base == arch->sp)
		base = state->sp;
	else if (effect->base == arch->fp)
		base = state->fp;
	else if (effect->base == state->copy_register)
		base = state->copy;

	*depth = base - effect->offset;
	return base && *depth < MAX_DEPTH;
}

static void clobber(const struct arch *arch, struct frame_state *state, u8 reg)
{
	int kept = kept_number(arch, reg);

	if (kept >= 0)
		state->changed |= BIT(kept);
	if (reg == arch->sp)
		state->sp = 0;
	else if (reg == arch->fp)
		state->fp = 0;
	else if (reg == state->copy_register)
		state->copy = 0;
}

static bool overlaps(s64 depth, u16 size, s64 slot)
{
	return depth > slot - WORD && depth - size < slot;
}

static bool store(const struct arch *arch, struct frame_state *state, const struct effect *effect,
		  s64 depth)
{
	int kept = kept_number(arch, effect->reg);

	for (int i = 0; i <= arch->nr_saved; i++) {
		if (overlaps(depth, effect->size, state->slots[i]))
			state->slots[i] = 0;
	}
	if (kept >= 0 && !(state->changed & BIT(kept)) && !state->slots[kept] && depth > 0)
		state->slots[kept] = depth;
	return !overlaps(depth, effect->size, -arch->fixed_ra);
}

static bool apply(const struct arch *arch, struct frame_state *state, const struct effect *effect)
{
	s64 depth;
	bool known = locate(arch, state, effect, &depth);
	int kept;

	if (effect->kind == EFFECT_STORE)
		return !known || store(arch, state, effect, depth);

	clobber(arch, state, effect->reg);
	if (!known)
		return true;

	if (effect->kind == EFFECT_LOAD) {
		kept = kept_number(arch, effect->reg);
		if (kept >= 0 && depth > 0 && state->slots[kept] == depth)
			state->changed &= ~BIT(kept);
	} else if (effect->reg == arch->sp) {
		if (depth < arch->entry_cfa)
			return false;
		state->sp = depth;
	} else if (effect->reg == arch->fp && depth > 0) {
		state->fp = depth;
	} else if (effect->base == arch->sp && depth > 0) {
		state->copy = depth;
		state->copy_register = effect->reg;
	}
	return true;
}

/* A call overwrites all that is below SP, and a signal all that is below the red zone. */
static void forget_dead_slots(const struct arch *arch, struct frame_state *state, s32 old_sp,
			      bool call)
{
	for (int i = 0; state->sp && i <= arch->nr_saved; i++) {
		s32 below = state->slots[i] - state->sp;
		bool popped = state->sp != old_sp && !(state->changed & BIT(i));

		if (below > (call || popped ? 0 : arch->red_zone))
			state->slots[i] = 0;
	}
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
	if (call && kept_number(arch, state->copy_register) < 0)
		state->copy = 0;

	forget_dead_slots(arch, state, old_sp, call);
	return frame_state_has_cfa(state);
}

/* Keeps what holds in @other too. Return: whether anything was lost. */
bool frame_state_join(struct frame_state *state, const struct frame_state *other)
{
	struct frame_state old = *state;

	/* Paths that differ in SP are more likely a mistake than something to be bridged. */
	if (state->copy != other->copy || state->copy_register != other->copy_register ||
	    state->sp != other->sp)
		state->copy = 0;
	if (state->sp != other->sp)
		state->sp = 0;
	if (state->fp != other->fp)
		state->fp = 0;
	for (int i = 0; i < MAX_KEPT; i++) {
		if (state->slots[i] != other->slots[i])
			state->slots[i] = 0;
	}
	state->changed |= other->changed;
	return memcmp(&old, state, sizeof(old));
}

static u32 saved_place(s32 slot, bool changed)
{
	if (slot % WORD == 0 && slot / WORD > UW_SAVED_UNCHANGED && slot / WORD <= UW_SAVED_MAX)
		return slot / WORD;
	return changed ? UW_SAVED_UNKNOWN : UW_SAVED_UNCHANGED;
}

/* @state must have a CFA. */
struct uw_rule frame_state_rule(const struct arch *arch, const struct frame_state *state)
{
	struct uw_rule rule = arch_entry_rule(arch);

	rule.flags = UW_RULE_INFERRED;
	if (frame_state_has_frame_pointer(state))
		rule.cfa = UW_VALUE(arch->fp, state->fp);
	else if (state->sp)
		rule.cfa = UW_VALUE(arch->sp, state->sp);
	else
		rule.cfa = UW_VALUE(state->copy_register, state->copy);

	if (state->slots[KEPT_FP])
		rule.fp = UW_LOAD(UW_BASE_CFA, -state->slots[KEPT_FP]);
	else if (state->changed & BIT(KEPT_FP))
		rule.fp = (struct uw_formula){};

	rule.saved = 0;
	for (int i = 1; i <= arch->nr_saved; i++) {
		u32 place = saved_place(state->slots[i], state->changed & BIT(i));

		rule.saved |= place << (i - 1) * UW_SAVED_BITS;
	}
	return rule;
}
