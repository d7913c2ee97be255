/* SPDX-License-Identifier: GPL-2.0 */
/* What the module needs to know of an x86-64 task. */
#ifndef _ASM_X86_UNWIND_USER_TASK_H
#define _ASM_X86_UNWIND_USER_TASK_H

#include <linux/elf.h>
#include <linux/mm_types.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <asm/unwind_user_hooks.h>
#include <asm/vdso.h>

#include <unwind_user/walk.h>

#define UW_USER_END	TASK_SIZE_MAX

/* Whether the walker knows the current task's instruction set. */
static inline bool uw_arch_walks_current(void)
{
	return true;
}

/* Whether the CPU's page tables are those of current->mm. They are not during a switch. */
static inline bool uw_arch_user_memory_is_current(void)
{
	return uw_kernel(nmi_uaccess_okay)();
}

/* Return: whether the task runs 32-bit code. */
static inline bool uw_arch_capture_regs(struct pt_regs *from, struct uw_regs *to)
{
	to->ip = from->ip;
	to->gpr[UW_X86_AX] = from->ax;
	to->gpr[UW_X86_DX] = from->dx;
	to->gpr[UW_X86_CX] = from->cx;
	to->gpr[UW_X86_BX] = from->bx;
	to->gpr[UW_X86_SI] = from->si;
	to->gpr[UW_X86_DI] = from->di;
	to->gpr[UW_X86_BP] = from->bp;
	to->gpr[UW_X86_SP] = from->sp;
	to->gpr[UW_X86_R8] = from->r8;
	to->gpr[UW_X86_R9] = from->r9;
	to->gpr[UW_X86_R10] = from->r10;
	to->gpr[UW_X86_R11] = from->r11;
	to->gpr[UW_X86_R12] = from->r12;
	to->gpr[UW_X86_R13] = from->r13;
	to->gpr[UW_X86_R14] = from->r14;
	to->gpr[UW_X86_R15] = from->r15;
	return !user_64bit_mode(from);
}

/*
 * The part of pt_regs that tells entries to the kernel apart. A system call starts with -ENOSYS
 * in ax, so it differs from the last one's end.
 */
#define UW_ENTRY_REGS_SIZE	offsetofend(struct pt_regs, sp)

/* That of @task, which is current or asleep. A WRFSBASE shows only after the next switch. */
static inline unsigned long uw_arch_thread_pointer(const struct task_struct *task)
{
	return task->thread.fsbase;
}

/* What the stack pointer was at the entry of a function that returns with @sp. */
static inline unsigned long uw_arch_entry_sp(unsigned long sp, bool compat)
{
	return sp - (compat ? sizeof(u32) : sizeof(u64));
}

/* The image that @vma maps, if it is a vDSO. That of x32 gets no table. */
static inline const void *uw_arch_vdso_image(const struct vm_area_struct *vma, size_t *size)
{
	const struct vdso_image *image = vma->vm_mm->context.vdso_image;
	const Elf32_Ehdr *header = image ? image->data : NULL;

	if (!image || vma->vm_start != (unsigned long)vma->vm_mm->context.vdso ||
	    (header->e_ident[EI_CLASS] == ELFCLASS32 && header->e_machine != EM_386))
		return NULL;

	*size = image->size;
	return image->data;
}

static inline bool uw_arch_is_vdso(const struct vm_area_struct *vma)
{
	return vma->vm_start == (unsigned long)vma->vm_mm->context.vdso;
}

#endif /* _ASM_X86_UNWIND_USER_TASK_H */
