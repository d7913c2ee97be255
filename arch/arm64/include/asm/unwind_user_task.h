/* SPDX-License-Identifier: GPL-2.0 */
/* What the module needs to know of an arm64 task. */
#ifndef _ASM_ARM64_UNWIND_USER_TASK_H
#define _ASM_ARM64_UNWIND_USER_TASK_H

#include <asm-generic/unwind_user_task.h>

#define UW_USER_END		TASK_SIZE_64
/* The rest of a translation table base register is the ASID, and a flag. */
#define UW_ARM64_TTBR_ADDRESS	GENMASK_ULL(47, 1)

/* Whether the CPU's page tables are those of current->mm. They are not during a switch. */
static inline bool uw_arch_user_memory_is_current(void)
{
	/* With emulated PAN, each user access installs the page tables from thread_info. */
	u64 ttbr = read_sysreg(ttbr0_el1);

#ifdef CONFIG_ARM64_SW_TTBR0_PAN
	if (system_uses_ttbr0_pan())
		ttbr = READ_ONCE(current_thread_info()->ttbr0);
#endif
	return !((ttbr ^ phys_to_ttbr(virt_to_phys(current->mm->pgd))) & UW_ARM64_TTBR_ADDRESS);
}

/* Return: whether the task runs 32-bit code. */
static inline bool uw_arch_capture_regs(struct pt_regs *from, struct uw_regs *to)
{
	to->ip = from->pc;
	memcpy(to->gpr, from->regs, sizeof(from->regs));
	to->gpr[UW_REG_SP] = user_stack_pointer(from);
	return compat_user_mode(from);
}

static inline unsigned long uw_arch_thread_pointer(const struct task_struct *task)
{
	return task == current ? read_sysreg(tpidr_el0) : task->thread.uw.tp_value;
}

/* The part of pt_regs that tells entries to the kernel apart. */
#define UW_ENTRY_REGS_SIZE	offsetofend(struct pt_regs, syscallno)

#endif /* _ASM_ARM64_UNWIND_USER_TASK_H */
