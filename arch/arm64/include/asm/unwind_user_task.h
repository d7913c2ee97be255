/* SPDX-License-Identifier: GPL-2.0 */
/* What the module needs to know of an arm64 task. */
#ifndef _ASM_ARM64_UNWIND_USER_TASK_H
#define _ASM_ARM64_UNWIND_USER_TASK_H

#include <linux/hash.h>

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

/* A value that is very likely to differ between two entries to the kernel. */
static inline unsigned long uw_arch_entry_fingerprint(const struct pt_regs *regs)
{
	/* Multiplied, so that a small change in a register cannot cancel a step of the IP. */
	return regs->pc * GOLDEN_RATIO_64 + rol64(regs->sp, 16) + rol64(regs->regs[0], 32) +
	       rol64(regs->regs[1] ^ regs->regs[3], 24) +
	       rol64(regs->regs[2] ^ regs->regs[4], 40) +
	       rol64(regs->regs[UW_ARM64_LR] ^ (u32)regs->syscallno, 48);
}

#endif /* _ASM_ARM64_UNWIND_USER_TASK_H */
