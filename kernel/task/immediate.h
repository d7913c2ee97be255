/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_IMMEDIATE_H
#define _UNWIND_USER_IMMEDIATE_H

#include "prepare.h"
#include "walk.h"

/* Whether the current task's ordinary user stacks are ours to walk, and not the kernel's. */
static inline bool uw_serves_stock_tools(void)
{
	return READ_ONCE(uw_stock_tools) && uw_has_user_stack() && uw_arch_walks_current();
}

void uw_walk_immediately(struct pt_regs *regs, u64 *frames, unsigned int max_frames,
			 bool fp_fallback, struct uw_outcome *outcome);

bool uw_try_walk(u64 *frames, unsigned int max_frames, bool with_names, struct uw_outcome *outcome);

#endif /* _UNWIND_USER_IMMEDIATE_H */
