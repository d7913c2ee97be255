// SPDX-License-Identifier: GPL-2.0
/*
 * Delivers the stacks of tasks that went to sleep while a map, table or page was missing. Such a
 * task may sleep past the end of the recording, and waking it would make some system calls fail. So
 * a worker walks the stack from the saved registers, and copies it if a table is being made.
 *
 * The task may wake at any time. The worker reads its slot only inside task_call_func(), and drops
 * the result if the cookie has changed. One worker serves all tasks, so it must never block.
 */
#include <linux/cleanup.h>
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/sched/mm.h>

#include "base/charge.h"
#include "base/core.h"
#include "base/stats.h"
#include "client.h"
#include "compat/symbols.h"
#include "mm/counts.h"
#include "off_cpu.h"
#include "slot.h"

/* Delay before the worker runs. Most tasks wake sooner, and deliver their own stacks. */
#define DELAY		DIV_ROUND_UP(HZ, 100)
#define RETRY_DELAY	DIV_ROUND_UP(HZ, 25)
#define GIVE_UP_AFTER	(30 * HZ)
/* Fewer frames than usual, since the worker delivers with interrupts disabled. */
#define MAX_FRAMES	1024U

struct off_cpu_walk {
	struct uw_slot *slot;
	u64 cookie;
	unsigned long since;
	unsigned long clients;
	unsigned int max_frames;
	unsigned int named_depth;
	struct uw_user_state state;
	struct uw_outcome outcome;
	struct uw_late_stack *late;	/* a copy, if a table is being made */
	bool delivered;
	u64 frames[MAX_FRAMES];
};

static DECLARE_BITMAP(pending, UW_NR_SLOTS);

static void serve_off_cpu_tasks(struct work_struct *work);
static DECLARE_DELAYED_WORK(off_cpu_work, serve_off_cpu_tasks);

static void start_worker(struct irq_work *work)
{
	queue_delayed_work(uw_workqueue, &off_cpu_work, DELAY);
}

static DEFINE_IRQ_WORK(kick, start_worker);

/* Context: Under the runqueue lock, as the slot's task leaves the CPU; or an NMI there. */
void uw_off_cpu_add(struct uw_slot *slot)
{
	slot->asleep_since = jiffies;
	slot->left_to_worker = true;
	if (!test_and_set_bit(slot - uw_slots, pending))
		irq_work_queue(&kick);
}

/* Context: In task_call_func(), so that @task cannot begin to run. */
static bool sleeps_with_stack_due(const struct task_struct *task, const struct uw_slot *slot)
{
	return !READ_ONCE(task->on_cpu) && !task_is_running(task) &&
	       READ_ONCE(slot->task) == task && slot->left_to_worker && READ_ONCE(slot->waiting) &&
	       !slot->working && slot->have_state && !task->in_execve && task->mm;
}

static int copy_slot(struct task_struct *task, void *data)
{
	struct off_cpu_walk *job = data;
	const struct uw_slot *slot = job->slot;

	if (!sleeps_with_stack_due(task, slot))
		return false;

	job->cookie = slot->cookie;
	job->since = slot->asleep_since;
	job->max_frames = slot->max_frames;
	job->named_depth = slot->named_depth;
	job->clients = slot->waiting;
	job->state = slot->state;
	return true;
}

/* Context: With interrupts disabled, while the slot's task cannot run. */
static void deliver(struct off_cpu_walk *job)
{
	struct uw_slot *slot = job->slot;
	unsigned long waiting = READ_ONCE(slot->waiting);

	for (; waiting; waiting &= waiting - 1) {
		struct unwind_user_client *client = uw_first_client_in(waiting);

		if (!client || !client->for_sleepers)
			continue;
		if (client->redeliver ? test_bit(client->index, &slot->waiting) :
					test_and_clear_bit(client->index, &slot->waiting))
			uw_call_client(client, slot, &job->outcome.trace, job->late);
	}
	job->delivered = true;
	slot->left_to_worker = false;
}

static int deliver_if_unchanged(struct task_struct *task, void *data)
{
	struct off_cpu_walk *job = data;
	struct uw_slot *slot = job->slot;

	/* A task that woke meanwhile has delivered its stack, or has queued itself again. */
	if (sleeps_with_stack_due(task, slot) && slot->cookie == job->cookie &&
	    slot->max_frames == job->max_frames && slot->named_depth == job->named_depth &&
	    task_cpu(task) == smp_processor_id())
		deliver(job);
	return 0;
}

/* Context: An interrupt on the CPU that the task last ran on, where its events are. */
static void deliver_here(void *data)
{
	struct off_cpu_walk *job = data;

	uw_kernel(task_call_func)(job->state.task, deliver_if_unchanged, job);
}

static void deliver_on_its_cpu(struct off_cpu_walk *job, struct mm_struct *mm)
{
	guard(preempt)();
	job->delivered = false;
	smp_call_function_single(task_cpu(job->state.task), deliver_here, job, true);
	if (job->late && uw_late_submit(job->late, job->cookie, job->max_frames))
		return;

	if (job->delivered) {
		uw_count(UW_STAT_DEFERRED_WALKS);
		uw_count_walk(&job->outcome.trace, mm);
	}
}

/* Return: %false if the stack would be longer later. */
static bool walk(struct off_cpu_walk *job, struct mm_struct *mm)
{
	struct uw_attempts attempts = { .on_behalf = job->state.task };
	unsigned long sp = job->state.regs.gpr[UW_REG_SP];
	struct uw_outcome *outcome = &job->outcome;
	enum uw_resolution result;

	CLASS(uw_charge_mm, charge)(mm);

	kthread_use_mm(mm);
	do {
		scoped_guard(preempt)
			uw_walk_task(&job->state, job->frames, min(job->max_frames, MAX_FRAMES), 0,
				     uw_named_get(UW_NAMED_OFF_CPU,
						  min(job->named_depth, MAX_FRAMES)), outcome);
		result = outcome->cut.kind ? uw_resolve_cut(outcome->cut, sp, &attempts) :
					     UW_UNRESOLVED;
	} while (result == UW_RESOLVED);

	job->late = NULL;
	if (result == UW_TABLE_IS_LOADING && uw_late_clients(job->clients) == job->clients)
		job->late = uw_late_prepare(&job->state, job->named_depth);
	if (IS_ERR(job->late))
		job->late = NULL;
	kthread_unuse_mm(mm);
	return result == UW_UNRESOLVED || job->late;
}

static struct task_struct *get_owner(const struct uw_slot *slot)
{
	struct task_struct *task;

	/* A task releases its slot before it is freed, which RCU delays. */
	guard(rcu)();
	task = READ_ONCE(slot->task);
	return task ? get_task_struct(task) : NULL;
}

/* Return: whether to try again later. */
static bool serve(struct off_cpu_walk *job)
{
	struct task_struct *task = get_owner(job->slot);
	struct mm_struct *mm = NULL;
	bool again = false;

	if (!task)
		return false;

	if (uw_kernel(task_call_func)(task, copy_slot, job))
		mm = get_task_mm(task);
	if (mm) {
		if (walk(job, mm))
			deliver_on_its_cpu(job, mm);
		else
			again = time_before(jiffies, job->since + GIVE_UP_AFTER);
		mmput_async(mm);
	}
	put_task_struct(task);
	return again;
}

static void serve_off_cpu_tasks(struct work_struct *work)
{
	/* Static is safe: a work item never runs twice at once. */
	static struct off_cpu_walk job;
	bool again = false;
	unsigned int i;

	for_each_set_bit(i, pending, UW_NR_SLOTS) {
		clear_bit(i, pending);
		job.slot = &uw_slots[i];
		if (serve(&job)) {
			set_bit(i, pending);
			again = true;
		}
		cond_resched();
	}

	if (again)
		queue_delayed_work(uw_workqueue, &off_cpu_work, RETRY_DELAY);
}

/* Context: No task is added any more. */
void uw_off_cpu_exit(void)
{
	irq_work_sync(&kick);
	cancel_delayed_work_sync(&off_cpu_work);
}
