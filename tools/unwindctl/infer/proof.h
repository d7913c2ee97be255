/* SPDX-License-Identifier: GPL-2.0 */
/* Which instructions of an explored function have the frame that the exploration gave them. */
#ifndef _UNWINDCTL_INFER_PROOF_H
#define _UNWINDCTL_INFER_PROOF_H

#include "flow.h"

/* The result for one function. */
struct proof {
	bool proven[MAX_NODES];	/* by node */
	bool awaits_callee;	/* more would be proven if some function were known to return */
	/* The rest is private. */

	/* An edge's number is its node's times NR_EDGES, plus its kind. */
	u32 first_edge_to[MAX_NODES];
	u32 next_edge[MAX_NODES * NR_EDGES];
	u32 nr_pending;
	u16 pending[MAX_NODES];
};

bool prove(struct proof *proof, const struct flow *flow, enum evidence evidence);

#endif /* _UNWINDCTL_INFER_PROOF_H */
