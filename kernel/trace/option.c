// SPDX-License-Identifier: GPL-2.0
/* Takes over ftrace's "userstacktrace" option, and starts the watch when that is set. */
#include <linux/kprobes.h>
#include <linux/stacktrace.h>

#include "compat/ftrace.h"
#include "compat/hooks.h"
#include "option.h"
#include "task/deferred.h"
#include "task/immediate.h"

UW_DEFINE_ORIGINAL(stack_trace_save_user);

/* The option's flag, or a negative errno. */
static long option __ro_after_init;

static unsigned int save_user_stack(unsigned long *store, unsigned int size)
{
	struct uw_outcome outcome __uninitialized;

	uw_walk_immediately(task_pt_regs(current), (u64 *)store, size, true, &outcome);

	/* ftrace ignores the count, and the walk may have left a word that it refused. */
	memset(store + outcome.trace.nr_frames, 0,
	       (size - outcome.trace.nr_frames) * sizeof(*store));
	return outcome.trace.nr_frames;
}

UW_REDIRECT_TARGET(stack_trace_save_user, fregs)
{
	if (uw_serves_stock_tools() && uw_argument(fregs, 1, unsigned int))
		return save_user_stack;
	return NULL;
}

static struct uw_hook hooks[] = {
	UW_REDIRECT(stack_trace_save_user,
		    "ftrace_trace_userstack trace_buffer_unlock_commit_regs"),
};

static int on_set_tracer_flag(struct kprobe *probe, struct pt_regs *regs)
{
	if ((u32)regs_get_kernel_argument(regs, 1) == option &&
	    (int)regs_get_kernel_argument(regs, 2))
		uw_defer_work(UW_WORK_ATTACH);
	return 0;
}

/* ftrace cannot hook its own functions. */
static struct kprobe option_probe = {
	.symbol_name = "set_tracer_flag",
	.pre_handler = on_set_tracer_flag,
};

static bool following;

int __init uw_trace_option_init(void)
{
	int error = uw_hooks_locate(hooks, ARRAY_SIZE(hooks)) ?:
		    uw_bind_original(stack_trace_save_user) ?:
		    uw_hooks_attach(hooks, ARRAY_SIZE(hooks));

	if (error)
		return error;

	/* Not fatal: without the option's state, events that are seconds apart find no map. */
	option = uw_find_trace_option();
	following = option > 0 && !register_kprobe(&option_probe);
	return 0;
}

void uw_trace_option_exit(void)
{
	if (following)
		unregister_kprobe(&option_probe);
	uw_hooks_detach(hooks, ARRAY_SIZE(hooks));
}
