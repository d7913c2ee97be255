// SPDX-License-Identifier: GPL-2.0
/*
 * The ftrace client. The "userstacktrace" trigger logs a cookie at the event, and
 * the stack follows under it, once for each kernel entry and instance.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cleanup.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "base/core.h"
#include "compat/ftrace.h"
#include "events.h"
#include "option.h"
#include "task/immediate.h"
#include "trigger.h"

/* For the few stacks that cannot be deferred. Bit 62 sets their cookies apart. */
#define MAX_IMMEDIATE_FRAMES	512
#define IMMEDIATE_COOKIE	BIT_ULL(62)

/* A trace instance that has triggers. The event mutex protects the list and the count. */
struct instance {
	struct list_head node;
	const struct trace_array *array;
	unsigned int nr_triggers;
	struct unwind_user_client client;
	struct uw_log log;
};

static LIST_HEAD(instances);

struct scratch {
	bool busy;
	u64 frames[MAX_IMMEDIATE_FRAMES];
	char text[UW_EVENT_TEXT_SIZE];
};

/* An array with an entry for each context, allocated for the first trigger and kept. */
static DEFINE_PER_CPU(struct scratch *, scratches);

/* Return: %NULL on recursion, when logging has itself fired the trigger. */
static struct scratch *get_scratch(void)
{
	struct scratch *scratch = __this_cpu_read(scratches) + interrupt_context_level();

	if (scratch->busy)
		return NULL;

	scratch->busy = true;
	barrier();
	return scratch;
}

static void put_scratch(struct scratch *scratch)
{
	barrier();
	scratch->busy = false;
}

static int make_scratches(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct scratch **mine = per_cpu_ptr(&scratches, cpu);

		if (!*mine)
			*mine = kvzalloc_node(UW_NR_CONTEXTS * sizeof(**mine), GFP_KERNEL,
					      cpu_to_node(cpu));
		if (!*mine)
			return -ENOMEM;
	}
	return 0;
}

static void deliver(struct unwind_user_client *client, const struct unwind_user_trace *trace,
		    u64 cookie)
{
	struct instance *instance = container_of(client, struct instance, client);
	struct scratch *scratch = get_scratch();

	if (scratch) {
		uw_log_stack(&instance->log, trace, cookie, scratch->text);
		put_scratch(scratch);
	}
}

/* Context: Under the event mutex, or with preemption disabled. */
static struct instance *find_instance(const struct trace_array *array)
{
	struct instance *instance;

	list_for_each_entry_rcu(instance, &instances, node, true) {
		if (instance->array == array)
			return instance;
	}
	return NULL;
}

static bool take_one(unsigned long *count)
{
	unsigned long left = READ_ONCE(*count);

	do {
		if (!left || left == UW_TRIGGER_UNLIMITED)
			return left;
	} while (!try_cmpxchg(count, &left, left - 1));
	return true;
}

static noinline void log_at_once(struct instance *instance, const struct trace_event_call *call,
				 struct scratch *scratch)
{
	static atomic64_t nr_cookies;
	u64 cookie = IMMEDIATE_COOKIE | atomic64_inc_return(&nr_cookies);
	struct uw_outcome outcome = { .trace = { .task = current, .end = UNWIND_USER_UNREADABLE } };

	/* A real NMI may come before the user registers are saved. A kprobe's trap does not. */
	if (!in_nmi() || call->flags & TRACE_EVENT_FL_KPROBE)
		uw_walk_immediately(task_pt_regs(current), scratch->frames, MAX_IMMEDIATE_FRAMES,
				    false, &outcome);
	uw_log_cookie(&instance->log, cookie);
	uw_log_stack(&instance->log, &outcome.trace, cookie, scratch->text);
}

/* Logs the current task's stack. A task without one uses up no count. Context: Any context. */
static void fire(struct event_trigger_data *data, struct trace_buffer *buffer, void *record,
		 struct ring_buffer_event *event)
{
	struct trace_event_file *file = uw_trigger_file(data);
	/* Only a trap from user mode leads to a uprobe. */
	unsigned int flags = file->event_call->flags & TRACE_EVENT_FL_UPROBE ?
			     UNWIND_USER_NEW_ENTRY : 0;
	struct instance *instance;
	struct scratch *scratch;
	u64 cookie;

	guard(preempt_notrace)();
	if (!uw_has_user_stack() || !rcu_is_watching())
		return;

	instance = find_instance(file->tr);
	scratch = instance ? get_scratch() : NULL;
	if (!scratch)
		return;

	if (take_one(uw_trigger_count(data))) {
		if (unwind_user_request(&instance->client, UNWIND_USER_MAX_FRAMES, flags, &cookie))
			log_at_once(instance, file->event_call, scratch);
		else
			uw_log_cookie(&instance->log, cookie);
	}
	put_scratch(scratch);
}

static int get_instance(struct trace_array *array)
{
	struct instance *instance = find_instance(array);
	int error;

	if (instance) {
		instance->nr_triggers++;
		return 0;
	}

	instance = kzalloc(sizeof(*instance), GFP_KERNEL);
	if (!instance)
		return -ENOMEM;

	instance->array = array;
	instance->nr_triggers = 1;
	instance->client.deliver = deliver;
	instance->client.for_sleepers = true;
	instance->client.late = true;
	error = make_scratches() ?: uw_log_open(&instance->log, array) ?:
		unwind_user_register(&instance->client);
	if (error)
		kfree(instance);
	else
		list_add_rcu(&instance->node, &instances);
	return error;
}

static void put_instance(struct trace_array *array)
{
	struct instance *instance = find_instance(array);

	if (--instance->nr_triggers)
		return;

	list_del_rcu(&instance->node);
	synchronize_rcu();
	unwind_user_unregister(&instance->client);
	kfree(instance);
}

/* The kernel forgets the triggers of an event whose module goes, without freeing them. */
static struct module *owner_of(const struct trace_event_call *call)
{
	return call->flags & TRACE_EVENT_FL_DYNAMIC ? NULL : call->module;
}

/*
 * The kernel also forgets the triggers of a module that fails to load, and of a deleted probe. A
 * probe cannot be deleted while its event is enabled; but once one trigger has failed to enable an
 * event, the kernel accepts the next without trying again.
 */
static bool may_vanish(const struct trace_event_file *file, const struct module *owner)
{
	return (owner && owner->state != MODULE_STATE_LIVE) ||
	       (atomic_read(&file->sm_ref) && !(file->flags & EVENT_FILE_FL_ENABLED));
}

/* Context: Under the event mutex. */
static int add_trigger(struct trace_event_file *file)
{
	struct module *owner = owner_of(file->event_call);
	int error = -EBUSY;

	if (may_vanish(file, owner) || !uw_pin_module())
		return error;

	if (try_module_get(owner)) {
		error = get_instance(file->tr);
		if (!error)
			return 0;
		module_put(owner);
	}
	module_put(THIS_MODULE);
	return error;
}

/* Context: Under the event mutex, which unloading waits for. */
static void remove_trigger(struct trace_event_file *file)
{
	put_instance(file->tr);
	module_put(owner_of(file->event_call));
	module_put(THIS_MODULE);
}

static const struct uw_trigger_ops trigger_ops = {
	.add = add_trigger,
	.remove = remove_trigger,
	.fire = fire,
};

int __init uw_trace_init(void)
{
	int error = IS_ENABLED(CONFIG_USER_STACKTRACE_SUPPORT) ? uw_trace_option_init() : 0;

	if (error)
		return error;

	/* Not fatal: the rest of the module works without the trigger. */
	if (uw_trigger_command_init(&trigger_ops) || uw_trace_events_init())
		pr_warn("the userstacktrace trigger is not available on this kernel\n");
	else
		uw_trigger_command_add();
	return 0;
}

void uw_trace_exit(void)
{
	int cpu;

	uw_trigger_command_exit();
	if (IS_ENABLED(CONFIG_USER_STACKTRACE_SUPPORT))
		uw_trace_option_exit();
	for_each_possible_cpu(cpu)
		kvfree(per_cpu(scratches, cpu));
}
