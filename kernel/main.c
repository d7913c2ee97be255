// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading. */
#include <linux/rcupdate.h>
#include <unwind_user/version.h>

#include "attach/attach.h"
#include "attach/hooks.h"
#include "deferred.h"
#include "errands.h"
#include "events/callchain.h"
#include "file.h"
#include "jobs.h"
#include "main.h"
#include "sleepers.h"
#include "slot.h"
#include "space.h"
#include "stats.h"
#include "task_walk.h"
#include "trace/trigger.h"
#include "watch.h"

struct workqueue_struct *uw_workqueue;

/*
 * Keeps the module loaded across something that may block for long. It fails
 * until loading has succeeded, since a failed load does not wait for references.
 */
bool uw_pin_module(void)
{
	return READ_ONCE(THIS_MODULE->state) == MODULE_STATE_LIVE && try_module_get(THIS_MODULE);
}

/* Each stage uses only those before it. Unloading undoes them in reverse. */
enum stage {
	STAGE_SYMBOLS,
	STAGE_WORKQUEUE,
	STAGE_FILES,
	STAGE_JOBS,
	STAGE_MOUNT_HOOKS,
	STAGE_CUTS,
	STAGE_WALKS,
	STAGE_SPACES,
	STAGE_DEFERRAL,
	STAGE_TASK_HOOKS,
	STAGE_STATS,
	STAGE_PRCTL,
	STAGE_TRACE,
	STAGE_PERF,
	STAGE_HOOK_CHECK,
	NR_STAGES
};

static int __init enter_stage(enum stage stage)
{
	switch (stage) {
	case STAGE_SYMBOLS:
		return uw_symbols_init();
	case STAGE_WORKQUEUE:
		uw_workqueue = alloc_workqueue("unwind_user", WQ_UNBOUND, 0);
		return uw_workqueue ? 0 : -ENOMEM;
	case STAGE_FILES:
		return uw_converter_init() ?: uw_files_init();
	case STAGE_JOBS:
		return uw_jobs_init();
	case STAGE_MOUNT_HOOKS:
		return uw_mount_hooks_init();
	case STAGE_CUTS:
		return uw_cuts_init();
	case STAGE_WALKS:
		return uw_task_walk_init();
	case STAGE_SPACES:
		uw_spaces_init();
		return uw_mm_hooks_init();
	case STAGE_DEFERRAL:
		return uw_sleepers_init() ?: uw_deferred_init();
	case STAGE_TASK_HOOKS:
		return uw_task_hooks_init();
	case STAGE_STATS:
		return uw_stats_init();
	case STAGE_PRCTL:
		return IS_ENABLED(CONFIG_UNWIND_USER_PRCTL) ? uw_prctl_hooks_init() : 0;
	case STAGE_TRACE:
		return IS_ENABLED(CONFIG_UNWIND_USER_TRACE) ? uw_trace_init() : 0;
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
	case STAGE_TRACE:
		if (IS_ENABLED(CONFIG_UNWIND_USER_TRACE))
			uw_trace_exit();
		break;
	case STAGE_PRCTL:
		if (IS_ENABLED(CONFIG_UNWIND_USER_PRCTL))
			uw_prctl_hooks_exit();
		break;
	case STAGE_STATS:
		uw_stats_exit();
		break;
	case STAGE_TASK_HOOKS:
		uw_task_hooks_exit();
		break;
	case STAGE_DEFERRAL:
		/* To start the watch takes a pin, so nothing can any more. */
		uw_watch_exit();
		uw_sleepers_exit();
		uw_errands_exit();
		uw_slots_stop();
		uw_deferred_exit();
		break;
	case STAGE_SPACES:
		uw_mm_hooks_exit();
		uw_spaces_exit();
		break;
	case STAGE_WALKS:
		uw_task_walk_exit();
		break;
	case STAGE_CUTS:
		uw_cuts_exit();
		break;
	case STAGE_MOUNT_HOOKS:
		uw_mount_hooks_exit();
		break;
	case STAGE_JOBS:
		uw_jobs_exit();
		break;
	case STAGE_FILES:
		uw_files_exit();
		break;
	case STAGE_WORKQUEUE:
		rcu_barrier();
		destroy_workqueue(uw_workqueue);
		break;
	default:
		uw_hooks_exit();
		/* A task runs a few more of our instructions after it has let go of us. */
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
