/* SPDX-License-Identifier: GPL-2.0 */
/* What an instruction does to control and to the frame, in terms that suit any architecture. */
#ifndef _UNWINDCTL_ARCH_INSTRUCTION_H
#define _UNWINDCTL_ARCH_INSTRUCTION_H

#include <unwind_user/port.h>

#define NO_REGISTER	0xff
/* Holds a word on its way from memory to memory. No architecture has a register of this number. */
#define TEMPORARY	63
#define MAX_EFFECTS	3

enum control {
	CONTROL_NEXT,
	CONTROL_BRANCH,		/* to the target or the next */
	CONTROL_JUMP,
	CONTROL_CALL,		/* the target may be a pointer to the callee; 0 if computed */
	CONTROL_SYSCALL,
	CONTROL_CLONE,		/* the parent goes on at the target */
	CONTROL_RETURN,
	CONTROL_TAIL_CALL,	/* through a pointer at a fixed address */
	CONTROL_COMPUTED_JUMP,
	CONTROL_TRAP,
	CONTROL_FOREIGN,	/* leaves in a way that the calling convention does not know */
};

enum effect_kind {
	EFFECT_SET,		/* reg = base + offset */
	EFFECT_ALIGN,		/* reg is rounded down, for a call at least */
	EFFECT_LOAD,		/* reg = *(base + offset) */
	EFFECT_STORE,		/* size bytes at base + offset = reg, or anything if NO_REGISTER */
	EFFECT_TO_FPR,		/* reg, a floating-point register, = base */
	EFFECT_FROM_FPR,		/* reg = base, a floating-point register */
};

struct effect {
	s32 offset;
	u16 size;
	u8 kind;
	u8 reg;
	u8 base;
};

/* A decoded instruction; registers are given by their DWARF numbers. */
struct instruction {
	/* where it jumps or what it calls; else a constant that may be an address, or 0 */
	u64 target;
	/* mask of the registers that it changes in other ways, after @effects */
	u64 clobbered;
	struct effect effects[MAX_EFFECTS];	/* in order */
	u8 nr_effects;				/* their number */
	u8 size;				/* in bytes */
	u8 control;				/* an &enum control */
	/* the depth of SP, if the instruction occurs at only one; or 0 */
	u8 known_depth;
	/* for %CONTROL_CLONE, how many of the next bytes both parent and child run */
	u8 shared_size;
	/* for %CONTROL_CLONE, how far after it the child's own code begins */
	u8 child_start;
	u8 child_size;				/* the size of the child's own code */
	/* how many of its bytes count as padding, if nothing falls into it */
	u8 padding;
	/* for a computed or foreign jump, one more than the register that has its target; or 0 */
	u8 via;
	bool pops_arguments;			/* for %CONTROL_FOREIGN, it is a return */
	bool needs_empty_frame;			/* it occurs only where SP is the caller's */
	/* for %CONTROL_NEXT, that it returns on some condition */
	bool may_return;
};

static inline void add_effect(struct instruction *out, u8 kind, u8 reg, u8 base, s32 offset,
			      u16 size)
{
	if (out->nr_effects < MAX_EFFECTS)
		out->effects[out->nr_effects++] = (struct effect){ offset, size, kind, reg, base };
}

/* Whether the next instruction can be reached only from elsewhere. */
static inline bool instruction_ends_block(const struct instruction *instruction)
{
	return instruction->control == CONTROL_JUMP || instruction->control >= CONTROL_RETURN;
}

#endif /* _UNWINDCTL_ARCH_INSTRUCTION_H */
