// SPDX-License-Identifier: GPL-2.0
/*
 * Follows address spaces through the calls that the kernel makes for uprobes and
 * perf. An mmu_notifier would do too, but registering one takes every rmap lock,
 * and each profiled process would wait for an SRCU grace period when it exits.
 */
#include <linux/compat.h>
#include <linux/mm.h>
#include <linux/uprobes.h>

#include <asm/syscall.h>

#include "compat/hooks.h"
#include "hooks.h"
#include "space.h"

UW_DEFINE_ORIGINAL(uprobe_dup_mmap);

/* A redirect, since a mere hook could not sleep for memory. */
static void fork_sections(struct mm_struct *parent, struct mm_struct *child)
{
	uw_space_fork(parent, child);
	uw_original(uprobe_dup_mmap)(parent, child);
	module_put(THIS_MODULE);
}

UW_DEFINE_PINNED(uprobe_dup_mmap, fork_sections);

UW_REDIRECT_TARGET(uprobe_dup_mmap, fregs)
{
	return uw_space_has_sections(uw_argument(fregs, 0, struct mm_struct *)) ?
	       uw_pinned(fork_sections) : NULL;
}

/* The mm has lost its last user, by exit or by exec. */
UW_CALLBACK(uprobe_clear_state, fregs)
{
	uw_space_exit(uw_argument(fregs, 0, struct mm_struct *));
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

/* As uw_space_changed(). @vma has been mapped, or its protection has changed. */
bool uw_note_new_mapping(const struct vm_area_struct *vma)
{
	return uw_space_changed(vma->vm_mm, vma->vm_start, vma->vm_end, change_to(vma));
}

static struct uw_hook mm_hooks[] = {
	UW_OBSERVER(uprobe_clear_state, "mmput"),
	UW_REDIRECT(uprobe_dup_mmap, "dup_mmap dup_mm copy_mm copy_process"),
};

int __init uw_mm_hooks_init(void)
{
	return uw_hooks_locate(mm_hooks, ARRAY_SIZE(mm_hooks)) ?:
	       uw_bind_original(uprobe_dup_mmap) ?:
	       uw_hooks_attach(mm_hooks, ARRAY_SIZE(mm_hooks));
}

void uw_mm_hooks_exit(void)
{
	uw_hooks_detach(mm_hooks, ARRAY_SIZE(mm_hooks));
}
