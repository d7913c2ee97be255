// SPDX-License-Identifier: GPL-2.0
/*
 * Makes the call chains of perf's samples. That of a deferring event ends in a cookie, and
 * record.c writes the user frames later. Any other gets them at once, as may one that allows it.
 */
#include <linux/cleanup.h>

#include "callchain.h"
#include "compat/hooks.h"
#include "mm/counts.h"
#include "names.h"
#include "record.h"
#include "task/deferred.h"
#include "task/immediate.h"

/* A sample's size has 16 bits, and its other parts need room too. */
#define MAX_FRAMES_AT_ONCE	1024U

static bool has_bpf_program(const struct perf_event *event)
{
#ifdef CONFIG_BPF_SYSCALL
	return READ_ONCE(event->prog);
#else
	return false;
#endif
}

/* Only a deferred stack has named frames. A task that stays runnable may go on unseen, though. */
static bool should_defer_for_names(const struct perf_event *event)
{
	return uw_named_depth(&event->attr) && !task_is_running(current) &&
	       uw_current_has_runtime();
}

/*
 * Makes a user chain of the @room entries from @chain on, two at least, whose second is the first
 * of the @trace's frames. It gets as many markers as fit. A sample has no other place to say why
 * its stack was cut, so that many markers follow the last frame.
 *
 * Return: its length.
 */
static noinline unsigned int add_markers(const struct unwind_user_trace *trace, u64 *chain,
					 unsigned int room)
{
	unsigned int n, nr, nr_trailing = min_t(unsigned int, trace->end, room - 2);
	u64 *frames = chain + 1;

	room -= 1 + nr_trailing;
	nr = min(trace->nr_frames, room);
	for (n = min(uw_count_markers(trace, nr), room - nr); n--; nr++) {
		u64 *frame = frames + uw_marked_frame(trace, n);

		memmove(frame + 1, frame, (frames + nr - frame) * sizeof(u64));
		*frame = PERF_CONTEXT_USER;
	}
	memset64(frames + nr, PERF_CONTEXT_USER, nr_trailing);
	return 1 + nr + nr_trailing;
}

/* Return: the length of the @chain; 0 if it had to be @final and would be longer later. */
static unsigned int walk_now(struct perf_event *event, u64 *chain, unsigned int room, bool final)
{
	unsigned int depth = min_t(unsigned int, room - 1, event->attr.sample_max_stack);
	struct uw_outcome outcome;
	int context;

	/* A fault in the walk may fire a tracepoint that wants a call chain too. */
	if (!uw_perf_lock_callchain(&context))
		return 0;
	uw_walk_immediately(task_pt_regs(current), chain + 1, depth, false, &outcome);
	uw_perf_unlock_callchain(context);
	/* This may have been the first walk to meet the runtime. */
	if (final && (uw_cut_may_resolve(outcome.cut) || should_defer_for_names(event)))
		return 0;

	chain[0] = PERF_CONTEXT_USER;
	if (has_bpf_program(event))
		return 1 + outcome.trace.nr_frames;
	return add_markers(&outcome.trace, chain, room);
}

/* Whether a record would have no more of the @trace than a chain with that @room. */
static bool fits(const struct perf_event *event, const struct unwind_user_trace *trace,
		 unsigned int room)
{
	unsigned int nr = trace->nr_frames;

	if (trace->end == UNWIND_USER_DEPTH_LIMIT && nr < event->attr.sample_max_stack)
		return false;
	return 1 + nr + trace->nr_signals * UW_MARKERS_PER_SIGNAL + trace->end <= room;
}

/*
 * An interrupt of user mode shares its stack with no other sample, so to defer it only adds work.
 * Return: its whole chain, or %NULL if it is better deferred all the same.
 */
static __always_inline struct perf_callchain_entry *chain_at_once(struct perf_event *event,
								  unsigned int room)
{
	unsigned int depth = min3((unsigned int)event->attr.sample_max_stack, room - 1,
				  MAX_FRAMES_AT_ONCE);
	struct uw_outcome outcome __uninitialized;
	const struct unwind_user_trace *trace = &outcome.trace;
	struct perf_callchain_entry *entry;
	bool is_final, has_markers;
	int context;

	guard(rcu)();
	entry = uw_perf_lock_callchain(&context);
	if (!entry)
		return NULL;

	is_final = uw_try_walk(entry->ip + 1, depth, uw_named_depth(&event->attr), &outcome);
	uw_perf_unlock_callchain(context);
	if (!is_final)
		return NULL;

	has_markers = trace->end || trace->nr_signals;
	if (unlikely(has_markers) && !fits(event, trace, room))
		return NULL;

	/* First, since markers move the frames. */
	uw_count_walk(trace, current->mm);
	entry->ip[0] = PERF_CONTEXT_USER;
	entry->nr = unlikely(has_markers) ? add_markers(trace, entry->ip, room) :
					    1 + trace->nr_frames;
	return entry;
}

static unsigned int defer(struct perf_event *event, struct pt_regs *regs, u64 *chain)
{
	unsigned int flags = uw_named_depth(&event->attr) << UW_NAMED_DEPTH_SHIFT;
	u64 cookie;

	if (user_mode(regs))
		flags |= UNWIND_USER_NEW_ENTRY;
	if (!(event->attach_state & PERF_ATTACH_TASK))
		flags |= UNWIND_USER_THIS_CPU;

	/* A BPF program reads this chain, and would take the cookie for a frame. */
	if (has_bpf_program(event) ||
	    unwind_user_request(&uw_perf_client, event->attr.sample_max_stack, flags, &cookie))
		return 0;

	chain[0] = PERF_CONTEXT_USER_DEFERRED;
	chain[1] = cookie;
	return 2;
}

static bool wants_user_chain(const struct perf_event *event, unsigned int capacity)
{
	struct task_struct *target = READ_ONCE(event->ctx->task);

	return !event->attr.exclude_callchain_user && (!target || target == current) &&
	       event->attr.sample_max_stack && capacity >= 2 && uw_has_user_stack();
}

static bool allows_chain_at_once(const struct perf_event *event)
{
	u64 request = event->attr.sig_data;

	return UNWIND_USER_IS_REQUEST(request) && !(~request & UNWIND_USER_AT_ONCE) &&
	       !event->attr.sigtrap && !has_bpf_program(event);
}

/* Takes the place of perf_callchain() for events with attr.defer_callchain. */
static struct perf_callchain_entry *deferring_callchain(struct perf_event *event,
							struct pt_regs *regs)
{
	static struct perf_callchain_entry empty;
	unsigned int capacity = uw_perf_callchain_capacity();
	unsigned int nr_kernel, nr_user = 0, room;
	struct perf_callchain_entry *entry;
	u64 *chain;

	if (!wants_user_chain(event, capacity))
		return uw_perf_kernel_callchain(event, regs) ?: &empty;

	/* A fault or a system call is about to change what the walk would read. */
	if (regs == task_pt_regs(current) && !in_task() && allows_chain_at_once(event)) {
		entry = chain_at_once(event, capacity);
		if (likely(entry))
			return entry;
	}

	entry = uw_perf_kernel_callchain(event, regs);
	if (!entry)
		return &empty;

	/* This drops a kernel frame only if perf_event_max_contexts_per_stack was lowered. */
	nr_kernel = min_t(u64, entry->nr, capacity - 2);
	chain = &entry->ip[nr_kernel];
	room = capacity - nr_kernel;

	/* The task is past the sched_switch hook and may resume on another CPU: walk now. */
	if (unlikely(uw_is_leaving_cpu()) && uw_arch_user_memory_is_current() &&
	    !should_defer_for_names(event))
		nr_user = walk_now(event, chain, room, true);
	if (!nr_user)
		nr_user = defer(event, regs, chain);
	if (!nr_user && uw_arch_user_regs_are_saved(regs))
		nr_user = walk_now(event, chain, room, false);

	entry->nr = nr_kernel + nr_user;
	return entry;
}

/* Takes the place of perf_callchain_user(), for readers that cannot join records. */
static void user_callchain(struct perf_callchain_entry_ctx *context, struct pt_regs *regs)
{
	struct perf_callchain_entry *entry = context->entry;
	struct uw_outcome outcome __uninitialized;

	if (context->contexts_maxed || context->nr >= context->max_stack)
		return;

	/* The saved registers are stale: they belong to an earlier entry to the kernel. */
	if (in_nmi() && __this_cpu_read(uw_nmi_came_early))
		return;

	uw_walk_immediately(regs, &entry->ip[entry->nr], context->max_stack - context->nr, true,
			    &outcome);
	entry->nr += outcome.trace.nr_frames;
	context->nr += outcome.trace.nr_frames;
}

UW_DEFINE_ORIGINAL(perf_callchain);
UW_DEFINE_ORIGINAL(perf_callchain_user);

/* Redirect even on kernels that can defer, since their own unwinder has only frame pointers. */
UW_REDIRECT_TARGET(perf_callchain, fregs)
{
	struct perf_event *event = uw_argument(fregs, 0, struct perf_event *);

	return uw_perf_flags(&event->attr)->defer_callchain ? deferring_callchain : NULL;
}

/* Ordinary events and BPF's stack helpers all come through here. */
UW_REDIRECT_TARGET(perf_callchain_user, fregs)
{
	/* A sample of a virtual machine has no user stack; the kernel knows which those are. */
	return !(current->flags & PF_VCPU) && uw_serves_stock_tools() ? user_callchain : NULL;
}

static struct uw_hook hooks[] = {
	UW_REDIRECT(perf_callchain, "perf_prepare_sample perf_sample_save_callchain"),
	UW_REDIRECT(perf_callchain_user, "get_perf_callchain"),
};

int __init uw_perf_init(void)
{
	int error = uw_hooks_locate(hooks, ARRAY_SIZE(hooks)) ?:
		    uw_bind_original(perf_callchain) ?:
		    uw_bind_original(perf_callchain_user) ?:
		    uw_records_init();

	if (error)
		return error;

	error = uw_hooks_attach(hooks, ARRAY_SIZE(hooks));
	if (error)
		uw_records_exit();
	else
		uw_perf_before_open(uw_names_prepare);
	return error;
}

void uw_perf_exit(void)
{
	uw_hooks_detach(hooks, ARRAY_SIZE(hooks));
	uw_records_exit();
	uw_names_exit();
}
