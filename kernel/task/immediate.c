// SPDX-License-Identifier: GPL-2.0
/* Walks that cannot be deferred. A missing map or table is fetched for later walks. */
#include <linux/cleanup.h>
#include <linux/export.h>

#include "deferred.h"
#include "immediate.h"
#include "mm/counts.h"
#include "request_queue.h"
#include "task_walk.h"

static noinline void fetch_for_later_walks(const struct uw_user_state *state,
					   const struct uw_outcome *outcome)
{
	bool lacks_table = outcome->cut.kind == UW_CUT_TABLE || outcome->cut.kind == UW_CUT_MAP;
	unsigned long address = lacks_table ? outcome->cut.address : state->regs.ip;

	if (!lacks_table && !outcome->lacks_map)
		return;

	/* If even the VMAs did not help, do not wait for the task to leave the kernel. */
	if (uw_defer_fetch(address) || (lacks_table && outcome->lacks_map))
		uw_queue_request(address);
}

/* As uw_walk_task(), for the current task. Context: Any context, if uw_has_user_stack(). */
void uw_walk_immediately(struct pt_regs *regs, u64 *frames, unsigned int max_frames,
			 bool fp_fallback, struct uw_outcome *outcome)
{
	unsigned int flags = UW_WALK_BY_VMAS | (fp_fallback ? UW_WALK_GUESS : 0);
	struct uw_user_state state __uninitialized;

	guard(preempt)();
	uw_capture(regs, &state);
	uw_walk_task(&state, frames, max_frames, flags, NULL, outcome);
	uw_count_walk(&outcome->trace, current->mm);
	if (unlikely(outcome->cut.kind || outcome->lacks_map))
		fetch_for_later_walks(&state, outcome);
}

/**
 * uw_try_walk() - walk the current task's stack, if a deferred walk would do no better
 * @frames: where the addresses go
 * @max_frames: room in @frames; at least 1
 * @with_names: whether that walk would add the frames of Java and Python
 * @outcome: gets the trace, which the caller counts if it uses it
 *
 * Context: An interrupt or NMI of user mode, under rcu_read_lock().
 * Return: %false if the walk should be deferred.
 */
bool uw_try_walk(u64 *frames, unsigned int max_frames, bool with_names, struct uw_outcome *outcome)
{
	const struct uw_space *space = uw_space_find(current->mm);
	struct uw_user_state state __uninitialized;

	/* Only deferred walks have a memo for runtimes, and wait for a uprobe to be handled. */
	if (unlikely(!space || uw_has_runtime(space, with_names) || current->utask))
		return false;

	uw_capture(task_pt_regs(current), &state);
	uw_walk_task(&state, frames, max_frames, 0, NULL, outcome);
	if (unlikely(outcome->trace.end > UNWIND_USER_DEPTH_LIMIT) &&
	    (outcome->cut.kind || outcome->trace.end == UNWIND_USER_UNREADABLE))
		return false;

	/* This may have been the first walk to meet the runtime. */
	return !with_names || !uw_has_runtime(space, true);
}

/**
 * unwind_user_walk_now() - get the current task's user stack without waiting
 * @frames: gets the addresses, innermost first; the rest may be overwritten
 * @max_frames: room in @frames
 * @end: gets why there are no more, unless it is %NULL
 *
 * The stack is cut at a page that is not present, and at a table that is not
 * ready. That table is then made, so that a later call gets further.
 *
 * Context: Any context, NMI included, once the entry code has saved the registers.
 * Return: the number of frames; 0 if the task has no user stack.
 */
unsigned int unwind_user_walk_now(u64 *frames, unsigned int max_frames, enum unwind_user_end *end)
{
	struct uw_outcome outcome = {
		.trace.end = max_frames ? UNWIND_USER_UNREADABLE : UNWIND_USER_DEPTH_LIMIT,
	};

	if (max_frames && uw_has_user_stack())
		uw_walk_immediately(task_pt_regs(current), frames, max_frames, false, &outcome);
	if (end)
		*end = outcome.trace.end;
	return outcome.trace.nr_frames;
}
EXPORT_SYMBOL_GPL(unwind_user_walk_now);
