/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_IMMEDIATE_H
#define _UNWIND_USER_IMMEDIATE_H

#include "task_walk.h"

/* Whether tools that know nothing of the module get its stacks. */
extern bool uw_stock_tools;

void uw_walk_immediately(struct pt_regs *regs, u64 *frames, unsigned int max_frames,
			 bool impatient, struct uw_outcome *outcome);

#endif /* _UNWIND_USER_IMMEDIATE_H */
