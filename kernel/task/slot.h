/* SPDX-License-Identifier: GPL-2.0 */
/* Slots, the per-task state of deferred requests. See slot.c. */
#ifndef _UNWIND_USER_SLOT_H
#define _UNWIND_USER_SLOT_H

#include <linux/hash.h>
#include <linux/task_work.h>

#include "walk.h"

#define UW_SLOT_BITS	13
/* A task's slot is one of this many in a row, or else a spare. */
#define UW_SLOT_CHOICES	4
#define UW_NR_HASHED	(BIT(UW_SLOT_BITS) + UW_SLOT_CHOICES - 1)
/* With a task for each hashed slot, about a sixth of them find all their choices taken. */
#define UW_NR_SPARES	2048
#define UW_NR_SLOTS	(UW_NR_HASHED + UW_NR_SPARES)

/**
 * struct uw_slot - what a task has to do on its return to user mode
 * @task: its owner from the first request until @work has run, or %NULL
 * @nr_spares: tasks whose first choice this is, and that have a spare; not the owner's
 * @work: the task work
 * @waiting: a bit for each client that the stack is due to
 * @served: a bit for each client that has had it
 * @cookie: what stands for the stack; 0 until somebody asks for it
 * @walk_id: the last walk, if its result still holds
 * @asleep_since: in jiffies, if it was left to the off-CPU worker
 * @lacking: the address for %UW_WORK_FETCH
 * @max_frames: the most that anyone has asked for
 * @named_depth: likewise, of a stack with the frames of Java and Python; or 0
 * @work_flags: UW_WORK_* bits
 * @this_cpu: someone asked for %UNWIND_USER_THIS_CPU
 * @working: the task is serving the slot, and may be preempted or take a fault
 * @takes_latecomers: and it will look at @waiting again after it has delivered
 * @left_to_worker: the off-CPU worker may serve it, if the task is still asleep
 * @have_state: @state is valid
 * @state: the registers at the first request; a signal or sigreturn changes the live ones
 *
 * Only the owner and what interrupts it use a slot, apart from the clearing of a
 * departing client's bits, the off-CPU worker, and unloading.
 */
struct uw_slot {
	struct task_struct *task;
	atomic_t nr_spares;
	struct callback_head work;
	unsigned long waiting;
	unsigned long served;
	u64 cookie;
	u64 walk_id;
	unsigned long asleep_since;
	unsigned long lacking;
	u16 max_frames;
	u16 named_depth;
	u8 work_flags;
	bool this_cpu;
	bool working;
	bool takes_latecomers;
	bool left_to_worker;
	bool have_state;
	struct uw_user_state state;
} ____cacheline_aligned;

extern struct uw_slot *uw_slots;

static inline struct uw_slot *uw_first_slot_choice(const struct task_struct *task)
{
	return &uw_slots[hash_ptr(task, UW_SLOT_BITS)];
}

struct uw_slot *uw_slot_find_spare(void);
void uw_slot_release_spare(struct uw_slot *slot);

/* Context: Any context. */
static inline struct uw_slot *uw_slot_find(void)
{
	struct uw_slot *slot = uw_first_slot_choice(current);
	unsigned int i;

	for (i = 0; i < UW_SLOT_CHOICES; i++) {
		if (READ_ONCE(slot[i].task) == current)
			return &slot[i];
	}
	return unlikely(atomic_read(&slot->nr_spares)) ? uw_slot_find_spare() : NULL;
}

static inline void uw_slot_release(struct uw_slot *slot)
{
	/* An interrupt during the next owner's claim must find no client waiting. */
	WRITE_ONCE(slot->waiting, 0);
	if (unlikely(slot >= uw_slots + UW_NR_HASHED))
		uw_slot_release_spare(slot);
	else	/* Pairs with the cmpxchg() in take_free_slot(). */
		smp_store_release(&slot->task, NULL);
}

struct uw_slot *uw_slot_claim(task_work_func_t work);
void uw_slots_forget_client(int index);

int uw_slots_init(void);
void uw_slots_stop(void);
void uw_slots_exit(void);

#endif /* _UNWIND_USER_SLOT_H */
