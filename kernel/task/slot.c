// SPDX-License-Identifier: GPL-2.0
/*
 * Manages the pool of slots. A slot holds a task's deferred request and its task work, because a
 * module cannot add to task_struct and an NMI cannot allocate. Tasks find theirs by hashing.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cleanup.h>
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/kmemleak.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include "compat/symbols.h"
#include "slot.h"

/* How long unloading waits for tasks that have already dequeued our task work. */
#define CANCEL_TIMEOUT	(3 * HZ)

/* vmalloc memory: for slab memory KASAN makes task_work_add() take a lock, unsafe in an NMI. */
struct uw_slot *uw_slots __read_mostly;
static bool stopped __read_mostly;

static void do_nothing(struct irq_work *work)
{
}

static DEFINE_PER_CPU(struct irq_work, kick);

/*
 * The return from an NMI checks for no work, and with interrupts disabled the task
 * may be past the last check. An interrupt then brings it back at once.
 */
static bool may_miss_work(void)
{
	return in_nmi() || (irqs_disabled() && !in_hardirq() && task_is_running(current));
}

/* The owners of the spare slots, side by side so that they are quick to search. */
static struct task_struct *spare_owners[UW_NR_SPARES];

/* Return: the index of the next spare that @owner has, from where the current task's would be. */
static int find_spare(const struct task_struct *owner)
{
	unsigned int i, first = hash_ptr(current, ilog2(UW_NR_SPARES));

	for (i = first; i < first + UW_NR_SPARES; i++) {
		if (READ_ONCE(spare_owners[i % UW_NR_SPARES]) == owner)
			return i % UW_NR_SPARES;
	}
	return -ENOENT;
}

struct uw_slot *uw_slot_find_spare(void)
{
	int index = find_spare(current);

	/* An interrupt during the claim must not find the slot before it has its owner. */
	return index >= 0 && READ_ONCE(uw_slots[UW_NR_HASHED + index].task) == current ?
	       &uw_slots[UW_NR_HASHED + index] : NULL;
}

void uw_slot_release_spare(struct uw_slot *slot)
{
	struct task_struct *owner = xchg(&slot->task, NULL);

	if (!owner)
		return;

	atomic_dec(&uw_first_slot_choice(owner)->nr_spares);
	/* Pairs with the cmpxchg() in take_spare(). */
	smp_store_release(&spare_owners[slot - uw_slots - UW_NR_HASHED], NULL);
}

static noinline struct uw_slot *take_spare(void)
{
	int index = find_spare(NULL);
	struct uw_slot *slot;

	/* If another CPU was quicker, try once more. */
	if (index >= 0 && cmpxchg(&spare_owners[index], NULL, current)) {
		index = find_spare(NULL);
		if (index >= 0 && cmpxchg(&spare_owners[index], NULL, current))
			return NULL;
	}
	if (index < 0)
		return NULL;

	slot = &uw_slots[UW_NR_HASHED + index];
	atomic_inc(&uw_first_slot_choice(current)->nr_spares);
	WRITE_ONCE(slot->task, current);
	return slot;
}

static struct uw_slot *take_free_slot(void)
{
	struct uw_slot *slot = uw_first_slot_choice(current);
	unsigned int i;

	for (i = 0; i < UW_SLOT_CHOICES; i++) {
		if (!READ_ONCE(slot[i].task) && !cmpxchg(&slot[i].task, NULL, current))
			return &slot[i];
	}
	return take_spare();
}

/**
 * uw_slot_claim() - give the current task a slot, and queue its work
 * @work: what the task is to run; it must release the slot
 *
 * It takes no lock, so the scheduler may be the caller.
 *
 * Context: Any context, with preemption disabled and nested claims excluded.
 * Return: the slot, or %NULL.
 */
struct uw_slot *uw_slot_claim(task_work_func_t work)
{
	struct uw_slot *slot = READ_ONCE(stopped) ? NULL : take_free_slot();

	if (!slot)
		return NULL;

	slot->cookie = 0;
	slot->work_flags = 0;
	slot->working = false;
	slot->left_to_worker = false;
	init_task_work(&slot->work, work);
	if (uw_kernel(task_work_add)(current, &slot->work, TWA_NONE)) {
		uw_slot_release(slot);
		return NULL;
	}

	set_thread_flag(TIF_NOTIFY_RESUME);
	if (may_miss_work())
		irq_work_queue(this_cpu_ptr(&kick));
	return slot;
}

/* Clears a departed client's bits, so that the next client with @index does not inherit them. */
void uw_slots_forget_client(int index)
{
	struct uw_slot *slot;

	for (slot = uw_slots; slot < uw_slots + UW_NR_SLOTS; slot++) {
		clear_bit(index, &slot->waiting);
		clear_bit(index, &slot->served);
	}
}

static bool is_work(struct callback_head *work, void *wanted)
{
	return work == wanted;
}

/* Return: %false if the task has begun to run its works. */
static bool cancel(struct uw_slot *slot)
{
	struct task_struct *task;

	/* A task releases its slot before it is freed, which RCU delays. */
	guard(rcu)();
	task = READ_ONCE(slot->task);
	if (task && !uw_kernel(task_work_cancel_match)(task, is_work, &slot->work))
		return false;

	uw_slot_release(slot);
	return true;
}

static bool cancel_all(void)
{
	struct uw_slot *slot;
	bool all = true;

	for (slot = uw_slots; slot < uw_slots + UW_NR_SLOTS; slot++)
		all &= cancel(slot);
	return all;
}

/*
 * A task takes all its works off its list before it runs the first, which may sleep for
 * ever, as closing a lingering socket does. Ours is then out of reach. So it is made to
 * do nothing, and the slots stay allocated for the task to find.
 */
static void abandon_slots(void)
{
	struct uw_slot *slot;

	for (slot = uw_slots; slot < uw_slots + UW_NR_SLOTS; slot++)
		WRITE_ONCE(slot->work.func, uw_idle_work);

	/* Wait for tasks that read the old pointer. run_work() cannot sleep while unloading. */
	synchronize_rcu_tasks();

	pr_notice("%lu KiB stay allocated for a task that sleeps with our work pending\n",
		  UW_NR_SLOTS * sizeof(*uw_slots) / SZ_1K);
	kmemleak_not_leak(uw_slots);
	uw_slots = NULL;
}

/*
 * Context: Unloading; only their own task works still use the slots, which do not pin the module.
 */
void uw_slots_stop(void)
{
	unsigned long deadline;
	int cpu;

	WRITE_ONCE(stopped, true);
	/* Wait for claims in progress, which run with preemption disabled. */
	synchronize_rcu();

	deadline = jiffies + CANCEL_TIMEOUT;
	while (!cancel_all()) {
		if (time_after(jiffies, deadline)) {
			abandon_slots();
			break;
		}
		msleep(20);
	}
	for_each_possible_cpu(cpu)
		irq_work_sync(per_cpu_ptr(&kick, cpu));

	/* run_work() still runs, with preemption disabled, after releasing its slot. */
	synchronize_rcu();
}

int __init uw_slots_init(void)
{
	int cpu;

	/* No static initialiser: older kernels do not relocate a module's per-CPU data. */
	for_each_possible_cpu(cpu)
		per_cpu(kick, cpu) = IRQ_WORK_INIT_HARD(do_nothing);

	uw_slots = vzalloc(UW_NR_SLOTS * sizeof(*uw_slots));
	return uw_slots ? 0 : -ENOMEM;
}

void uw_slots_exit(void)
{
	vfree(uw_slots);
}
