// SPDX-License-Identifier: GPL-2.0
/* Hooks on what tasks do: exit, exec, map code, leave the CPU, and open perf events. */
#include <linux/binfmts.h>
#include <linux/perf_event.h>
#include <linux/signal.h>
#include <linux/tracepoint.h>
#include <trace/events/sched.h>

#include "compat/hooks.h"
#include "deferred.h"
#include "hooks.h"
#include "late.h"
#include "mm/hooks.h"
#include "mm/space.h"
#include "mm/watch.h"
#include "prepare.h"

UW_DEFINE_ORIGINAL(exit_signals);
UW_DEFINE_ORIGINAL(begin_new_exec);

static struct tracepoint *sched_switch;

/*
 * exit_signals() sets PF_EXITING, after which nothing more is deferred. The task still has both its
 * memory and its perf events; which of those it loses first depends on the kernel.
 */
static void exit_and_flush(struct task_struct *task)
{
	uw_original(exit_signals)(task);
	uw_deferred_flush();
	uw_late_hold_exit();
	module_put(THIS_MODULE);
}

UW_DEFINE_PINNED(exit_signals, exit_and_flush);

/* While the watch is on, a request may still arrive before PF_EXITING is set. */
UW_REDIRECT_TARGET(exit_signals, fregs)
{
	return uw_spaces_are_watched() || uw_deferred_is_pending() ?
	       uw_pinned(exit_and_flush) : NULL;
}

/* Delivers before exec replaces the thread's memory and, perhaps, its ID. */
static int flush_and_exec(struct linux_binprm *bprm)
{
	int error;

	uw_deferred_flush();
	error = uw_original(begin_new_exec)(bprm);
	module_put(THIS_MODULE);
	return error;
}

UW_DEFINE_PINNED(begin_new_exec, flush_and_exec);

UW_REDIRECT_TARGET(begin_new_exec, fregs)
{
	return uw_deferred_is_pending() ? uw_pinned(flush_and_exec) : NULL;
}

/* Each perf event and BPF program that collects stacks passes here when it is made. */
UW_CALLBACK(get_callchain_buffers, fregs)
{
	uw_defer_work(UW_WORK_ATTACH);
}

/* Part of a file is unmapped; also called when it is only split, merged or zapped. */
UW_CALLBACK(uprobe_munmap, fregs)
{
	struct vm_area_struct *vma = uw_argument(fregs, 0, struct vm_area_struct *);

	if (uw_space_changed(vma->vm_mm, uw_argument(fregs, 1, unsigned long),
			     uw_argument(fregs, 2, unsigned long), UW_NOW_DATA) &&
	    vma->vm_mm == current->mm)
		uw_defer_work(UW_WORK_MAP);
}

/* Something is mapped, or its protection has changed. */
UW_CALLBACK(perf_event_mmap, fregs)
{
	struct vm_area_struct *vma = uw_argument(fregs, 0, struct vm_area_struct *);

	/* A profiled task has no map after fork and exec. */
	if ((uw_note_new_mapping(vma) ||
	     (vma->vm_flags & VM_EXEC && vma->vm_file && uw_current_is_profiled())) &&
	    vma->vm_mm == current->mm)
		uw_defer_work(UW_WORK_MAP);
}

static struct uw_hook mapping_hooks[] = {
	UW_OBSERVER(uprobe_munmap, "zap_vma_range unmap_single_vma unmap_vmas"),
	UW_OBSERVER(perf_event_mmap, "mmap_complete mmap_region", "mprotect_fixup"),
};

/* The tracepoint fires before context_switch(), so the memory is still that of @prev. */
static void on_sched_switch(void *data, bool preempt, struct task_struct *prev,
			    struct task_struct *next, unsigned int prev_state)
{
	this_cpu_write(uw_leaving_task, prev);
	barrier();
	if (READ_ONCE(prev->task_works))
		uw_deferred_switch_out(!preempt && prev_state != TASK_RUNNING);
}

static int attach_for_watch(void)
{
	int error = uw_hooks_attach(mapping_hooks, ARRAY_SIZE(mapping_hooks));

	if (error)
		return error;

	check_trace_callback_type_sched_switch(on_sched_switch);
	/* Lowest priority: run after perf's and ftrace's probes, which may request this stack. */
	error = tracepoint_probe_register_prio(sched_switch, on_sched_switch, NULL, INT_MIN);
	if (error)
		uw_hooks_detach(mapping_hooks, ARRAY_SIZE(mapping_hooks));
	return error;
}

static void detach_for_watch(void)
{
	int cpu;

	tracepoint_probe_unregister(sched_switch, on_sched_switch, NULL);
	tracepoint_synchronize_unregister();
	for_each_possible_cpu(cpu)
		WRITE_ONCE(per_cpu(uw_leaving_task, cpu), NULL);
	uw_hooks_detach(mapping_hooks, ARRAY_SIZE(mapping_hooks));
}

static const struct uw_watch_hooks watch_hooks = {
	.attach = attach_for_watch,
	.detach = detach_for_watch,
};

static struct uw_hook hooks[] = {
	UW_REDIRECT(exit_signals, "do_exit"),
	UW_REDIRECT(begin_new_exec, "load_elf_binary"),
	UW_OBSERVER(get_callchain_buffers, "perf_event_alloc"),
};

static void __init note_sched_switch(struct tracepoint *tracepoint, void *data)
{
	if (!strcmp(tracepoint->name, "sched_switch"))
		sched_switch = tracepoint;
}

int __init uw_task_hooks_init(void)
{
	for_each_kernel_tracepoint(note_sched_switch, NULL);
	if (!sched_switch)
		return -ENOENT;

	uw_watch_init(&watch_hooks);
	return uw_hooks_locate(mapping_hooks, ARRAY_SIZE(mapping_hooks)) ?:
	       uw_hooks_locate(hooks, ARRAY_SIZE(hooks)) ?:
	       uw_bind_original(exit_signals) ?:
	       uw_bind_original(begin_new_exec) ?:
	       uw_hooks_attach(hooks, ARRAY_SIZE(hooks));
}

void uw_task_hooks_exit(void)
{
	uw_hooks_detach(hooks, ARRAY_SIZE(hooks));
}
