// SPDX-License-Identifier: GPL-2.0
/* Finds out whether ftrace's "userstacktrace" option is set, which the kernel keeps private. */
#include "btf.h"
#include "ftrace.h"
#include "symbols.h"

static struct mutex *trace_types_lock;
static struct list_head *instances;
/* Of struct trace_array */
static struct uw_member instance_node, instance_options;
/* The option's flag; 0 until the variables above are known. */
static u32 option;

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

	/* Pairs with the release in uw_find_trace_option(). */
	if (!smp_load_acquire(&option))
		return false;

	/* Only try the lock: its holder may be waiting for watch_sem, which the caller may hold. */
	if (!mutex_trylock(trace_types_lock))
		return true;
	list_for_each(node, instances)
		set |= !!(options_of((void *)node - instance_node.offset) & option);
	mutex_unlock(trace_types_lock);
	return set;
}

/* Return: the option's flag, or a negative errno. */
long __init uw_find_trace_option(void)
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

	/* Publishes the variables above; pairs with the acquire in uw_trace_option_is_set(). */
	smp_store_release(&option, BIT(bit));
	return option;
}
