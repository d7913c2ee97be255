/* SPDX-License-Identifier: GPL-2.0 */
/* Walks of a task's stack, or of a copy of it, from any context and without faulting. */
#ifndef _UNWIND_USER_TASK_WALK_H
#define _UNWIND_USER_TASK_WALK_H

#include <asm/unwind_user_task.h>
#include <unwind_user/api.h>

#include "compat/versions.h"
#include "copy.h"
#include "cut_reason.h"
#include "named.h"

/* Task, softirq, interrupt, NMI */
#define UW_NR_CONTEXTS	4

struct uw_user_state {
	struct task_struct *task;
	struct uw_regs regs;
	bool compat;
	bool from_interrupt;
};

/* The result of a walk. @trace.signals points to @signals. */
struct uw_outcome {
	struct unwind_user_trace trace;
	struct uw_cut_reason cut;
	bool lacks_map;		/* it had to look at the VMAs */
	u16 signals[UW_MAX_SIGNAL_FRAMES];
};

/**
 * struct uw_paused_walk - what a walk needs to go on later, beside the copy of its stack
 * @walk: the walk
 * @named: its names so far, or %NULL
 * @named_size: the size of that
 * @runtimes: by their kind; the mapping of each is a reference, or %NULL
 */
struct uw_paused_walk {
	struct uw_walk walk;
	struct uw_named_stack *named;
	size_t named_size;
	struct uw_site runtimes[UW_NR_RUNTIMES];
};

/* Room for a walk that goes on from a copy. */
struct uw_resumed_walk {
	struct uw_outcome outcome;
	u64 frames[UNWIND_USER_MAX_FRAMES];
	const struct uw_mapping *mappings[UNWIND_USER_MAX_FRAMES];
};

/* For a walk that has no second chance: */
#define UW_WALK_BY_VMAS	0x1	/* where there is no map, try to look at the VMAs */
#define UW_WALK_GUESS	0x2	/* where a table is not ready, follow the frame pointer */

/* io_uring's workers have a copy of their creator's registers, and no stack. */
static inline bool uw_has_user_stack(void)
{
	return current->mm && !(current->flags & (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER)) &&
	       user_mode(task_pt_regs(current));
}

void uw_capture(struct pt_regs *regs, struct uw_user_state *state);
void uw_walk_task(const struct uw_user_state *state, u64 *frames, unsigned int max_frames,
		  unsigned int flags, struct uw_named_stack *named, struct uw_outcome *outcome);
bool uw_current_has_runtime(void);
const char *uw_text_of_name(struct uw_named_stack *named, const struct uw_name *name);

bool uw_walk_and_pause(const struct uw_user_state *state, u64 *frames, unsigned int max_frames,
		       bool with_names, struct uw_paused_walk *paused);
const struct uw_site *uw_resume_walk(struct uw_resumed_walk *resumed,
				     const struct uw_paused_walk *paused,
				     const struct uw_copy *copy, struct task_struct *task,
				     unsigned int max_frames, unsigned int named_depth);
void uw_paused_walk_free(struct uw_paused_walk *paused);

int uw_task_walk_init(void);
void uw_task_walk_exit(void);

#endif /* _UNWIND_USER_TASK_WALK_H */
