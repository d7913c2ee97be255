/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Stubs that stand in for a hooked function. They leave by a jump, which C cannot
 * promise, so no task has them on its stack while it sleeps in the kernel's function.
 */
#ifndef _ASM_X86_UNWIND_USER_HOOKS_H
#define _ASM_X86_UNWIND_USER_HOOKS_H

#include <linux/sched/task_stack.h>
#include <linux/static_call.h>
#include <linux/stringify.h>

#include <asm/ibt.h>
#include <asm/text-patching.h>

#include "compat/symbols.h"

#define UW_ARCH_HOOK_FLAGS	0

bool nmi_uaccess_okay(void);
UW_DECLARE_FUNCTION(nmi_uaccess_okay);

/* Finds the unexported functions that the architecture's own code calls. */
int uw_arch_symbols_init(void);

/* Whether a BPF trampoline on @site might branch indirectly to where no branch may land. */
bool uw_arch_needs_bridge(unsigned long site);

/* An NMI can come before the entry code has filled in task_pt_regs(). */
#define UW_ARCH_HAS_EARLY_NMI	1

static inline bool uw_arch_user_regs_are_saved(struct pt_regs *interrupted)
{
	unsigned long stack = (unsigned long)task_stack_page(current);

	if (!in_nmi() || user_mode(interrupted))
		return true;

	/* The NMI counts as one interrupt itself. */
	if (hardirq_count() > HARDIRQ_OFFSET || in_serving_softirq())
		return true;
	return interrupted->sp - stack < (unsigned long)task_pt_regs(current) - stack;
}

#define UW_ARCH_INSN_ALIGN	1

/* Return: where the kernel's code at @address goes, if it can be read as a call or a jump. */
static inline unsigned long uw_arch_call_target(unsigned long address)
{
	u8 opcode = *(const u8 *)address;

	if (opcode != CALL_INSN_OPCODE && opcode != JMP32_INSN_OPCODE)
		return 0;
	return address + CALL_INSN_SIZE + *(const s32 *)(address + 1);
}

/* With retbleed=stuff, the kernel counts calls by code that it puts before each function. */
#ifdef CONFIG_CALL_PADDING
#define __UW_ARCH_PADDING	".skip " __stringify(CONFIG_FUNCTION_PADDING_BYTES) ", 0x90\n"
#else
#define __UW_ARCH_PADDING
#endif

#define __UW_ARCH_STUB(name, body)						\
	asm(".pushsection .text, \"ax\"\n"					\
	    ".balign 16\n" __UW_ARCH_PADDING					\
	    ".type " __stringify(name) ", @function\n"				\
	    __stringify(name) ":\n"						\
	    ASM_ENDBR body							\
	    ".size " __stringify(name) ", . - " __stringify(name) "\n"		\
	    ".popsection")

#define __UW_ARCH_JUMP(call)		"jmp " __stringify(STATIC_CALL_TRAMP(call)) "\n"

/* Goes to the target of the static call @call. */
#define UW_ARCH_JUMP(name, call)	__UW_ARCH_STUB(name, __UW_ARCH_JUMP(call))

/* Goes to @yes if @test() returns true, else to the static call @no. Either gets five arguments. */
#define UW_ARCH_BRANCH(name, test, yes, no) __UW_ARCH_STUB(name,		\
	"push %rbp; mov %rsp, %rbp\n"						\
	"push %rdi; push %rsi; push %rdx; push %rcx; push %r8\n"		\
	"call " __stringify(test) "\n"						\
	"pop %r8; pop %rcx; pop %rdx; pop %rsi; pop %rdi\n"			\
	"pop %rbp\n"								\
	"test %al, %al\n"							\
	"jnz " __stringify(yes) "\n"						\
	__UW_ARCH_JUMP(no))

#endif /* _ASM_X86_UNWIND_USER_HOOKS_H */
