// SPDX-License-Identifier: GPL-2.0
/*
 * Maps and tables for tasks that find no slot, and so cannot fetch their own. Sleeping
 * threads keep their slots, and one user can have enough of them to take all.
 */
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/sched/task.h>

#include "charge.h"
#include "errands.h"
#include "main.h"

/* One for each CPU. A request that finds it taken is made again by a later walk. */
struct errand {
	struct task_struct *task;
	struct uw_obstacle obstacle;
};

static DEFINE_PER_CPU(struct errand, errands);

static void run_errand(struct task_struct *task, struct mm_struct *mm, struct uw_obstacle obstacle)
{
	CLASS(uw_charge_mm, charge)(mm);

	kthread_use_mm(mm);
	uw_clear_obstacle(obstacle, 0, &(struct uw_effort){ .on_behalf = task });
	kthread_unuse_mm(mm);
}

static void run_errands(struct work_struct *work)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct errand *errand = per_cpu_ptr(&errands, cpu);
		/* Pairs with uw_send_errand(). */
		struct task_struct *task = smp_load_acquire(&errand->task);
		struct mm_struct *mm;

		if (!task)
			continue;

		mm = get_task_mm(task);
		if (mm) {
			run_errand(task, mm, errand->obstacle);
			mmput_async(mm);
		}
		/* Pairs with uw_send_errand(). */
		smp_store_release(&errand->task, NULL);
		put_task_struct(task);
	}
}

static DECLARE_WORK(errands_work, run_errands);

static void start_worker(struct irq_work *work)
{
	queue_work(uw_workqueue, &errands_work);
}

static DEFINE_IRQ_WORK(kick, start_worker);

/* Context: Any context, with preemption disabled. @obstacle is a map or a table. */
void uw_send_errand(struct uw_obstacle obstacle)
{
	struct errand *errand = this_cpu_ptr(&errands);

	/* Pairs with run_errands(). */
	if (smp_load_acquire(&errand->task))
		return;

	/* If an NMI gets in between, it is for the same task, and either obstacle will do. */
	errand->obstacle = obstacle;
	get_task_struct(current);
	if (cmpxchg(&errand->task, NULL, current))
		refcount_dec(&current->usage);
	else
		irq_work_queue(&kick);
}

/* Context: Nobody sends an errand any more. */
void uw_errands_exit(void)
{
	irq_work_sync(&kick);
	flush_work(&errands_work);
}
