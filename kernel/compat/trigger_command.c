// SPDX-License-Identifier: GPL-2.0
/*
 * Makes "userstacktrace" one of ftrace's trigger commands.
 *
 * Modules cannot register commands. So this one is a copy of "stacktrace" with
 * another name, type and callbacks, put on the kernel's list. Parsing, filters,
 * listing and removal stay the kernel's.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cleanup.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "argument_probe.h"
#include "btf.h"
#include "ftrace.h"
#include "symbols.h"

#define NAME		"userstacktrace"
/* An event has one trigger of each type. The kernel's are the lowest bits. */
#define TRIGGER_TYPE	BIT(30)

UW_DEFINE_FUNCTION(register_trigger);
UW_DEFINE_FUNCTION(event_trigger_free);
UW_DEFINE_FUNCTION(__find_event_file);
UW_DEFINE_FUNCTION(tracing_update_buffers);
UW_DEFINE_FUNCTION(trigger_process_regex);
UW_DEFINE_FUNCTION(stacktrace_get_trigger_ops);

static const struct uw_trigger_ops *ops __ro_after_init;
static struct mutex *event_mutex;
/* The kernel's "stacktrace", and its place on the list of commands. */
static void *model __initdata;
static struct list_head *model_node __initdata;

/* Of struct event_trigger_data */
static struct uw_member data_count, data_filter, data_file;

static void *command;
static struct list_head *command_node;
/* On older kernels the callbacks of a trigger are apart from its command. */
static void *separate_callbacks;

int __init uw_trace_add_event(struct trace_event_call *call)
{
	int error;

	guard(mutex)(event_mutex);
	error = trace_add_event_call(call);
	call->module = THIS_MODULE;
	return error;
}

int uw_trace_will_log(struct trace_array *instance, struct trace_event_call *call)
{
	struct trace_event_file *file;

	file = uw_kernel(__find_event_file)(instance, call->class->system, call->name);
	if (!file)
		return -ENOENT;

	set_bit(EVENT_FILE_FL_WAS_ENABLED_BIT, &file->flags);
	return min(uw_kernel(tracing_update_buffers)(instance), 0);
}

struct trace_event_file *uw_trigger_file(struct event_trigger_data *data)
{
	return uw_member_of(data, data_file, struct trace_event_file *);
}

unsigned long *uw_trigger_count(struct event_trigger_data *data)
{
	return &uw_member_of(data, data_count, unsigned long);
}

/* scripts/check-indirect-calls knows this function and the next by name. */
static int on_register(char *glob, struct event_trigger_data *data, struct trace_event_file *file)
{
	int error = uw_trigger_file(data) == file ? ops->add(file) : -EINVAL;

	if (error)
		return error;

	error = uw_kernel(register_trigger)(glob, data, file);
	if (error < 0)
		ops->remove(file);
	return error;
}

/* Called when the trigger, or its trace instance, is removed. */
static void on_free(struct event_trigger_data *data)
{
	struct trace_event_file *file = uw_trigger_file(data);

	uw_kernel(event_trigger_free)(data);
	ops->remove(file);
}

static int on_print(struct seq_file *seq, struct event_trigger_data *data)
{
	unsigned long count = READ_ONCE(*uw_trigger_count(data));
	const char *filter = uw_member_of(data, data_filter, char *);

	if (count == UW_TRIGGER_UNLIMITED)
		seq_puts(seq, NAME ":unlimited");
	else
		seq_printf(seq, NAME ":count=%lu", count);
	if (filter)
		seq_printf(seq, " if %s", filter);
	seq_putc(seq, '\n');
	return 0;
}

static void *on_get_callbacks(char *name, char *parameter)
{
	return separate_callbacks;
}

static int __init find_member(struct uw_member *member, const char *structure, const char *name,
			      size_t size, int nr_parameters)
{
	*member = uw_btf_member(structure, name);
	if (member->size == size && member->nr_parameters == nr_parameters)
		return 0;

	pr_warn("this kernel's %s has no %s of the known type\n", structure, name);
	return -ENOENT;
}

/* Exchanges a pointer in @object. Return: the old one, or %NULL if there is no such member. */
static void * __init replace(void *object, const char *structure, const char *name,
			     int nr_parameters, const void *new)
{
	struct uw_member member;
	void *old;

	if (find_member(&member, structure, name, sizeof(void *), nr_parameters))
		return NULL;

	old = uw_member_of(object, member, void *);
	uw_member_of(object, member, const void *) = new;
	return old;
}

static void * __init copy_of(const void *original, const char *structure)
{
	size_t size = original ? uw_btf_size(structure, original) : 0;

	return size ? kmemdup(original, size, GFP_KERNEL) : NULL;
}

static int __init set_callbacks(void *object, const char *structure)
{
	/* Clear count_func where it exists, so that our callback does the counting everywhere. */
	if (uw_btf_member(structure, "count_func").size &&
	    !replace(object, structure, "count_func", 4, NULL))
		return -ENOENT;

	if (!replace(object, structure, "trigger", 4, ops->fire) ||
	    !replace(object, structure, "print", 2, on_print))
		return -ENOENT;
	return uw_bind_function(event_trigger_free, replace(object, structure, "free", 1, on_free));
}

static int __init make_command(void)
{
	static const char structure[] __initconst = "event_command";
	struct uw_member node, type;

	command = copy_of(model, structure);
	if (!command || find_member(&node, structure, "list", sizeof(*command_node), -1) ||
	    find_member(&type, structure, "trigger_type", sizeof(int), -1) ||
	    !replace(command, structure, "name", -1, NAME) ||
	    uw_bind_function(register_trigger, replace(command, structure, "reg", 3, on_register)))
		return -ENOENT;

	uw_member_of(command, type, int) = TRIGGER_TYPE;
	command_node = &uw_member_of(command, node, struct list_head);
	INIT_LIST_HEAD(command_node);
	model_node = &uw_member_of(model, node, struct list_head);

	if (!uw_btf_member(structure, "get_trigger_ops").size)
		return set_callbacks(command, structure);

	if (uw_bind_function(stacktrace_get_trigger_ops,
			     replace(command, structure, "get_trigger_ops", 2, on_get_callbacks)))
		return -ENOENT;

	separate_callbacks = copy_of(uw_kernel(stacktrace_get_trigger_ops)("stacktrace", NULL),
				     "event_trigger_ops");
	return separate_callbacks ? set_callbacks(separate_callbacks, "event_trigger_ops") :
				    -ENOENT;
}

/* Both probed calls are no-ops: the event does not exist, and there is no trigger to remove. */
static int __init probe_for_variables(void)
{
	struct trace_event_file file = { .triggers = LIST_HEAD_INIT(file.triggers) };
	char removal[] = "!stacktrace";

	event_mutex = uw_first_argument_of("mutex_lock",
					   trace_set_clr_event(KBUILD_MODNAME, "", 0));
	if (!event_mutex || uw_find_function(trigger_process_regex))
		return -ENOENT;

	model = uw_first_argument_of("event_trigger_parse", ({
		guard(mutex)(event_mutex);
		uw_kernel(trigger_process_regex)(&file, removal);
	}));
	return model ? 0 : -ENOENT;
}

static int __init find_variables(void)
{
	if (!UW_VARIABLES_HAVE_NAMES)
		return probe_for_variables();
	return uw_find_variable(event_mutex, event_mutex) ?:
	       uw_find_variable(model, trigger_stacktrace_cmd);
}

/* uw_trigger_command_exit() is due even if this fails. */
int __init uw_trigger_command_init(const struct uw_trigger_ops *trigger_ops)
{
	static const char data[] __initconst = "event_trigger_data";

	ops = trigger_ops;
	return uw_btf_init() ?: find_variables() ?:
	       uw_find_function(__find_event_file) ?:
	       uw_find_function(tracing_update_buffers) ?:
	       find_member(&data_count, data, "count", sizeof(long), -1) ?:
	       find_member(&data_filter, data, "filter_str", sizeof(void *), -1) ?:
	       find_member(&data_file, data, "private_data", sizeof(void *), -1) ?:
	       make_command();
}

/* The command list has a mutex of its own, but every reader holds event_mutex too. */
void __init uw_trigger_command_add(void)
{
	guard(mutex)(event_mutex);
	list_add(command_node, model_node);
}

/* Context: There are no triggers, as each pins the module. */
void uw_trigger_command_exit(void)
{
	if (command_node) {
		scoped_guard(mutex, event_mutex)
			list_del(command_node);

		/* Newer kernels do not wait for the last callers of a trigger that is removed. */
		tracepoint_synchronize_unregister();
		synchronize_rcu();
	}
	kfree(separate_callbacks);
	kfree(command);
}
