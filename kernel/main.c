// SPDX-License-Identifier: GPL-2.0
/* Starts the layers from the lowest up, and stops them in reverse. */
#include <linux/rcupdate.h>
#include <unwind_user/version.h>

#include "base/core.h"
#include "compat/hooks.h"
#include "compat/perf.h"
#include "events/callchain.h"
#include "files/file.h"
#include "files/helper.h"
#include "files/jobs.h"
#include "files/read_log.h"
#include "files/salt.h"
#include "files/umount.h"
#include "mm/counts.h"
#include "mm/hooks.h"
#include "mm/space.h"
#include "mm/vmas.h"
#include "mm/watch.h"
#include "prctl.h"
#include "proc/proc.h"
#include "task/deferred.h"
#include "task/hooks.h"
#include "task/late.h"
#include "task/off_cpu.h"
#include "task/request_queue.h"
#include "task/slot.h"
#include "task/walk.h"
#include "trace/trigger.h"

/* Each stage uses only those before it. Unloading undoes them in reverse. */
enum stage {
	STAGE_SYMBOLS,
	STAGE_WORKQUEUE,
	STAGE_FILES,
	STAGE_JOBS,
	STAGE_UMOUNT_HOOK,
	STAGE_CUTS,
	STAGE_WALKS,
	STAGE_SPACES,
	STAGE_DEFERRAL,
	STAGE_TASK_HOOKS,
	STAGE_PROC,
	STAGE_PRCTL,
	STAGE_TRACE,
	STAGE_PERF_COMPAT,
	STAGE_PERF,
	STAGE_HOOK_CHECK,
	NR_STAGES
};

static int __init enter_stage(enum stage stage)
{
	switch (stage) {
	case STAGE_SYMBOLS:
		return uw_symbols_init() ?: uw_arch_symbols_init();
	case STAGE_WORKQUEUE:
		uw_workqueue = alloc_workqueue("unwind_user", WQ_UNBOUND, 0);
		return uw_workqueue ? 0 : -ENOMEM;
	case STAGE_FILES:
		uw_salt_init();
		uw_read_log_init();
		return uw_helpers_init() ?: uw_files_init();
	case STAGE_JOBS:
		return uw_jobs_init();
	case STAGE_UMOUNT_HOOK:
		return uw_umount_hook_init();
	case STAGE_CUTS:
		return uw_cuts_init();
	case STAGE_WALKS:
		uw_vmas_init();
		return uw_task_walk_init();
	case STAGE_SPACES:
		return uw_mm_hooks_init();
	case STAGE_DEFERRAL:
		uw_late_init();
		return uw_deferred_init();
	case STAGE_TASK_HOOKS:
		return uw_task_hooks_init();
	case STAGE_PROC:
		return uw_proc_init();
	case STAGE_PRCTL:
		return IS_ENABLED(CONFIG_UNWIND_USER_PRCTL) ? uw_prctl_init() : 0;
	case STAGE_TRACE:
		return IS_ENABLED(CONFIG_UNWIND_USER_TRACE) ? uw_trace_init() : 0;
	case STAGE_PERF_COMPAT:
		return IS_ENABLED(CONFIG_UNWIND_USER_PERF) ? uw_perf_compat_init() : 0;
	case STAGE_PERF:
		return IS_ENABLED(CONFIG_UNWIND_USER_PERF) ? uw_perf_init() : 0;
	case STAGE_HOOK_CHECK:
		return uw_hooks_check();
	default:
		return -EINVAL;
	}
}

static void leave_stage(enum stage stage)
{
	switch (stage) {
	case STAGE_HOOK_CHECK:
		break;
	case STAGE_PERF:
		if (IS_ENABLED(CONFIG_UNWIND_USER_PERF))
			uw_perf_exit();
		break;
	case STAGE_PERF_COMPAT:
		if (IS_ENABLED(CONFIG_UNWIND_USER_PERF))
			uw_perf_compat_exit();
		break;
	case STAGE_TRACE:
		if (IS_ENABLED(CONFIG_UNWIND_USER_TRACE))
			uw_trace_exit();
		break;
	case STAGE_PRCTL:
		if (IS_ENABLED(CONFIG_UNWIND_USER_PRCTL))
			uw_prctl_exit();
		break;
	case STAGE_PROC:
		uw_proc_exit();
		break;
	case STAGE_TASK_HOOKS:
		uw_task_hooks_exit();
		break;
	case STAGE_DEFERRAL:
		/* Starting the watch needs a module reference, so it cannot restart now. */
		uw_watch_exit();
		uw_off_cpu_exit();
		uw_slots_stop();
		uw_request_queue_exit();
		uw_late_exit();
		uw_deferred_exit();
		break;
	case STAGE_SPACES:
		uw_mm_hooks_exit();
		uw_spaces_exit();
		break;
	case STAGE_WALKS:
		uw_vmas_exit();
		uw_task_walk_exit();
		break;
	case STAGE_CUTS:
		uw_cuts_exit();
		break;
	case STAGE_UMOUNT_HOOK:
		uw_umount_hook_exit();
		break;
	case STAGE_JOBS:
		uw_jobs_exit();
		break;
	case STAGE_FILES:
		uw_files_exit();
		uw_helpers_exit();
		break;
	case STAGE_WORKQUEUE:
		rcu_barrier();
		destroy_workqueue(uw_workqueue);
		break;
	default:
		uw_hooks_exit();
		/* A task still runs a few of our instructions after its module_put(). */
		synchronize_rcu_tasks();
	}
}

static void leave_stages(enum stage entered)
{
	while (entered--)
		leave_stage(entered);
}

static int __init unwind_user_init(void)
{
	enum stage stage;

	for (stage = STAGE_SYMBOLS; stage < NR_STAGES; stage++) {
		int error = enter_stage(stage);

		if (error) {
			leave_stages(stage);
			return error;
		}
	}

	/* A recording may be under way already. */
	uw_watch_if_wanted();
	return 0;
}
module_init(unwind_user_init);

static void __exit unwind_user_exit(void)
{
	leave_stages(NR_STAGES);
}
module_exit(unwind_user_exit);

MODULE_DESCRIPTION("Whole user stacks from SFrame tables and frame pointers");
MODULE_LICENSE("GPL");
MODULE_VERSION(UNWIND_USER_VERSION);
