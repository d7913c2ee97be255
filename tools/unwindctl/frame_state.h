/* SPDX-License-Identifier: GPL-2.0 */
/* A frame at one instruction. A depth is a distance below the CFA; 0 is unknown. */
#ifndef _UNWINDCTL_FRAME_STATE_H
#define _UNWINDCTL_FRAME_STATE_H

#include "arch.h"

/* The caller's registers that are followed: the frame pointer, then arch.saved. */
#define KEPT_FP		0
#define MAX_KEPT	(1 + ARCH_MAX_SAVED)

/**
 * struct frame_state - a frame before an instruction
 * @sp: the depth that SP points at
 * @fp: the depth that FP points at
 * @copy: the depth that @copy_register points at; assembly keeps one while it realigns SP
 * @copy_register: the last one, other than FP, that was set from SP
 * @slots: the depth of a copy of each kept register
 * @changed: mask of the kept registers that may no longer have the caller's value
 */
struct frame_state {
	s32 sp;
	s32 fp;
	s32 copy;
	u32 copy_register;
	s32 slots[MAX_KEPT];
	u32 changed;
};

bool frame_state_step(const struct arch *arch, struct frame_state *state,
		      const struct instruction *instruction);
bool frame_state_join(struct frame_state *state, const struct frame_state *other);
struct uw_rule frame_state_rule(const struct arch *arch, const struct frame_state *state);

static inline struct frame_state frame_state_at_entry(const struct arch *arch)
{
	return (struct frame_state){ .sp = arch->entry_cfa };
}

/* Whether a return or a tail call could be made now. */
static inline bool frame_state_is_empty(const struct arch *arch, const struct frame_state *state)
{
	return state->sp == arch->entry_cfa && !(state->changed & BIT(KEPT_FP));
}

static inline bool frame_state_has_frame_pointer(const struct frame_state *state)
{
	return state->fp && state->fp == state->slots[KEPT_FP];
}

static inline bool frame_state_has_cfa(const struct frame_state *state)
{
	return state->sp || state->copy || frame_state_has_frame_pointer(state);
}

#endif /* _UNWINDCTL_FRAME_STATE_H */
