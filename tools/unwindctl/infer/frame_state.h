/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state of a frame at one instruction. A depth is a distance below the CFA, and 0 means
 * unknown. Where SP equals the CFA at entry (arm64), depths count from slightly higher.
 */
#ifndef _UNWINDCTL_INFER_FRAME_STATE_H
#define _UNWINDCTL_INFER_FRAME_STATE_H

#include "arch/arch.h"

/* The caller's registers that are followed: FP, any link register, and arch.saved. */
#define KEPT_FP		0
#define KEPT_RA		1
#define MAX_KEPT	(2 + ARCH_MAX_SAVED)

/* The depth given to a realigned SP. Depths near it are relative to that SP, not to the CFA. */
#define REALIGNED	0x40000000

/* A value of SP from before it was realigned. @place is 0 if there is none. */
struct sp_copy {
	s32 place;
	s32 depth;
};

/* A frame before an instruction. */
struct frame_state {
	s32 sp;				/* the depth that SP points at */
	s32 fp;				/* the depth that FP points at */
	/* its place is one more than the number of the register, which is not FP */
	struct sp_copy in_register;
	struct sp_copy in_frame;	/* its place is a realigned depth */
	s32 slots[MAX_KEPT];		/* the depth of a copy of each kept register */
	/* the floating-point register that has a copy of FP, and of the link register; or 0 */
	u16 in_fpr[KEPT_RA + 1];
	/* mask of the kept registers that may no longer have the caller's value */
	u16 changed;
	/* mask of those that an epilogue has restored from the caller's frame */
	u16 restored;
};

bool frame_state_step(const struct arch *arch, struct frame_state *state,
		      const struct instruction *instruction);
bool frame_state_has_rule(const struct arch *arch, const struct frame_state *state);
bool frame_state_has_scratch_copy(const struct arch *arch, const struct frame_state *state);
bool frame_state_join(struct frame_state *state, const struct frame_state *other);
struct uw_rule frame_state_rule(const struct arch *arch, const struct frame_state *state);

static inline bool is_realigned(s64 depth)
{
	return depth > REALIGNED / 2;
}

static inline struct frame_state frame_state_at_entry(const struct arch *arch)
{
	return (struct frame_state){ .sp = arch->entry_depth };
}

/* Whether a return or a tail call could be made now. */
static inline bool frame_state_is_empty(const struct arch *arch, const struct frame_state *state)
{
	u32 needed = BIT(KEPT_FP) | (arch_has_link_register(arch) ? BIT(KEPT_RA) : 0);

	return state->sp == arch->entry_depth && !(state->changed & needed);
}

#endif /* _UNWINDCTL_INFER_FRAME_STATE_H */
