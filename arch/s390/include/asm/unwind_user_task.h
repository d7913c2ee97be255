/* SPDX-License-Identifier: GPL-2.0 */
/* What the module needs to know of an s390x task. */
#ifndef _ASM_S390_UNWIND_USER_TASK_H
#define _ASM_S390_UNWIND_USER_TASK_H

#include <asm-generic/unwind_user_task.h>
#include <asm/uv.h>

/* A task can ask for addresses above this, but those would pass for cookies and markers. */
#define UW_USER_END	_REGION1_SIZE

/*
 * Whether the CPU's page tables are those of current->mm. They are not during a switch.
 * A protected guest's host is never read: before 6.12.114, a fault in the guest's memory
 * takes mmap_lock even with page faults disabled.
 */
static inline bool uw_arch_user_memory_is_current(void)
{
	unsigned long secondary;

	if (is_prot_virt_host() && mm_has_pgste(current->mm))
		return false;

	asm volatile("stctg 7, 7, %0" : "=Q" (secondary));
	return secondary == READ_ONCE(current->mm->context.asce);
}

/* Return: whether the task runs 31-bit code. */
bool uw_arch_capture_regs(struct pt_regs *from, struct uw_regs *to);

/* The part of pt_regs that tells entries to the kernel apart. */
#define UW_ENTRY_REGS_SIZE	offsetofend(struct pt_regs, int_code)

/* No runtime is described here. */
static inline unsigned long uw_arch_thread_pointer(const struct task_struct *task)
{
	return 0;
}

#endif /* _ASM_S390_UNWIND_USER_TASK_H */
