/* SPDX-License-Identifier: GPL-2.0 */
/* The control flow of one function that has no CFI, and its frame at each instruction. */
#ifndef _UNWINDCTL_INFER_FLOW_H
#define _UNWINDCTL_INFER_FLOW_H

#include "frame_state.h"
#include "gaps.h"

/* Nodes are numbered from 1, so that 0 can mean none. */
#define FIRST_NODE	1
#define MAX_NODES	U16_MAX

enum edge { EDGE_NEXT, EDGE_TARGET, NR_EDGES };

/* An instruction. */
struct node {
	u64 address;			/* where it is */
	struct instruction instruction;	/* what it does */
	struct frame_state state;	/* what holds before it, on every path */
	u16 successors[NR_EDGES];	/* for each &enum edge */
	bool leaves;			/* it returns or makes a tail call, with an empty frame */
	/* a call after which the stack is used as if it did return */
	bool seems_to_return;
	bool is_case;			/* it is taken for a target of flow.dispatch */
	bool queued;			/* private */
};

/* A function. */
struct flow {
	struct gaps *gaps;		/* set by the caller, who zeroes the rest once */
	struct node nodes[MAX_NODES];	/* the entry comes first */
	u32 end;			/* one more than the number of the last node */
	/* the first computed jump that is made with a frame, or 0 */
	u16 dispatch;
	/* its first calls are made with the stack aligned as they should be */
	bool starts_like_function;
	/* some path was dropped because it met another with a different frame */
	bool paths_disagreed;
	/* it is called and saves no register: in assembly, it may use those of its callers */
	bool is_subroutine;
	enum uncovered_reason failure;	/* why flow_explore() failed */
	/* The rest is private. */

	const struct arch *arch;
	u64 lowest_entry;

	/* The attempt in hand. */
	u32 attempt_start;
	bool after_aligned_call;
	bool has_aligned_call;
	bool has_misaligned_call;
	struct buffer undo;
	u32 nr_queued;
	u16 queue[MAX_NODES];
};

bool flow_explore(struct flow *flow, u64 entry);
bool flow_callee_returns(const struct flow *flow, const struct node *call);
void flow_free(struct flow *flow);

static inline u64 node_end(const struct node *node)
{
	return node->address + node->instruction.size;
}

/* Whether the next instruction may belong to something else, since this need not return. */
static inline bool node_may_not_return(const struct node *node)
{
	return node->instruction.control == CONTROL_CALL ||
	       node->instruction.control == CONTROL_SYSCALL;
}

static inline bool node_is_misaligned_call(const struct arch *arch, const struct node *node)
{
	return node->instruction.control == CONTROL_CALL && node->state.sp % arch->call_alignment;
}

/* Calls made after realigning SP do not count: they say nothing of SP at the entry. */
static inline bool node_is_aligned_call(const struct arch *arch, const struct node *node)
{
	return node->instruction.control == CONTROL_CALL && node->state.sp &&
	       !is_realigned(node->state.sp) && !node_is_misaligned_call(arch, node);
}

#endif /* _UNWINDCTL_INFER_FLOW_H */
