/* SPDX-License-Identifier: GPL-2.0 */
/* A task of another architecture, whose code and stack a test lays out by hand. */
#ifndef _HOST_FOREIGN_TASK_H
#define _HOST_FOREIGN_TASK_H

#include <unwind_user/walk.h>

#include "support.h"

#define FUNCTION_SIZE	128
#define NR_FUNCTIONS	4
#define STACK		0x800000UL
#define STACK_WORDS	128

/* The address of a byte of a function. Function 0 is the outermost. */
#define CODE(function, offset)	(0x400000UL + (function) * FUNCTION_SIZE + (offset))
/* The word at an offset from STACK. */
#define SLOT(offset)		(task.stack[(offset) / sizeof(long)])

struct task {
	struct uw_regs regs;
	u8 code[NR_FUNCTIONS * FUNCTION_SIZE];
	bool big_endian;			/* of @code */
	const struct uw_rule *rules[NR_FUNCTIONS];
	unsigned long stack[STACK_WORDS];
};

extern struct task task;

/*
 * Checks that a walk gives the first @nr frames of @truth, which ends in 0. If any one word of
 * the code is unreadable, it must still give nothing but the first frames of @truth.
 */
void check_walks(const unsigned long *truth, unsigned int nr);

#endif /* _HOST_FOREIGN_TASK_H */
