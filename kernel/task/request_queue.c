// SPDX-License-Identifier: GPL-2.0
/*
 * Fetches maps and tables in a worker, for tasks that find no free slot and so cannot run task
 * work. Sleeping threads keep their slots, so one user's threads can take them all.
 */
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/sched/task.h>

#include "base/charge.h"
#include "base/core.h"
#include "request_queue.h"

/* Each CPU has room for one request. If that is taken, a later walk asks again. */
struct request {
	struct task_struct *task;
	struct uw_cut_reason cut;
};

static DEFINE_PER_CPU(struct request, requests);

static void serve_request(struct task_struct *task, struct mm_struct *mm, struct uw_cut_reason cut)
{
	CLASS(uw_charge_mm, charge)(mm);

	kthread_use_mm(mm);
	uw_resolve_cut(cut, 0, &(struct uw_attempts){ .on_behalf = task });
	kthread_unuse_mm(mm);
}

static void serve_requests(struct work_struct *work)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct request *request = per_cpu_ptr(&requests, cpu);
		/* Pairs with the cmpxchg() in uw_queue_request(), which publishes the cut. */
		struct task_struct *task = smp_load_acquire(&request->task);
		struct mm_struct *mm;

		if (!task)
			continue;

		mm = get_task_mm(task);
		if (mm) {
			serve_request(task, mm, request->cut);
			mmput_async(mm);
		}
		/* Pairs with the acquire in uw_queue_request(), which then reuses the entry. */
		smp_store_release(&request->task, NULL);
		put_task_struct(task);
	}
}

static DECLARE_WORK(requests_work, serve_requests);

static void start_worker(struct irq_work *work)
{
	queue_work(uw_workqueue, &requests_work);
}

static DEFINE_IRQ_WORK(kick, start_worker);

/* Context: Any context, with preemption disabled. @cut is a map or a table. */
void uw_queue_request(struct uw_cut_reason cut)
{
	struct request *request = this_cpu_ptr(&requests);

	/* Pairs with the release in serve_requests(). */
	if (smp_load_acquire(&request->task))
		return;

	/* If an NMI gets in between, it is for the same task, and either cut will do. */
	request->cut = cut;
	get_task_struct(current);
	if (cmpxchg(&request->task, NULL, current))
		refcount_dec(&current->usage);
	else
		irq_work_queue(&kick);
}

/* Context: Nobody sends a request any more. */
void uw_request_queue_exit(void)
{
	irq_work_sync(&kick);
	flush_work(&requests_work);
}
