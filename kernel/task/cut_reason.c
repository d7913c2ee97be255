// SPDX-License-Identifier: GPL-2.0
/*
 * Resolves what cut a deferred walk short. The walker never faults or waits: it reports the missing
 * map, table or page, this file fetches that, and the walk is run again.
 */
#include <linux/cleanup.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/sched/rt.h>
#include <linux/userfaultfd_k.h>

#include <asm/unwind_user_task.h>

#include "base/core.h"
#include "cut_reason.h"
#include "files/jobs.h"
#include "mm/space.h"
#include "mm/watch.h"

/* Enough for a stack of a thousand frames, each on a page of its own that is swapped out. */
#define MAX_ATTEMPTS	1200
/* Retries at one address are limited, since another thread could keep undoing the work. */
#define MAX_REPEATS	3

static unsigned int wait_ms = 50;
module_param(wait_ms, uint, 0644);
MODULE_PARM_DESC(wait_ms, "How long a task may wait for the tables of one stack; 0 for never");

static void unlock_space(struct uw_space *space)
{
	mmap_read_unlock(space->mm);
	mutex_unlock(&space->mutex);
	uw_watch_end();
}

/* Records a failed trylock: a worker must not block, and tries again later instead. */
static bool note_trylock(struct uw_attempts *attempts, bool locked)
{
	attempts->would_wait |= !locked;
	return locked;
}

static bool lock_mappings(struct mm_struct *mm, struct uw_attempts *attempts)
{
	return attempts->on_behalf ? note_trylock(attempts, mmap_read_trylock(mm)) :
				     !mmap_read_lock_killable(mm);
}

/* Context: After uw_watch_begin(), which this undoes if it fails. */
static struct uw_space *lock_watched_space(struct mm_struct *mm, struct uw_attempts *attempts)
{
	struct uw_space *space = uw_space_get(mm);

	if (space && (attempts->on_behalf ? note_trylock(attempts, mutex_trylock(&space->mutex)) :
					    !mutex_lock_killable(&space->mutex))) {
		if (lock_mappings(mm, attempts))
			return space;
		mutex_unlock(&space->mutex);
	}
	uw_watch_end();
	return NULL;
}

/* Takes the locks needed to make a map: the watch, the space's mutex and the mmap lock. */
static struct uw_space *lock_space(struct mm_struct *mm, struct uw_attempts *attempts)
{
	return uw_watch_begin() ? NULL : lock_watched_space(mm, attempts);
}

/* Context: Task work. */
void uw_prepare_map(bool start_watch)
{
	struct uw_space *space = NULL;

	if (!uw_pin_module())
		return;

	if (start_watch ? !uw_watch_begin() : uw_watch_join())
		space = lock_watched_space(current->mm, &(struct uw_attempts){});
	if (space) {
		uw_space_update_map(space, false);
		unlock_space(space);
	}
	module_put(THIS_MODULE);
}

/* The locks keep the map, and so the mapping, from being replaced. */
static const struct uw_mapping *file_mapping_at(struct uw_space *space, unsigned long address)
{
	const struct uw_mapping *mapping;

	guard(rcu)();
	uw_space_mapping(space, address, &mapping);
	return mapping && mapping->file ? mapping : NULL;
}

/* Return: a reference to the file at @address, loaded or loading; %NULL; or an error. */
static struct uw_file *start_loading(struct uw_space *space, unsigned long address,
				     struct task_struct *task)
{
	const struct uw_mapping *mapping;
	struct uw_source source;
	int error;

	if (!uw_space_update_map(space, false))
		return ERR_PTR(-ENOMEM);

	mapping = file_mapping_at(space, address);
	if (mapping &&
	    (READ_ONCE(mapping->file->stale) || !uw_mapping_source(space->mm, mapping, &source))) {
		if (!uw_space_update_map(space, true))
			return ERR_PTR(-ENOMEM);
		mapping = file_mapping_at(space, address);
	}
	if (!mapping)
		return NULL;
	if (!uw_mapping_source(space->mm, mapping, &source))
		return ERR_PTR(-ESTALE);

	error = uw_job_start(mapping->file, &source, task);
	if (error)
		return ERR_PTR(error);

	refcount_inc(&mapping->file->refs);
	return mapping->file;
}

static unsigned long wait_limit(void)
{
	/* Real-time tasks, tasks boosted by one, and the converter itself never wait. */
	if (rt_prio(current->prio) || current->policy == SCHED_DEADLINE ||
	    uw_current_is_converter())
		return 0;
	return msecs_to_jiffies(READ_ONCE(wait_ms));
}

static bool get_table(unsigned long address, struct uw_attempts *attempts)
{
	struct uw_space *space = lock_space(current->mm, attempts);
	unsigned long jiffies_to_wait = attempts->on_behalf ? 0 : wait_limit();
	struct uw_file *file;
	bool loaded;

	if (!space)
		return false;

	file = start_loading(space, address, attempts->on_behalf ?: current);
	unlock_space(space);
	if (IS_ERR_OR_NULL(file)) {
		attempts->would_wait = file == ERR_PTR(-EBUSY) || file == ERR_PTR(-ENOMEM);
		return !file;
	}

	/* exec holds cred_guard_mutex, and a task must not freeze with a lock held. */
	loaded = uw_job_wait(file, attempts->started + jiffies_to_wait, jiffies_to_wait,
			     current->in_execve ? 0 : TASK_FREEZABLE);
	uw_file_put(file);
	attempts->would_wait = !loaded;
	return loaded;
}

static int result_of_job(struct uw_file *file)
{
	const struct uw_file_data *data;

	guard(rcu)();
	data = uw_file_data(file);
	if (!data)
		return -EAGAIN;
	return data->table ? 0 : -ENODATA;
}

/**
 * uw_prepare_table() - load a table before any walk needs it, and keep the map for that walk
 * @mm: an address space that the caller is a user of
 * @address: where the file is mapped
 *
 * Context: With the module pinned. It sleeps, killably, for as long as it takes.
 * Return: 0; -EFAULT if there is no code; -ENODATA if the file has no table; -EAGAIN if the
 * job was cancelled or the file has changed; or another errno.
 */
int uw_prepare_table(struct mm_struct *mm, unsigned long address)
{
	struct uw_space *space = lock_space(mm, &(struct uw_attempts){});
	const struct vm_area_struct *vma;
	struct uw_file *file;
	int error;

	if (!space)
		return fatal_signal_pending(current) ? -EINTR : -ENOMEM;

	WRITE_ONCE(space->prepared, true);
	vma = vma_lookup(mm, address);
	file = vma && vma->vm_flags & VM_EXEC ? start_loading(space, address, current) :
						ERR_PTR(-EFAULT);
	unlock_space(space);
	if (IS_ERR_OR_NULL(file))
		return PTR_ERR_OR_ZERO(file);

	/* Freezing with the write's sb_writers lock held is safe: procfs is never frozen. */
	if (uw_job_wait(file, jiffies + MAX_JIFFY_OFFSET / 2, MAX_JIFFY_OFFSET / 2,
			TASK_FREEZABLE_UNSAFE))
		error = result_of_job(file);
	else
		error = -EINTR;
	uw_file_put(file);
	return error;
}

/*
 * The address may come from a junk frame pointer. It must not touch a device, nor
 * wait for a userfaultfd handler or for a file other than the stack's own. An exiting
 * task waits for no file at all, since no signal would end that wait.
 */
static bool may_fault_in(struct vm_area_struct *vma, unsigned long sp)
{
	if (vma->vm_flags & (VM_IO | VM_PFNMAP) || userfaultfd_armed(vma))
		return false;
	return !vma->vm_ops ||
	       (sp >= vma->vm_start && sp < vma->vm_end && !(current->flags & PF_EXITING));
}

/* Starts to read a page back from swap. Return: whether it is there already. */
static bool fault_in_on_behalf(struct vm_area_struct *vma, unsigned long address,
			       struct uw_attempts *attempts)
{
	vm_fault_t result;

	if (!vma_is_anonymous(vma) || !(vma->vm_flags & VM_READ))
		return false;

	/* With these flags the mmap lock stays held. */
	result = handle_mm_fault(vma, address, FAULT_FLAG_REMOTE | FAULT_FLAG_ALLOW_RETRY |
				 FAULT_FLAG_RETRY_NOWAIT, NULL);
	return note_trylock(attempts, !(result & VM_FAULT_RETRY)) && !(result & VM_FAULT_ERROR);
}

static bool fault_in(unsigned long address, unsigned long sp, struct uw_attempts *attempts)
{
	struct vm_area_struct *vma;
	unsigned long word;
	bool allowed;

	if (!lock_mappings(current->mm, attempts))
		return false;

	vma = vma_lookup(current->mm, address);
	allowed = vma && address + sizeof(word) <= vma->vm_end && may_fault_in(vma, sp);
	if (allowed && attempts->on_behalf)
		allowed = fault_in_on_behalf(vma, address, attempts);
	mmap_read_unlock(current->mm);

	if (!allowed || attempts->on_behalf)
		return allowed;
	return !get_user(word, (const unsigned long __user *)address);
}

static bool find_unseen_code(unsigned long address, struct uw_attempts *attempts)
{
	const struct vm_area_struct *vma;
	struct uw_space *space;
	bool found;

	if (!lock_mappings(current->mm, attempts))
		return false;

	vma = vma_lookup(current->mm, address);
	found = vma && vma->vm_flags & VM_EXEC;
	mmap_read_unlock(current->mm);

	space = found ? lock_space(current->mm, attempts) : NULL;
	if (!space)
		return false;

	found = uw_space_update_map(space, true);
	unlock_space(space);
	return found;
}

static bool is_worth_trying(unsigned long address, struct uw_attempts *attempts)
{
	if (!attempts->nr_attempts)
		attempts->started = jiffies;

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
 * Context: Task work, exit, exec, or a worker. May sleep, killably.
 * Return: whether to walk again.
 */
bool uw_resolve_cut(struct uw_cut_reason cut, unsigned long sp, struct uw_attempts *attempts)
{
	bool resolved;

	if (!is_worth_trying(cut.address, attempts) || !uw_pin_module())
		return false;

	if (cut.kind == UW_CUT_TABLE)
		resolved = get_table(cut.address, attempts);
	else if (cut.kind == UW_CUT_PAGE)
		resolved = fault_in(cut.address, uw_arch_untag(sp, UW_USER_END), attempts);
	else
		resolved = find_unseen_code(cut.address, attempts);

	cond_resched();
	module_put(THIS_MODULE);
	return resolved;
}
