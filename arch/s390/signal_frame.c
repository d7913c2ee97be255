// SPDX-License-Identifier: GPL-2.0
/*
 * s390x signal frames. A handler returns to a trampoline of one instruction, usually the
 * vDSO's, with SP pointing at the kernel's frame. That has one layout for handlers with
 * SA_SIGINFO and another for the rest; the trampoline's system call tells which.
 */
#include <unwind_user/walk.h>

#define SVC_SIZE		2
#define SIGRETURN		0x0a77
#define RT_SIGRETURN		0x0aad
/* The vDSO's stub for restarting a system call, and the invalid instruction after it */
#define RESTART_STUB		0x0a070000

/* Where each layout has its _sigregs, and offsets in those */
#define PLAIN_REGS		176
#define RT_REGS			336
#define REGS_PSW_MASK		0
#define REGS_PSW_ADDRESS	8
#define REGS_GPRS		16
#define REGS_FPRS		216

/* Translation and interrupts on, key 0, problem state: the top of any user task's PSW */
#define USER_PSW		0x0705

/* Return: the offset of the registers that a trampoline at @ip restores, or 0. */
static unsigned int layout_of(struct uw_walk *walk, unsigned long ip)
{
	unsigned long code;

	if (!uw_read(walk, ip & -sizeof(code), &code))
		return 0;

	switch (code << 8 * (ip % sizeof(code)) >> 48) {
	case SIGRETURN:
		return PLAIN_REGS;
	case RT_SIGRETURN:
		return RT_REGS;
	default:
		return 0;
	}
}

/* Checks @layout against the stack: during sigreturn the PSW may point at the other trampoline. */
static bool holds_regs(struct uw_walk *walk, unsigned int layout)
{
	unsigned long mask, sp, chain;

	return layout && uw_read(walk, walk->frame.sp + layout + REGS_PSW_MASK, &mask) &&
	       mask >> 48 == USER_PSW && uw_read(walk, walk->frame.sp, &chain) &&
	       uw_read(walk, walk->frame.sp + layout + REGS_GPRS + UW_REG_SP * sizeof(sp), &sp) &&
	       sp == chain;
}

/* Return: the offset of the registers in the current frame, or 0 if it is no signal's. */
static unsigned int find_regs(struct uw_walk *walk)
{
	unsigned int layout = layout_of(walk, walk->frame.ip);

	if (holds_regs(walk, layout))
		return layout;
	if (!walk->frame.exact)
		return 0;

	layout = layout_of(walk, walk->frame.ip - SVC_SIZE);
	return holds_regs(walk, layout) ? layout : 0;
}

/* Whether the current frame's code is a trampoline's, whatever its stack holds. */
bool uw_arch_in_trampoline_code(struct uw_walk *walk)
{
	return layout_of(walk, walk->frame.ip) ||
	       (walk->frame.exact && layout_of(walk, walk->frame.ip - SVC_SIZE));
}

/* The bytes before an interrupted instruction may be the end of a longer one. */
bool uw_arch_in_signal_trampoline(struct uw_walk *walk)
{
	return !walk->compat &&
	       (layout_of(walk, walk->frame.ip) || (walk->frame.exact && find_regs(walk)));
}

/* Return: %false if the frame is unreadable, or not one that the kernel wrote. */
bool uw_arch_read_signal_frame(struct uw_walk *walk, struct uw_regs *regs)
{
	unsigned int i, layout = find_regs(walk);
	unsigned long code, saved = walk->frame.sp + layout;

	if (!layout || !uw_read(walk, saved + REGS_PSW_ADDRESS, &regs->ip))
		return false;

	/* Only the kernel knows which code has made the call that this restarts. */
	if (uw_read(walk, regs->ip, &code) && code >> 32 == RESTART_STUB)
		return false;

	for (i = 0; i < UW_S390_NR_GPRS; i++) {
		if (!uw_read(walk, saved + REGS_GPRS + i * sizeof(long), &regs->gpr[i]))
			return false;
	}
	for (i = 0; i < UW_S390_NR_FPRS; i++) {
		if (!uw_read(walk, saved + REGS_FPRS + i * sizeof(long),
			     &regs->gpr[UW_S390_FPR(i)]))
			return false;
	}
	return true;
}
