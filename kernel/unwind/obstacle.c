// SPDX-License-Identifier: GPL-2.0
/*
 * All the sleeping that a deferred walk does. The walker itself never faults or
 * waits: it says what stopped it, that is dealt with here, and it runs again.
 */
#include <linux/cleanup.h>
#include <linux/moduleparam.h>
#include <linux/sched/rt.h>
#include <linux/userfaultfd_k.h>

#include "jobs.h"
#include "main.h"
#include "obstacle.h"
#include "space.h"
#include "watch.h"

/* Enough for a stack of a thousand frames, each on a page of its own that is swapped out. */
#define MAX_OBSTACLES	1200
/* Another thread can undo the work; but it could do so for ever. */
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

/* Takes all that a new map needs. */
static struct uw_space *lock_space(struct mm_struct *mm)
{
	struct uw_space *space = uw_space_get(mm);

	if (!space || uw_watch_begin())
		return NULL;

	if (!mutex_lock_killable(&space->mutex)) {
		if (!mmap_read_lock_killable(mm))
			return space;
		mutex_unlock(&space->mutex);
	}
	uw_watch_end();
	return NULL;
}

/* Context: Task work. */
void uw_prepare_map(void)
{
	struct uw_space *space;

	if (!uw_pin_module())
		return;

	space = lock_space(current->mm);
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

/* Return: a reference to the file at @address, which is loaded or being so; %NULL; or an error. */
static struct uw_file *start_loading(struct uw_space *space, unsigned long address)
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

	error = uw_job_start(mapping->file, &source);
	if (error)
		return ERR_PTR(error);

	refcount_inc(&mapping->file->refs);
	return mapping->file;
}

static unsigned long patience(void)
{
	/* This is also true of a task that a real-time one is waiting for. */
	if (rt_prio(current->prio) || current->policy == SCHED_DEADLINE ||
	    uw_current_is_converter())
		return 0;
	return msecs_to_jiffies(READ_ONCE(wait_ms));
}

static bool get_table(unsigned long address, const struct uw_effort *effort)
{
	struct uw_space *space = lock_space(current->mm);
	unsigned long jiffies_to_wait = patience();
	struct uw_file *file;
	bool loaded;

	if (!space)
		return false;

	file = start_loading(space, address);
	unlock_space(space);
	if (IS_ERR_OR_NULL(file))
		return !file;

	loaded = uw_job_wait(file, effort->started + jiffies_to_wait, jiffies_to_wait);
	uw_file_put(file);
	return loaded;
}

/*
 * The address may come from a junk frame pointer. It must not touch a device, nor
 * wait for a userfaultfd handler or for a file other than the stack's own.
 */
static bool may_fault_in(const struct vm_area_struct *vma, unsigned long sp)
{
	if (vma->vm_flags & (VM_IO | VM_PFNMAP | __VM_UFFD_FLAGS))
		return false;
	return !vma->vm_ops || (sp >= vma->vm_start && sp < vma->vm_end);
}

static bool fault_in(unsigned long address, unsigned long sp)
{
	const struct vm_area_struct *vma;
	unsigned long word;
	bool allowed;

	if (mmap_read_lock_killable(current->mm))
		return false;

	vma = vma_lookup(current->mm, address);
	allowed = vma && address + sizeof(word) <= vma->vm_end && may_fault_in(vma, sp);
	mmap_read_unlock(current->mm);

	return allowed && !get_user(word, (const unsigned long __user *)address);
}

static bool find_unseen_code(unsigned long address)
{
	const struct vm_area_struct *vma;
	struct uw_space *space;
	bool found;

	if (mmap_read_lock_killable(current->mm))
		return false;

	vma = vma_lookup(current->mm, address);
	found = vma && vma->vm_flags & VM_EXEC;
	mmap_read_unlock(current->mm);

	space = found ? lock_space(current->mm) : NULL;
	if (!space)
		return false;

	found = uw_space_update_map(space, true);
	unlock_space(space);
	return found;
}

static bool is_worth_trying(unsigned long address, struct uw_effort *effort)
{
	if (!effort->nr_cleared)
		effort->started = jiffies;

	effort->nr_repeats = address == effort->last_address ? effort->nr_repeats + 1 : 0;
	effort->last_address = address;
	return effort->nr_cleared++ < MAX_OBSTACLES && effort->nr_repeats <= MAX_REPEATS;
}

/**
 * uw_clear_obstacle() - try to remove what stopped a walk of the current task
 * @obstacle: what did
 * @sp: the stack pointer that the walk started from
 * @effort: what this walk has tried before
 *
 * Context: Task work, exit or exec. May sleep, killably.
 * Return: whether to walk again.
 */
bool uw_clear_obstacle(struct uw_obstacle obstacle, unsigned long sp, struct uw_effort *effort)
{
	bool cleared;

	if (!is_worth_trying(obstacle.address, effort) || !uw_pin_module())
		return false;

	if (obstacle.kind == UW_OBSTACLE_TABLE)
		cleared = get_table(obstacle.address, effort);
	else if (obstacle.kind == UW_OBSTACLE_PAGE)
		cleared = fault_in(obstacle.address, sp);
	else
		cleared = find_unseen_code(obstacle.address);

	module_put(THIS_MODULE);
	cond_resched();
	return cleared;
}
