// SPDX-License-Identifier: GPL-2.0
/*
 * Follows address spaces through the calls that the kernel makes for uprobes and
 * perf. An mmu_notifier would do too, but registering one takes every rmap lock,
 * and each profiled process would wait for an SRCU grace period when it exits.
 */
#include <linux/compat.h>
#include <linux/mm.h>

#include <asm/syscall.h>

#include "attach.h"
#include "hooks.h"
#include "unwind/deferred.h"
#include "unwind/space.h"

UW_CALLBACK(uprobe_dup_mmap, fregs)
{
	uw_space_fork(uw_argument(fregs, 0, struct mm_struct *),
		      uw_argument(fregs, 1, struct mm_struct *));
}

/* The last user has gone, by exit or by exec. */
UW_CALLBACK(uprobe_clear_state, fregs)
{
	uw_space_exit(uw_argument(fregs, 0, struct mm_struct *));
}

/* Part of a file is unmapped; also called when it is only split, merged or zapped. */
UW_CALLBACK(uprobe_munmap, fregs)
{
	struct vm_area_struct *vma = uw_argument(fregs, 0, struct vm_area_struct *);

	uw_space_changed(vma->vm_mm, uw_argument(fregs, 1, unsigned long),
			 uw_argument(fregs, 2, unsigned long), UW_NOW_DATA);
}

static bool in_mprotect(void)
{
	long number = syscall_get_nr(current, task_pt_regs(current));

	return (number == __NR_mprotect || number == __NR_pkey_mprotect) && !in_compat_syscall();
}

static enum uw_change change_to(const struct vm_area_struct *vma)
{
	if (vma->vm_flags & VM_EXEC)
		return vma->vm_ops ? UW_NOW_CODE : UW_NOW_GENERATED;
	return uw_vma_may_hold_unlocked_code(vma) && in_mprotect() ? UW_NOW_WRITABLE : UW_NOW_DATA;
}

/* Something is mapped, or its protection has changed. */
UW_CALLBACK(perf_event_mmap, fregs)
{
	struct vm_area_struct *vma = uw_argument(fregs, 0, struct vm_area_struct *);

	uw_space_changed(vma->vm_mm, vma->vm_start, vma->vm_end, change_to(vma));

	/* A walk that cannot be deferred needs the map to be there already. */
	if (vma->vm_flags & VM_EXEC && vma->vm_file && vma->vm_mm == current->mm &&
	    !uw_space_map_can_wait(current->mm))
		uw_defer_chore(UW_CHORE_MAP);
}

static struct uw_hook mm_hooks[] = {
	UW_OBSERVER(uprobe_clear_state, "mmput"),
	UW_OBSERVER(uprobe_dup_mmap, "dup_mmap dup_mm copy_mm copy_process"),
};

static struct uw_hook mapping_hooks[] = {
	UW_OBSERVER(uprobe_munmap, "zap_vma_range unmap_single_vma unmap_vmas"),
	UW_OBSERVER(perf_event_mmap, "mmap_complete mmap_region", "mprotect_fixup"),
};

int uw_mapping_hooks_attach(void)
{
	return uw_hooks_attach(mapping_hooks, ARRAY_SIZE(mapping_hooks));
}

void uw_mapping_hooks_detach(void)
{
	uw_hooks_detach(mapping_hooks, ARRAY_SIZE(mapping_hooks));
}

int __init uw_mm_hooks_init(void)
{
	return uw_hooks_locate(mapping_hooks, ARRAY_SIZE(mapping_hooks)) ?:
	       uw_hooks_locate(mm_hooks, ARRAY_SIZE(mm_hooks)) ?:
	       uw_hooks_attach(mm_hooks, ARRAY_SIZE(mm_hooks));
}

void uw_mm_hooks_exit(void)
{
	uw_hooks_detach(mm_hooks, ARRAY_SIZE(mm_hooks));
}
