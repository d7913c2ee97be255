// SPDX-License-Identifier: GPL-2.0
/* Gives each kernel the defer bits of struct perf_event_attr, and the same internals. */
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

bool uw_perf_lock_callchain(int *context)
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

bool uw_perf_record_begin(struct uw_perf_record *record, struct perf_event *event,
			  struct task_struct *task, u32 type, u16 misc, unsigned int nr)
{
	struct perf_event_header header = { type, misc, sizeof(header) + nr * sizeof(u64) };

	init_header(&header, &record->sample, event);
	if (uw_kernel(perf_output_begin)(&record->handle, &record->sample, event, header.size))
		return false;

	/* Set the IDs only now: perf_output_begin() refills the sample to report lost records. */
	if (unlikely(task != current)) {
		struct pid_namespace *ns = (event->parent ?: event)->ns;

		record->sample.tid_entry.pid = task_tgid_nr_ns(task, ns);
		record->sample.tid_entry.tid = task_pid_nr_ns(task, ns);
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
