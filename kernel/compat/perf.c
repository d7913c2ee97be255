// SPDX-License-Identifier: GPL-2.0
/* Gives each kernel the defer bits of struct perf_event_attr, and the same internals. */
#include <linux/cleanup.h>
#include <linux/mman.h>
#include <linux/uaccess.h>

#include "argument_probe.h"
#include "hooks.h"
#include "perf.h"

UW_DEFINE_ORIGINAL(perf_copy_attr);
UW_DEFINE_FUNCTION(perf_iterate_sb);
UW_DEFINE_ORIGINAL(get_perf_callchain);
UW_DEFINE_FUNCTION(perf_output_begin);
UW_DEFINE_FUNCTION(perf_output_copy);
UW_DEFINE_FUNCTION(perf_output_end);
UW_DEFINE_FUNCTION(perf_event__output_id_sample);

/* perf's two sysctls. Neither can change while an event with call chains exists. */
static int *max_stack __ro_after_init, *max_contexts __ro_after_init;

#ifdef UW_HAVE_PERF_HEADER_INIT
UW_DEFINE_FUNCTION(perf_event_header__init);

static int __init find_init_header(void)
{
	return uw_find_function(perf_event_header__init);
}

static void init_header(struct perf_event_header *header, struct perf_sample_data *sample,
			struct perf_event *event)
{
	uw_kernel(perf_event_header__init)(header, sample, header->type, header->misc,
					   header->size, event);
}
#else
UW_DEFINE_FUNCTION(perf_event_header__init_id);

static int __init find_init_header(void)
{
	return uw_find_function(perf_event_header__init_id);
}

static void init_header(struct perf_event_header *header, struct perf_sample_data *sample,
			struct perf_event *event)
{
	uw_kernel(perf_event_header__init_id)(header, sample, event);
}
#endif

struct perf_callchain_entry *uw_perf_kernel_callchain(struct perf_event *event,
						      struct pt_regs *regs)
{
	bool kernel = !event->attr.exclude_callchain_kernel;
	u32 depth = event->attr.sample_max_stack;

#if defined(UW_HAVE_CALLCHAIN_COOKIE)
	return uw_original(get_perf_callchain)(regs, kernel, false, depth, false, true, 0);
#elif defined(UW_HAVE_CALLCHAIN_INIT_NR)
	return uw_original(get_perf_callchain)(regs, 0, kernel, false, depth, false, true);
#else
	return uw_original(get_perf_callchain)(regs, kernel, false, depth, false, true);
#endif
}

struct perf_callchain_entry *uw_perf_lock_callchain(int *context)
{
	return uw_kernel(get_callchain_entry)(context);
}

void uw_perf_unlock_callchain(int context)
{
	uw_kernel(put_callchain_entry)(context);
}

unsigned int uw_perf_callchain_capacity(void)
{
	return *max_stack + *max_contexts;
}

#ifdef UW_HAVE_PERF_CONTEXT_ARRAY
#define NR_TASK_CONTEXTS	perf_nr_task_contexts
#define task_context(task, i)	READ_ONCE((task)->perf_event_ctxp[i])
#else
#define NR_TASK_CONTEXTS	1
#define task_context(task, i)	READ_ONCE((task)->perf_event_ctxp)
#endif

void uw_perf_visit_events(struct task_struct *task,
			  void (*output)(struct perf_event *event, void *data), void *data)
{
	unsigned int i;

	uw_kernel(perf_iterate_sb)(output, data, NULL);
	for (i = 0; unlikely(task != current) && i < NR_TASK_CONTEXTS; i++) {
		struct perf_event_context *context = task_context(task, i);

		if (context)
			uw_kernel(perf_iterate_sb)(output, data, context);
	}
}

#define for_each_event_in(event, context) \
	list_for_each_entry_rcu(event, &(context)->event_list, event_entry)

static bool asks_for_stacks(struct perf_event *event, bool stock_too)
{
	return event->attr.sample_type & PERF_SAMPLE_CALLCHAIN && is_sampling_event(event) &&
	       !event->attr.exclude_callchain_user &&
	       (stock_too || uw_perf_flags(&event->attr)->defer_callchain);
}

/* Whether the task has an event that defers user stacks, or with @stock_too any that has them. */
bool uw_perf_samples_current(bool stock_too)
{
	struct perf_event *event;
	unsigned int i;

	guard(rcu)();
	for (i = 0; i < NR_TASK_CONTEXTS; i++) {
		struct perf_event_context *context = task_context(current, i);

		if (!context)
			continue;
		for_each_event_in(event, context) {
			if (asks_for_stacks(event, stock_too))
				return true;
		}
	}
	return false;
}

/*
 * Return: a reference to the task on which the current one has last opened an event, if that
 * is going to sample the program that the task runs now. Context: May sleep.
 */
struct task_struct *uw_perf_get_new_target(bool stock_too)
{
	struct perf_event *event;

	guard(mutex)(&current->perf_event_mutex);
	if (list_empty(&current->perf_event_list))
		return NULL;

	event = list_last_entry(&current->perf_event_list, struct perf_event, owner_entry);
	if (!event->hw.target || !asks_for_stacks(event, stock_too) || event->attr.enable_on_exec)
		return NULL;

	/* This is how perf finds out what the kernel supports. */
	if (event->hw.target == current && event->attr.disabled)
		return NULL;
	return get_task_struct(event->hw.target);
}

/* Whether the context of a CPU's event is never freed. That of a PMU's module was, at first. */
bool uw_perf_context_is_static(const struct perf_event_context *context)
{
#ifdef UW_HAVE_PERF_CONTEXT_ARRAY
	return context->pmu->task_ctx_nr > perf_invalid_context;
#else
	return true;
#endif
}

static struct perf_event *find_event_in(struct perf_event_context *context, u64 id)
{
	struct perf_event *event;

	if (!context)
		return NULL;

	for_each_event_in(event, context) {
		if (uw_perf_root(event)->id == id)
			return event;
	}
	return NULL;
}

/**
 * uw_perf_find_event() - find an event again, without having held a reference to it
 * @task: the task that it was opened on or that has inherited it; or %NULL
 * @context: otherwise, its CPU's context
 * @id: that of its root
 *
 * Context: Under rcu_read_lock().
 * Return: an event that writes to the same ring buffer; %NULL if it is closed or @task is gone.
 */
struct perf_event *uw_perf_find_event(struct task_struct *task, struct perf_event_context *context,
				      u64 id)
{
	struct perf_event *event = NULL;
	unsigned int i;

	if (!task)
		return find_event_in(context, id);

	for (i = 0; i < NR_TASK_CONTEXTS && !event; i++)
		event = find_event_in(task_context(task, i), id);
	return event;
}

/* As uw_perf_find_event(), among the events that @owner has opened. Context: Process context. */
struct perf_event *uw_perf_find_owned_event(struct task_struct *owner, u64 id)
{
	struct perf_event *event, *found = NULL;

	if (!mutex_trylock(&owner->perf_event_mutex))
		return NULL;

	list_for_each_entry(event, &owner->perf_event_list, owner_entry) {
		if (event->id == id) {
			found = event;
			break;
		}
	}
	mutex_unlock(&owner->perf_event_mutex);
	return found;
}

/* Notes how a record of @event about @task would be marked, if it were written here and now. */
void uw_perf_get_origin(struct perf_event *event, struct task_struct *task,
			struct uw_perf_origin *origin)
{
	struct pid_namespace *ns = uw_perf_root(event)->ns;
	struct perf_event_header header = {};
	struct perf_sample_data sample;

	/* The event has its own clock. Without PERF_SAMPLE_TIME, the time is not used. */
	sample.time = 0;
	init_header(&header, &sample, event);
	*origin = (struct uw_perf_origin){
		.pid = task_tgid_nr_ns(task, ns),
		.tid = task_pid_nr_ns(task, ns),
		.time = sample.time,
		.stream_id = event->id,
		.cpu = raw_smp_processor_id(),
	};
}

bool uw_perf_record_begin(struct uw_perf_record *record, struct perf_event *event,
			  const struct uw_perf_origin *origin, u32 type, u16 misc, unsigned int nr)
{
	struct perf_event_header header = { type, misc, sizeof(header) + nr * sizeof(u64) };

	init_header(&header, &record->sample, event);
	if (uw_kernel(perf_output_begin)(&record->handle, &record->sample, event, header.size))
		return false;

	/* Set the IDs only now: perf_output_begin() refills the sample to report lost records. */
	if (unlikely(origin)) {
		record->sample.tid_entry.pid = origin->pid;
		record->sample.tid_entry.tid = origin->tid;
		record->sample.time = origin->time;
		record->sample.stream_id = origin->stream_id;
		record->sample.cpu_entry.cpu = origin->cpu;
	}
	uw_perf_record_put(record, &header, sizeof(header) / sizeof(u64));
	return true;
}

void uw_perf_record_copy(struct uw_perf_record *record, const void *data, size_t size)
{
	uw_kernel(perf_output_copy)(&record->handle, data, size);
}

void uw_perf_record_end(struct uw_perf_record *record, struct perf_event *event)
{
	uw_kernel(perf_event__output_id_sample)(event, &record->handle, &record->sample);
	uw_kernel(perf_output_end)(&record->handle);
}

/*
 * The kernel has copied @attr and refused its defer bits before checking the rest. It validates
 * only what it copies from user space, so pass it a copy without the bits in a temporary page.
 */
static int check_without_defer_bits(struct perf_event_attr *attr)
{
	struct uw_perf_flags *flags = uw_perf_flags(attr), asked = *flags;
	struct perf_event_attr __user *copy;
	unsigned long page;
	u32 size = attr->size;
	int error;

	page = vm_mmap(NULL, 0, PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, 0);
	if (IS_ERR_VALUE(page))
		return page;

	copy = (struct perf_event_attr __user *)page;
	flags->defer_callchain = 0;
	flags->defer_output = 0;
	attr->size = sizeof(*attr);
	if (copy_to_user(copy, attr, sizeof(*attr)))
		error = -EFAULT;
	else
		error = uw_original(perf_copy_attr)(copy, attr);
	vm_munmap(page, PAGE_SIZE);

	attr->size = size;
	flags->defer_callchain = asked.defer_callchain;
	flags->defer_output = asked.defer_output;
	return error;
}

static int (*before_open)(const struct perf_event_attr *attr);

/* @prepare may sleep, and runs with the module pinned, which it cannot be while it unloads. */
void uw_perf_before_open(int (*prepare)(const struct perf_event_attr *attr))
{
	WRITE_ONCE(before_open, prepare);
}

/* scripts/check-indirect-calls knows this function by name. */
static noinline int prepare_to_open(const struct perf_event_attr *attr)
{
	int (*prepare)(const struct perf_event_attr *attr) = READ_ONCE(before_open);

	return prepare ? prepare(attr) : 0;
}

static int copy_attr(struct perf_event_attr __user *uattr, struct perf_event_attr *attr)
{
	struct uw_perf_flags *flags = uw_perf_flags(attr);
	int error = uw_original(perf_copy_attr)(uattr, attr);

	if (!__is_defined(UW_HAVE_PERF_DEFER) && error == -EINVAL &&
	    (flags->defer_callchain || flags->defer_output))
		error = check_without_defer_bits(attr);

	/* comm_exec only serves to put a per-CPU event on the list for side-band records. */
	if (!error && flags->defer_output)
		attr->comm_exec = 1;
	error = error ?: prepare_to_open(attr);

	module_put(THIS_MODULE);
	return error;
}

UW_DEFINE_PINNED(perf_copy_attr, copy_attr);

UW_REDIRECT_TARGET(perf_copy_attr, fregs)
{
	return uw_pinned(copy_attr);
}

DEFINE_PER_CPU(bool, uw_nmi_came_early);

/* perf_callchain_user() gets the user registers, and cannot see what was interrupted. */
UW_CALLBACK(get_perf_callchain, fregs)
{
	struct pt_regs *interrupted = uw_argument(fregs, 0, struct pt_regs *);

	if (in_nmi())
		__this_cpu_write(uw_nmi_came_early, !uw_arch_user_regs_are_saved(interrupted));
}

static struct uw_hook hooks[] = {
	UW_OBSERVER(get_perf_callchain, "perf_callchain"),
	UW_REDIRECT(perf_copy_attr, "sys_perf_event_open"),
};

/* The get_perf_callchain hook is needed only if an NMI can precede the saving of registers. */
#define FIRST_HOOK	(UW_ARCH_HAS_EARLY_NMI ? 0 : 1)

static int __init find_limits(void)
{
	static const char handler[] __initconst = "perf_event_max_stack_handler";

	if (UW_VARIABLES_HAVE_NAMES)
		return uw_find_variable(max_stack, sysctl_perf_event_max_stack) ?:
		       uw_find_variable(max_contexts, sysctl_perf_event_max_contexts_per_stack);

	max_stack = uw_find_sysctl(handler, "/proc/sys/kernel/perf_event_max_stack");
	max_contexts = uw_find_sysctl(handler,
				      "/proc/sys/kernel/perf_event_max_contexts_per_stack");
	return max_stack && max_contexts ? 0 : -ENOENT;
}

int __init uw_perf_compat_init(void)
{
	return uw_find_function(perf_iterate_sb) ?:
	       uw_find_function(perf_output_begin) ?:
	       uw_find_function(perf_output_copy) ?:
	       uw_find_function(perf_output_end) ?:
	       uw_find_function(perf_event__output_id_sample) ?:
	       find_init_header() ?:
	       find_limits() ?:
	       uw_hooks_locate(hooks, ARRAY_SIZE(hooks)) ?:
	       uw_bind_original(get_perf_callchain) ?:
	       uw_bind_original(perf_copy_attr) ?:
	       uw_hooks_attach(hooks + FIRST_HOOK, ARRAY_SIZE(hooks) - FIRST_HOOK);
}

void uw_perf_compat_exit(void)
{
	uw_hooks_detach(hooks + FIRST_HOOK, ARRAY_SIZE(hooks) - FIRST_HOOK);
}
