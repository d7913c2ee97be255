/* SPDX-License-Identifier: GPL-2.0 */
/* Spreads rules along the edges between instructions. */
#ifndef _UNWINDCTL_INFER_SPREAD_H
#define _UNWINDCTL_INFER_SPREAD_H

#include "gaps.h"

struct jump {
	u64 target;
	u64 source;
};

/* The caller zeroes this, sets @gaps, and marks the instructions that lack a rule in its cells. */
struct spread {
	struct gaps *gaps;
	struct buffer jumps;		/* each &struct jump that those instructions make */
	/* The rest is private. All hold addresses. */

	struct buffer backward;		/* their rules have yet to reach what leads to them */
	struct buffer forward;		/* their rules have yet to reach what they lead to */
	struct buffer calls;		/* the instruction after each has a rule */
	struct buffer open_calls;	/* each has a rule, and the one after it may not */
};

void spread_from(struct spread *spread, u64 address);
void spread_from_return(struct spread *spread, u64 address, const struct instruction *instruction,
			struct uw_rule rule);
void spread_rules(struct spread *spread);

#endif /* _UNWINDCTL_INFER_SPREAD_H */
