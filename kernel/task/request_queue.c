// SPDX-License-Identifier: GPL-2.0
/*
 * Fetches maps and tables in a worker, for tasks that would have to wait for a lock or for memory,
 * and for those that cannot run task work.
 */
#include <linux/irq_work.h>
#include <linux/sched/mm.h>
#include <linux/sched/task.h>

#include "base/core.h"
#include "mm/update.h"
#include "request_queue.h"

/* The worker only tries a process's locks, once in each tick. */
#define MAX_ATTEMPTS	4

/* Each CPU has room for one request. If that is taken, a later walk asks again. */
struct request {
	struct task_struct *task;
	unsigned long address;
	unsigned int nr_attempts;
};

static DEFINE_PER_CPU(struct request, requests);

static void serve_requests(struct work_struct *work);
static DECLARE_DELAYED_WORK(requests_work, serve_requests);

static int fetch(struct mm_struct *mm, struct task_struct *task, enum uw_wait wait,
		 unsigned long address)
{
	struct uw_file *file;

	if (!uw_pin_module())
		return -EBUSY;

	file = uw_request_table(mm, task, wait, address);
	if (!IS_ERR_OR_NULL(file))
		uw_file_put(file);
	module_put(THIS_MODULE);
	return PTR_ERR_OR_ZERO(file);
}

static void serve_requests(struct work_struct *work)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct request *request = per_cpu_ptr(&requests, cpu);
		/* Pairs with the cmpxchg() in uw_queue_request(), which publishes the address. */
		struct task_struct *task = smp_load_acquire(&request->task);
		struct mm_struct *mm;
		int error = 0;

		if (!task)
			continue;

		mm = get_task_mm(task);
		if (mm) {
			error = fetch(mm, task, UW_WAIT_FOR_MEMORY, request->address);
			mmput_async(mm);
		}
		if (error == -EAGAIN && ++request->nr_attempts < MAX_ATTEMPTS) {
			queue_delayed_work(uw_workqueue, &requests_work, 1);
			continue;
		}

		request->nr_attempts = 0;
		/* Pairs with the acquire in uw_queue_request(), which then reuses the entry. */
		smp_store_release(&request->task, NULL);
		put_task_struct(task);
	}
}

static void start_worker(struct irq_work *work)
{
	queue_delayed_work(uw_workqueue, &requests_work, 0);
}

static DEFINE_IRQ_WORK(kick, start_worker);

/* As uw_fetch(), but always in the worker. Context: Any context, with preemption disabled. */
void uw_queue_request(unsigned long address)
{
	struct request *request = this_cpu_ptr(&requests);

	/* Pairs with the release in serve_requests(). */
	if (smp_load_acquire(&request->task))
		return;

	/* If an NMI gets in between, it is for the same task, and either address will do. */
	request->address = address;
	get_task_struct(current);
	if (cmpxchg(&request->task, NULL, current))
		refcount_dec(&current->usage);
	else
		irq_work_queue(&kick);
}

/**
 * uw_fetch() - update the current task's map, and have a table made
 * @address: the code that a walk lacked a table or the map for; or 0 for the map alone
 *
 * Context: Task work. It does not sleep.
 */
void uw_fetch(unsigned long address)
{
	if (fetch(current->mm, current, UW_WAIT_NEVER, address) == -EAGAIN) {
		guard(preempt)();
		uw_queue_request(address);
	}
}

/* Context: Nobody sends a request any more. */
void uw_request_queue_exit(void)
{
	int cpu;

	irq_work_sync(&kick);
	cancel_delayed_work_sync(&requests_work);
	for_each_possible_cpu(cpu) {
		if (per_cpu(requests, cpu).task)
			put_task_struct(per_cpu(requests, cpu).task);
	}
}
