/* SPDX-License-Identifier: GPL-2.0 */
/* What holds for the tasks of an architecture with a link register: arm64 and s390x. */
#ifndef _ASM_GENERIC_UNWIND_USER_TASK_H
#define _ASM_GENERIC_UNWIND_USER_TASK_H

#include <linux/compat.h>
#include <linux/elf.h>
#include <linux/mm.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>

#include <unwind_user/walk.h>

/* Whether the walker knows the current task's instruction set. */
static inline bool uw_arch_walks_current(void)
{
	return !is_compat_task();
}

/* What the stack pointer was at the entry of a function that returns with @sp. */
static inline unsigned long uw_arch_entry_sp(unsigned long sp, bool compat)
{
	return sp;
}

static inline bool uw_arch_is_vdso(const struct vm_area_struct *vma)
{
	const char *name = NULL;

	if (!vma->vm_file && vma->vm_ops && vma->vm_ops->name)
		name = vma->vm_ops->name((struct vm_area_struct *)vma);
	return name && !strcmp(name, "[vdso]");
}

/*
 * The image that @vma maps, if it is the 64-bit vDSO. That is one run of the kernel's own
 * pages, and is always mapped whole.
 */
static inline const void *uw_arch_vdso_image(const struct vm_area_struct *vma, size_t *size)
{
	const struct vm_special_mapping *special = vma->vm_private_data;
	const u8 *image;

	if (!uw_arch_is_vdso(vma) || vma->vm_pgoff || !special->pages)
		return NULL;

	image = page_address(special->pages[0]);
	*size = vma->vm_end - vma->vm_start;
	return image[EI_CLASS] == ELFCLASS64 ? image : NULL;
}

#endif /* _ASM_GENERIC_UNWIND_USER_TASK_H */
