/* SPDX-License-Identifier: GPL-2.0 */
/* A task made of a fuzzer's input. It supplies what the walker asks for. */
#ifndef _FUZZ_TASK_H
#define _FUZZ_TASK_H

#include <unwind_user/walk.h>

#include "tables.h"

#define NR_STARTS	2

struct task {
	/* Two places to walk from, so that one walk can fill the cache for another. */
	struct uw_regs regs[NR_STARTS];
	unsigned int max_frames;
	bool compat;
	bool impatient;
	bool tables_have_come;
	/* The walk's budget; to ask about a slot is a read. To exceed it fails the input. */
	unsigned int reads_left;
	unsigned int look_ups_left;
};

extern struct task task;

/* Call task_end() after success. */
bool task_begin(struct input input);
void task_end(void);
bool is_code(unsigned long address);
bool has_landing_rule(unsigned long address);

#endif /* _FUZZ_TASK_H */
