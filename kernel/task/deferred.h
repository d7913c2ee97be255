/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_DEFERRED_H
#define _UNWIND_USER_DEFERRED_H

#include <linux/percpu.h>
#include <linux/sched.h>

#include <unwind_user/api.h>

/* Work for the task to do on its way to user mode, for the sake of later walks. */
#define UW_WORK_MAP	0x1	/* it has changed its code */
#define UW_WORK_ATTACH	0x2	/* it has begun to collect stacks */
#define UW_WORK_FETCH	0x4	/* see uw_defer_fetch() */

/* In the flags of unwind_user_request(): the depth of a stack with Java's and Python's frames. */
#define UW_NAMED_DEPTH_SHIFT	16

void uw_defer_work(unsigned int flag);
int uw_defer_fetch(unsigned long address);

bool uw_deferred_is_pending(void);
void uw_deferred_flush(void);
void uw_deferred_switch_out(bool sleeps);

/* The task that the last context switch on this CPU has left, or is leaving. Only compared. */
DECLARE_PER_CPU(const struct task_struct *, uw_leaving_task);

/* Whether the current task is in a context switch, and past uw_deferred_switch_out(). */
static inline bool uw_is_leaving_cpu(void)
{
	return this_cpu_read(uw_leaving_task) == current;
}

int uw_deferred_init(void);
void uw_deferred_exit(void);

#endif /* _UNWIND_USER_DEFERRED_H */
