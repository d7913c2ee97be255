// SPDX-License-Identifier: GPL-2.0
/* Takes over ftrace's "userstacktrace" option, and tells the watch when that is set. */
#include <linux/kprobes.h>
#include <linux/stacktrace.h>

#include "attach.h"
#include "btf.h"
#include "hooks.h"
#include "trace_hooks.h"
#include "unwind/deferred.h"
#include "unwind/immediate.h"

UW_DEFINE_ORIGINAL(stack_trace_save_user);

static struct mutex *trace_types_lock;
static struct list_head *instances;
/* Of struct trace_array */
static struct uw_member instance_node, instance_options;
/* Not 0 once all of the above are known. */
static u32 option;

static unsigned int save_user_stack(unsigned long *store, unsigned int size)
{
	struct uw_outcome outcome __uninitialized;

	uw_walk_immediately(task_pt_regs(current), (u64 *)store, size, true, &outcome);

	/* ftrace ignores the count, and the walk may have left a word that it refused. */
	memset(store + outcome.trace.nr_frames, 0,
	       (size - outcome.trace.nr_frames) * sizeof(*store));
	return outcome.trace.nr_frames;
}

UW_CHOOSER(stack_trace_save_user, fregs)
{
	if (uw_serves_stock_tools() && uw_argument(fregs, 1, unsigned int))
		return save_user_stack;
	return NULL;
}

static struct uw_hook hooks[] = {
	UW_REDIRECT(stack_trace_save_user, "ftrace_trace_userstack trace_buffer_unlock_commit_regs"),
};

static u64 options_of(const void *instance)
{
	if (instance_options.size == sizeof(u64))
		return uw_member_of(instance, instance_options, u64);
	return uw_member_of(instance, instance_options, u32);
}

bool uw_trace_option_is_set(void)
{
	const struct list_head *node;
	bool set = false;

	/* Pairs with follow_option(). */
	if (!smp_load_acquire(&option))
		return false;

	/* Its holder may be waiting for the watch. */
	if (!mutex_trylock(trace_types_lock))
		return true;
	list_for_each(node, instances)
		set |= !!(options_of((void *)node - instance_node.offset) & option);
	mutex_unlock(trace_types_lock);
	return set;
}

static int on_set_tracer_flag(struct kprobe *probe, struct pt_regs *regs)
{
	if ((u32)regs_get_kernel_argument(regs, 1) == option &&
	    (int)regs_get_kernel_argument(regs, 2))
		uw_defer_chore(UW_CHORE_WATCH);
	return 0;
}

/* ftrace cannot hook its own functions. */
static struct kprobe option_probe = {
	.symbol_name = "set_tracer_flag",
	.pre_handler = on_set_tracer_flag,
};

static bool following;

/* If this fails, events that are seconds apart find no map. */
static int __init follow_option(void)
{
	const char * const *names;
	int bit;

	if (!UW_VARIABLES_HAVE_NAMES || uw_btf_init())
		return -ENOENT;

	instance_node = uw_btf_member("trace_array", "list");
	instance_options = uw_btf_member("trace_array", "trace_flags");
	if (instance_node.size != sizeof(*instances) || instance_options.size < sizeof(u32) ||
	    uw_find_variable(trace_types_lock, trace_types_lock) ||
	    uw_find_variable(instances, ftrace_trace_arrays) ||
	    uw_find_variable(names, trace_options))
		return -ENOENT;

	bit = match_string(names, BITS_PER_TYPE(option), "userstacktrace");
	if (bit < 0)
		return bit;

	/* Pairs with uw_trace_option_is_set(). */
	smp_store_release(&option, BIT(bit));
	return register_kprobe(&option_probe);
}

int __init uw_trace_option_init(void)
{
	int error = uw_hooks_locate(hooks, ARRAY_SIZE(hooks)) ?:
		    uw_bind_original(stack_trace_save_user) ?:
		    uw_hooks_attach(hooks, ARRAY_SIZE(hooks));

	following = !error && !follow_option();
	return error;
}

void uw_trace_option_exit(void)
{
	if (following)
		unregister_kprobe(&option_probe);
	uw_hooks_detach(hooks, ARRAY_SIZE(hooks));
}
