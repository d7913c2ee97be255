// SPDX-License-Identifier: GPL-2.0
/*
 * Resolves what cut a deferred walk short. The walker never faults or waits: it reports the missing
 * map, table or page, this file fetches that, and the walk is run again. Locks are only tried.
 */
#include <linux/cleanup.h>
#include <linux/mm.h>
#include <linux/pagemap.h>
#include <linux/sched/rt.h>
#include <linux/userfaultfd_k.h>

#include <asm/unwind_user_task.h>

#include "base/core.h"
#include "cut_reason.h"
#include "files/jobs.h"
#include "mm/space.h"
#include "mm/update.h"

/* Enough for a stack of a thousand frames, each on a page of its own that is swapped out. */
#define MAX_ATTEMPTS	1200
/* Retries at one address are limited, since another thread could keep undoing the work. */
#define MAX_REPEATS	3

/* What most walks find while a table is being made. It needs no lock of the process. */
static bool hurry_if_loading(unsigned long address)
{
	const struct uw_mapping *mapping;

	guard(rcu)();
	uw_space_mapping(uw_space_find(current->mm), address, &mapping);
	if (!mapping || !mapping->file || READ_ONCE(mapping->file->stale) ||
	    !uw_file_is_loading(mapping->file))
		return false;

	uw_job_hurry(mapping->file);
	return true;
}

static enum uw_resolution get_table(unsigned long address, struct task_struct *on_behalf)
{
	struct uw_file *file;
	bool is_loading;

	if (hurry_if_loading(address))
		return UW_TABLE_IS_LOADING;

	file = uw_request_table(current->mm, on_behalf ?: current,
				on_behalf ? UW_WAIT_FOR_MEMORY : UW_WAIT_NEVER, address);
	if (!file || file == ERR_PTR(-EFAULT))
		return UW_RESOLVED;
	if (file == ERR_PTR(-EAGAIN) || (IS_ERR(file) && on_behalf && file != ERR_PTR(-ESTALE)))
		return UW_WOULD_WAIT;
	if (IS_ERR(file))
		return UW_UNRESOLVED;

	is_loading = uw_file_is_loading(file);
	uw_file_put(file);
	return is_loading ? UW_TABLE_IS_LOADING : UW_RESOLVED;
}

/* A JVM maps its archive of classes, and touches little of it. Such a fault reads nothing. */
static bool is_in_page_cache(const struct vm_area_struct *vma, unsigned long address)
{
	struct page *page;
	bool is_ready;

	if (!vma->vm_file || !vma->vm_ops->map_pages || vma->vm_flags & VM_MAYSHARE)
		return false;

	page = find_get_page(vma->vm_file->f_mapping,
			     vma->vm_pgoff + (address - vma->vm_start) / PAGE_SIZE);
	if (!page)
		return false;

	/* A page with this mark would start to read the next ones. */
	is_ready = PageUptodate(page) && !PageLocked(page) &&
		   !folio_test_readahead(page_folio(page));
	put_page(page);
	return is_ready;
}

/*
 * The address may come from a junk frame pointer. It must not touch a device, nor
 * wait for a userfaultfd handler or for a file other than the stack's own. An exiting
 * task waits for no file at all, since no signal would end that wait.
 */
static bool may_fault_in(struct vm_area_struct *vma, struct uw_cut_reason cut, unsigned long sp)
{
	if (vma->vm_flags & (VM_IO | VM_PFNMAP) || userfaultfd_armed(vma))
		return false;
	if (!vma->vm_ops)
		return true;
	if (current->flags & PF_EXITING)
		return false;
	return (sp >= vma->vm_start && sp < vma->vm_end) ||
	       (cut.kind == UW_CUT_DATA && is_in_page_cache(vma, cut.address));
}

/* Starts to read a page back from swap. */
static enum uw_resolution fault_in_on_behalf(struct vm_area_struct *vma, unsigned long address)
{
	vm_fault_t result;

	if (!vma_is_anonymous(vma) || !(vma->vm_flags & VM_READ))
		return UW_UNRESOLVED;

	/* With these flags the mmap lock stays held. */
	result = handle_mm_fault(vma, address, FAULT_FLAG_REMOTE | FAULT_FLAG_ALLOW_RETRY |
				 FAULT_FLAG_RETRY_NOWAIT, NULL);
	if (result & VM_FAULT_RETRY)
		return UW_WOULD_WAIT;
	return result & VM_FAULT_ERROR ? UW_UNRESOLVED : UW_RESOLVED;
}

/* A task takes the fault that it would take on returning to that frame, unless it is real-time. */
static enum uw_resolution fault_in(struct uw_cut_reason cut, unsigned long sp, bool on_behalf)
{
	enum uw_resolution result = UW_UNRESOLVED;
	unsigned long address = cut.address, word;
	struct vm_area_struct *vma;
	bool allowed;

	if (!on_behalf && rt_prio(current->prio))
		return UW_UNRESOLVED;
	if (!mmap_read_trylock(current->mm))
		return UW_WOULD_WAIT;

	vma = vma_lookup(current->mm, address);
	allowed = vma && address + sizeof(word) <= vma->vm_end && may_fault_in(vma, cut, sp);
	if (allowed && on_behalf)
		result = fault_in_on_behalf(vma, address);
	mmap_read_unlock(current->mm);

	if (allowed && !on_behalf && !get_user(word, (const unsigned long __user *)address))
		result = UW_RESOLVED;
	return result;
}

static enum uw_resolution find_unseen_code(unsigned long address, struct task_struct *on_behalf)
{
	const struct vm_area_struct *vma;
	enum uw_resolution result;
	bool found;

	if (!mmap_read_trylock(current->mm))
		return UW_WOULD_WAIT;

	vma = vma_lookup(current->mm, address);
	found = vma && vma->vm_flags & VM_EXEC;
	mmap_read_unlock(current->mm);
	if (!found)
		return UW_UNRESOLVED;

	result = get_table(address, on_behalf);
	return result == UW_TABLE_IS_LOADING ? UW_RESOLVED : result;
}

static bool is_worth_trying(unsigned long address, struct uw_attempts *attempts)
{
	attempts->nr_repeats = address == attempts->last_address ? attempts->nr_repeats + 1 : 0;
	attempts->last_address = address;
	return attempts->nr_attempts++ < MAX_ATTEMPTS && attempts->nr_repeats <= MAX_REPEATS;
}

/**
 * uw_resolve_cut() - try to remove what stopped a walk in the current address space
 * @cut: why the walk stopped
 * @sp: the stack pointer that the walk started from
 * @attempts: what this walk has tried before
 *
 * Context: Task work, exit, exec, or a worker. A task sleeps only for a page of its stack.
 * Return: what has come of it.
 */
enum uw_resolution uw_resolve_cut(struct uw_cut_reason cut, unsigned long sp,
				  struct uw_attempts *attempts)
{
	enum uw_resolution result;

	if (!is_worth_trying(cut.address, attempts) || !uw_pin_module())
		return UW_UNRESOLVED;

	if (cut.kind == UW_CUT_TABLE)
		result = get_table(cut.address, attempts->on_behalf);
	else if (cut.kind == UW_CUT_PAGE || cut.kind == UW_CUT_DATA)
		result = fault_in(cut, uw_arch_untag(sp, UW_USER_END), attempts->on_behalf);
	else
		result = find_unseen_code(cut.address, attempts->on_behalf);

	cond_resched();
	module_put(THIS_MODULE);
	return result;
}
