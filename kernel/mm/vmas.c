// SPDX-License-Identifier: GPL-2.0
/*
 * Lets a walk read the VMAs themselves where there is no map yet, if the mmap lock is free. So a
 * process pays for no map until it is sampled, and its first stack can still be whole.
 *
 * Releasing the lock may wake a task, which an NMI or the scheduler must not do. With interrupts
 * disabled, an irq_work releases it.
 */
#include <linux/cleanup.h>
#include <linux/irq_work.h>
#include <linux/sched/mm.h>

#include <asm/local.h>

#include "base/core.h"
#include "vmas.h"

/* One for each CPU. A walk that interrupts another user of it goes without the lock. */
struct lock_state {
	struct mm_struct *mm;		/* locked and grabbed, or NULL */
	local_t nr_users;		/* walks; and the irq_work, while it changes @mm */
	struct irq_work release;
	const struct mm_struct *released;	/* by the last irq_work; only compared */
	unsigned long released_at;		/* in jiffies */
};

static DEFINE_PER_CPU(struct lock_state, lock_states);

static void drop_mm(struct work_struct *work)
{
	mmdrop(container_of(work, struct mm_struct, async_put_work));
}

static void release(struct lock_state *held)
{
	struct mm_struct *mm = held->mm;

	if (!mm)
		return;

	held->mm = NULL;
	up_read_non_owner(&mm->mmap_lock);

	/* The task may have exited on another CPU, and an interrupt must not free an mm. */
	if (!atomic_add_unless(&mm->mm_count, -1, 1)) {
		INIT_WORK(&mm->async_put_work, drop_mm);
		queue_work(uw_workqueue, &mm->async_put_work);
	}
}

static void release_later(struct irq_work *work)
{
	struct lock_state *held = container_of(work, struct lock_state, release);

	/* If this has interrupted a walk, that will release the lock. */
	if (local_inc_return(&held->nr_users) == 1 && held->mm) {
		held->released = held->mm;
		held->released_at = jiffies;
		release(held);
	}
	local_dec(&held->nr_users);
}

/*
 * The irq_work's own interrupt may be traced. If that walk took the lock again it would raise
 * the next one, and the task would never get to make its map.
 */
static bool might_loop(const struct lock_state *held, const struct mm_struct *mm)
{
	return irqs_disabled() && held->released == mm && !time_after(jiffies, held->released_at);
}

/**
 * uw_vmas_trylock() - try to lock the current address space for uw_vmas_mapping()
 *
 * Context: Any context, with preemption disabled until uw_vmas_unlock().
 * Return: whether it is locked.
 */
bool uw_vmas_trylock(void)
{
	struct lock_state *held = this_cpu_ptr(&lock_states);
	struct mm_struct *mm = current->mm;

	if (local_inc_return(&held->nr_users) == 1) {
		if (!held->mm && !might_loop(held, mm) && down_read_trylock(&mm->mmap_lock)) {
			rwsem_release(&mm->mmap_lock.dep_map, _RET_IP_);
			mmgrab(mm);
			held->mm = mm;
		}
		if (held->mm == mm)
			return true;
	}

	/* The irq_work for another task's lock may have found this walk in its way. */
	if (local_dec_and_test(&held->nr_users) && READ_ONCE(held->mm))
		irq_work_queue(&held->release);
	return false;
}

void uw_vmas_unlock(void)
{
	struct lock_state *held = this_cpu_ptr(&lock_states);
	bool may_wake = !irqs_disabled() && !in_nmi();

	if (may_wake)
		release(held);
	local_dec(&held->nr_users);
	if (!may_wake)
		irq_work_queue(&held->release);
}

/* Return: whether @address is executable. *@mapping becomes @room, or %NULL for anonymous code. */
bool uw_vmas_mapping(unsigned long address, struct uw_mapping *room,
		     const struct uw_mapping **mapping)
{
	const struct vm_area_struct *vma = vma_lookup(current->mm, address);
	struct uw_source source;

	if (!vma || !(vma->vm_flags & VM_EXEC))
		return false;

	*mapping = uw_vma_describe(vma, room, &source) ? room : NULL;
	return true;
}

void __init uw_vmas_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(lock_states, cpu).release = IRQ_WORK_INIT_HARD(release_later);
}

/* Context: Nobody walks any more. */
void uw_vmas_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu(lock_states, cpu).release);
}
