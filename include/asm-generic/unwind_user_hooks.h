/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks, for an architecture where an indirect branch may land anywhere. */
#ifndef _ASM_GENERIC_UNWIND_USER_HOOKS_H
#define _ASM_GENERIC_UNWIND_USER_HOOKS_H

#include <linux/ftrace.h>
#include <linux/static_call.h>
#include <linux/stringify.h>

/* Where ftrace can save all registers, a callback gets none unless it asks for that. */
#define UW_ARCH_HOOK_FLAGS \
	(IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_REGS) ? FTRACE_OPS_FL_SAVE_REGS : 0)

static inline int uw_arch_symbols_init(void)
{
	return 0;
}

static inline bool uw_arch_needs_bridge(unsigned long site)
{
	return false;
}

/*
 * The entry code saves the user registers before it lets any sample in. arm64's pseudo-NMIs
 * are no exception: they are interrupts of high priority, and an exception masks them all.
 */
#define UW_ARCH_HAS_EARLY_NMI	0

static inline bool uw_arch_user_regs_are_saved(struct pt_regs *interrupted)
{
	return true;
}

/* The address of the pointer that a static call goes through. */
static_assert(offsetof(struct static_call_key, func) == 0);
#define __UW_TARGET_OF(call)	__stringify(STATIC_CALL_KEY(call))

/* Stubs leave by a jump, which C cannot promise, so that no sleeping task has one on its stack. */
#define __UW_ARCH_STUB(name, body)						\
	asm(".pushsection .text, \"ax\"\n"					\
	    ".balign 16\n"							\
	    ".type " __stringify(name) ", %function\n"				\
	    __stringify(name) ":\n"						\
	    body								\
	    ".size " __stringify(name) ", . - " __stringify(name) "\n"		\
	    ".popsection")

/* Goes to the target of the static call @call. */
#define UW_ARCH_JUMP(name, call)	__UW_ARCH_STUB(name, __UW_ARCH_JUMP(call))

#endif /* _ASM_GENERIC_UNWIND_USER_HOOKS_H */
