/* SPDX-License-Identifier: GPL-2.0 */
/* A stack that the kernel gave, and how it compares with the known one. */
#ifndef _UNWINDCTL_SELFTEST_STACK_H
#define _UNWINDCTL_SELFTEST_STACK_H

#include "chain.h"
#include "util/error.h"

/* With the leaf, and room to notice one frame too many. */
#define MAX_FRAMES	(MAX_CALLERS + 2)

/* Innermost first. @end is the module's name for why the walk ended, or empty if not given. */
struct stack {
	u64 frames[MAX_FRAMES];
	unsigned int nr;
	char end[16];
};

enum match {
	STACK_WHOLE,
	STACK_CUT,	/* right as far as it goes */
	STACK_WRONG,
};

static inline void stack_add(struct stack *stack, u64 frame)
{
	if (stack->nr < MAX_FRAMES)
		stack->frames[stack->nr++] = frame;
}

static inline unsigned int chain_depth(const struct chain *chain)
{
	return chain->nr_callers + 1;
}

enum match stack_compare(const struct stack *stack, const struct chain *chain,
			 struct error *difference);

#endif /* _UNWINDCTL_SELFTEST_STACK_H */
