// SPDX-License-Identifier: GPL-2.0
/* Catches the tasks that will not return to user mode soon, or not with this stack. */
#include <linux/binfmts.h>
#include <linux/perf_event.h>
#include <linux/signal.h>
#include <linux/tracepoint.h>
#include <trace/events/sched.h>

#include "attach.h"
#include "hooks.h"
#include "unwind/deferred.h"
#include "unwind/watch.h"

UW_DEFINE_ORIGINAL(exit_signals);
UW_DEFINE_ORIGINAL(begin_new_exec);

static struct tracepoint *sched_switch;

/*
 * This sets PF_EXITING, after which nothing more is deferred. The task still has both its
 * memory and its perf events; which of those it loses first depends on the kernel.
 */
static void exit_and_flush(struct task_struct *task)
{
	uw_original(exit_signals)(task);
	uw_deferred_flush();
	module_put(THIS_MODULE);
}

UW_DEFINE_PINNED(exit_signals, exit_and_flush);

/* While stacks are collected, one may yet be asked for before the flag is set. */
UW_CHOOSER(exit_signals, fregs)
{
	return uw_is_watching() || uw_deferred_is_pending() ? uw_pinned(exit_and_flush) : NULL;
}

/* The last moment at which a thread has both its memory and its ID. */
static int flush_and_exec(struct linux_binprm *bprm)
{
	int error;

	uw_deferred_flush();
	error = uw_original(begin_new_exec)(bprm);
	module_put(THIS_MODULE);
	return error;
}

UW_DEFINE_PINNED(begin_new_exec, flush_and_exec);

UW_CHOOSER(begin_new_exec, fregs)
{
	return uw_deferred_is_pending() ? uw_pinned(flush_and_exec) : NULL;
}

/* Each perf event and BPF program that collects stacks passes here when it is made. */
UW_CALLBACK(get_callchain_buffers, fregs)
{
	uw_defer_chore(UW_CHORE_WATCH);
}

/* It runs before context_switch(), so the memory is still that of @prev. */
static void on_sched_switch(void *data, bool preempt, struct task_struct *prev,
			    struct task_struct *next, unsigned int prev_state)
{
	this_cpu_write(uw_leaving_task, prev);
	barrier();
	if (READ_ONCE(prev->task_works))
		uw_deferred_switch_out(!preempt && prev_state != TASK_RUNNING);
}

int uw_switch_hook_attach(void)
{
	check_trace_callback_type_sched_switch(on_sched_switch);

	/* After perf's and ftrace's probes, which may ask for this very stack. */
	return tracepoint_probe_register_prio(sched_switch, on_sched_switch, NULL, INT_MIN);
}

void uw_switch_hook_detach(void)
{
	int cpu;

	tracepoint_probe_unregister(sched_switch, on_sched_switch, NULL);
	tracepoint_synchronize_unregister();
	for_each_possible_cpu(cpu)
		WRITE_ONCE(per_cpu(uw_leaving_task, cpu), NULL);
}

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

	return uw_hooks_locate(hooks, ARRAY_SIZE(hooks)) ?:
	       uw_bind_original(exit_signals) ?:
	       uw_bind_original(begin_new_exec) ?:
	       uw_hooks_attach(hooks, ARRAY_SIZE(hooks));
}

void uw_task_hooks_exit(void)
{
	uw_hooks_detach(hooks, ARRAY_SIZE(hooks));
}
