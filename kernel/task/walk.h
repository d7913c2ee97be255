/* SPDX-License-Identifier: GPL-2.0 */
/* Walks of the current task's stack, from any context and without faulting. */
#ifndef _UNWIND_USER_TASK_WALK_H
#define _UNWIND_USER_TASK_WALK_H

#include <asm/unwind_user_task.h>
#include <unwind_user/api.h>

#include "compat/versions.h"
#include "cut_reason.h"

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
	u16 signals[UW_MAX_SIGNAL_FRAMES];
};

/* io_uring's workers have a copy of their creator's registers, and no stack. */
static inline bool uw_has_user_stack(void)
{
	return current->mm && !(current->flags & (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER)) &&
	       user_mode(task_pt_regs(current));
}

void uw_capture(struct pt_regs *regs, struct uw_user_state *state);
void uw_walk_task(const struct uw_user_state *state, u64 *frames, unsigned int max_frames,
		  bool fp_fallback, struct uw_outcome *outcome);

int uw_task_walk_init(void);
void uw_task_walk_exit(void);

#endif /* _UNWIND_USER_TASK_WALK_H */
