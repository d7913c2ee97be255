/* SPDX-License-Identifier: GPL-2.0 */
/* A rule says how to get from one frame to its caller. */
#ifndef _UNWIND_USER_RULE_H
#define _UNWIND_USER_RULE_H

#include <unwind_user/port.h>

/* These values are also those of the extended SFrame rows: do not renumber. */

enum uw_rule_kind {
	UW_RULE_NONE,		/* nothing is known: the frame pointer may be tried */
	UW_RULE_STEP,		/* the formulas lead to the caller */
	UW_RULE_ROOT,		/* the outermost frame */
	UW_RULE_SIGNAL,		/* a signal trampoline: SP points at the kernel's frame */
	UW_RULE_STOP,		/* no formula is known, and the frame pointer needs proof */
	UW_RULE_CLOBBERED,	/* the frame is being replaced by another: nothing is right */
	UW_NR_RULE_KINDS
};

enum uw_formula_op {
	UW_OP_UNKNOWN,		/* the value is lost */
	UW_OP_VALUE,		/* base + offset */
	UW_OP_LOAD,		/* *(base + offset) */
	/* These have two offsets of 16 bits. Runtimes that switch stacks need them. */
	UW_OP_LOAD_ADD,		/* *(base + inner) + outer */
	UW_OP_LOAD_TWICE,	/* *(*(base + inner) + outer) */
	UW_NR_OPS
};

/* A base is a DWARF register number below UW_MAX_REGS, or the CFA. */
#define UW_MAX_REGS	64
#define UW_BASE_CFA	0xff

struct uw_formula {
	s32 offset;
	u8 op;
	u8 base;
} __packed __aligned(2);

/* The return address carries an authentication code (arm64). */
#define UW_RULE_SIGNED_RA	0x01
/* A root if the system call's result is 0: the child's side of clone(). */
#define UW_RULE_ROOT_IN_CHILD	0x02
/* Derived from the machine code, not from CFI. */
#define UW_RULE_INFERRED	0x04
/*
 * A root if the CFA's formula gives 0 or has lost its base: Go's scheduler without a goroutine.
 * With a cfa_index, the word so many words further on is tried first: one locked to the thread.
 * With a CFA that is not loaded, a root unless the function's own frame record shows a caller.
 */
#define UW_RULE_ROOT_IF_NULL	0x08
/* The caller made no call, but was interrupted: Go's preemption and faults. */
#define UW_RULE_INTERRUPTS	0x10
/* The word at SP + 8 * cfa_index is taken off the CFA: cgo keeps a depth, since stacks move. */
#define UW_RULE_LESS_DEPTH	0x20
/* The caller goes on at a place that follows no call: an exception's landing pad. */
#define UW_RULE_LANDS		0x40
#define UW_RULE_FLAGS		0x7f
/* The caller's SP is at least what the formula gives. No section can say this. */
#define UW_RULE_SP_IS_BOUND	0x80

/*
 * uw_rule.saved has four bits for each callee-saved register other than the
 * frame pointer, lowest first: rbx and r12 to r15 on x86-64, and x28 and x30 on
 * arm64. Any value n other than these two means "saved at CFA - 8 * n".
 */
#define UW_SAVED_UNKNOWN	0
#define UW_SAVED_UNCHANGED	1
#define UW_SAVED_BITS		4
#define UW_SAVED_MAX		15

/**
 * struct uw_rule - the caller's registers as formulas of this frame's
 * @cfa: the canonical frame address, before @cfa_addend
 * @ra: the return address
 * @fp: the caller's frame pointer
 * @sp: the caller's stack pointer
 * @cfa_addend: added to the result of @cfa
 * @saved: where the other callee-saved registers are
 * @cfa_index: register that is scaled and added to the base of @cfa
 * @cfa_scale: its factor, or 0 for no index
 * @kind: an &enum uw_rule_kind; all else is zero unless it is %UW_RULE_STEP
 * @flags: UW_RULE_* flags
 *
 * There is no padding and unused fields are zero, so that equal rules are equal
 * bytes.
 */
struct uw_rule {
	struct uw_formula cfa;
	struct uw_formula ra;
	struct uw_formula fp;
	struct uw_formula sp;
	s32 cfa_addend;
	u32 saved;
	u8 cfa_index;
	u8 cfa_scale;
	u8 kind;
	u8 flags;
};

#define UW_VALUE(from, plus) \
	((struct uw_formula){ .op = UW_OP_VALUE, .base = (from), .offset = (plus) })
#define UW_LOAD(from, plus) \
	((struct uw_formula){ .op = UW_OP_LOAD, .base = (from), .offset = (plus) })

#define UW_TWO_STEPS(how, from, inner, outer) \
	((struct uw_formula){ .op = (how), .base = (from), \
			      .offset = (s32)((u32)(outer) << 16 | (u16)(inner)) })

/* What is added to the base. */
static inline s32 uw_inner_offset(struct uw_formula formula)
{
	return formula.op > UW_OP_LOAD ? (s16)formula.offset : formula.offset;
}

/* What is added after the first load. */
static inline s32 uw_outer_offset(struct uw_formula formula)
{
	return formula.op > UW_OP_LOAD ? formula.offset >> 16 : 0;
}

static inline bool uw_formula_is(struct uw_formula formula, u8 op, u8 base)
{
	return formula.op == op && formula.base == base;
}

#endif /* _UNWIND_USER_RULE_H */
