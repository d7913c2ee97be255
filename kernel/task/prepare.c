// SPDX-License-Identifier: GPL-2.0
/*
 * Makes maps, and with them tables, ahead of the first sample: for the task that a perf event is
 * opened on, and when such a task maps code. Other collectors do not say whom they will sample,
 * so there a process gets its map at its first walk.
 */
#include <linux/moduleparam.h>
#include <linux/sched/mm.h>
#include <linux/sched/task.h>

#include "base/core.h"
#include "compat/perf.h"
#include "mm/space.h"
#include "mm/update.h"
#include "mm/watch.h"
#include "prepare.h"
#include "request_queue.h"

bool uw_stock_tools __read_mostly = true;
module_param_named(stock_tools, uw_stock_tools, bool, 0644);
MODULE_PARM_DESC(stock_tools,
		 "Also use tables for the ordinary user stacks of perf, BPF and ftrace");

/* Whether a perf event of the task's own will ask us for its stacks. Context: Any context. */
bool uw_current_is_profiled(void)
{
	return IS_ENABLED(CONFIG_UNWIND_USER_PERF) &&
	       uw_perf_samples_current(READ_ONCE(uw_stock_tools));
}

/* Context: Task work. It does not sleep. */
void uw_prepare_for_new_code(void)
{
	if (uw_current_is_profiled() || !uw_space_drop_idle_map(current->mm))
		uw_fetch(0);
}

static void prepare_target(void)
{
	struct task_struct *target = uw_perf_get_new_target(READ_ONCE(uw_stock_tools));
	struct mm_struct *mm;

	if (!target)
		return;

	mm = get_task_mm(target);
	if (mm) {
		uw_request_table(mm, target, UW_WAIT_ALWAYS, 0);
		mmput(mm);
	}
	put_task_struct(target);
}

/* Context: The task work of the system call that has begun to collect stacks. May sleep. */
void uw_prepare_for_profiler(void)
{
	if (!uw_pin_module())
		return;

	if (!uw_watch_begin()) {
		uw_watch_end();
		if (IS_ENABLED(CONFIG_UNWIND_USER_PERF))
			prepare_target();
	}
	module_put(THIS_MODULE);
}
