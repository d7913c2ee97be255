// SPDX-License-Identifier: GPL-2.0
/*
 * Decides which instructions of an explored function have a frame that can be trusted.
 *
 * The frame is certain in two places: at the target of a call, and at a return. Along a path that
 * really runs, a depth that is right at one instruction is right at all the others. So a return
 * proves every instruction that leads to it, even if no caller is known.
 *
 * The risk is a path that continues past a call that never returns. The stack's alignment reveals
 * such a path, because it differs between a call and the start of a function.
 */
#include "proof.h"

static void mark(struct proof *proof, u16 number)
{
	if (number && !proof->proven[number]) {
		proof->proven[number] = true;
		proof->pending[proof->nr_pending++] = number;
	}
}

static void list_predecessors(struct proof *proof, const struct flow *flow)
{
	memset(proof->first_edge_to, 0, flow->end * sizeof(proof->first_edge_to[0]));
	for (u32 edge = FIRST_NODE * NR_EDGES; edge < flow->end * NR_EDGES; edge++) {
		u16 to = flow->nodes[edge / NR_EDGES].successors[edge % NR_EDGES];

		proof->next_edge[edge] = proof->first_edge_to[to];
		proof->first_edge_to[to] = edge;
	}
}

/* Whether the callee returns, to code that nothing suggests is another function. */
static bool is_subroutine_call(const struct flow *flow, const struct node *call)
{
	const struct node *next = &flow->nodes[call->successors[EDGE_NEXT]];
	const struct cell *cell = gaps_cell(flow->gaps, next->address);

	return flow_callee_returns(flow, call) && !next->instruction.padding && !cell->rule &&
	       !cell->evidence;
}

/*
 * Proves what leads to a return. @any_alignment accepts misaligned calls on the way: compilers
 * make them to functions that they know.
 */
static void prove_backwards(struct proof *proof, const struct flow *flow, bool any_alignment)
{
	list_predecessors(proof, flow);
	for (u32 i = FIRST_NODE; i < flow->end; i++) {
		if (flow->nodes[i].leaves || flow->nodes[i].instruction.known_depth)
			mark(proof, i);
	}

	while (proof->nr_pending) {
		u16 to = proof->pending[--proof->nr_pending];

		if (flow->nodes[to].is_case && flow->nodes[to].state.sp != flow->arch->entry_depth)
			mark(proof, flow->dispatch);
		for (u32 edge = proof->first_edge_to[to]; edge; edge = proof->next_edge[edge]) {
			const struct node *from = &flow->nodes[edge / NR_EDGES];

			if (any_alignment || !node_is_misaligned_call(flow->arch, from) ||
			    is_subroutine_call(flow, from))
				mark(proof, edge / NR_EDGES);
		}
	}
}

/* Return: the depth of those aligned calls that have no arguments on the stack. */
static s32 body_depth(const struct flow *flow)
{
	s32 depth = INT32_MAX;

	for (u32 i = FIRST_NODE; i < flow->end; i++) {
		const struct node *node = &flow->nodes[i];

		if (node_is_aligned_call(flow->arch, node))
			depth = min(depth, node->state.sp);
	}
	return depth;
}

/*
 * Whether the instruction after a call can do without a return for proof. It takes one to show
 * that the callee has spared a scratch register, or on i386 that it has popped no argument.
 */
static bool may_run_on(const struct flow *flow, const struct node *next)
{
	return flow->arch->word == sizeof(u64) &&
	       !frame_state_has_scratch_copy(flow->arch, &next->state);
}

/* A computed call is seldom known not to return. Nor is a JIT's, unless padding follows it. */
static bool is_likely_to_return(const struct flow *flow, const struct node *call)
{
	const struct node *next = &flow->nodes[call->successors[EDGE_NEXT]];

	return !call->instruction.target || flow_callee_returns(flow, call) ||
	       (flow->gaps->file->is_generated && !next->instruction.padding);
}

/* Proves what follows proven code. A function that never returns has no other proof. */
static void prove_forwards(struct proof *proof, const struct flow *flow)
{
	s32 depth = body_depth(flow);

	for (u32 i = FIRST_NODE; i < flow->end; i++) {
		if (proof->proven[i])
			proof->pending[proof->nr_pending++] = i;
	}

	while (proof->nr_pending) {
		const struct node *node = &flow->nodes[proof->pending[--proof->nr_pending]];
		u16 next = node->successors[EDGE_NEXT], target = node->successors[EDGE_TARGET];

		/*
		 * An unreachable cold part may be empty, so a lower target may be another
		 * function's.
		 */
		if (flow->nodes[target].address >= flow->nodes[FIRST_NODE].address)
			mark(proof, target);
		if (!node_may_not_return(node)) {
			mark(proof, next);
		} else if (node->seems_to_return && !flow->paths_disagreed &&
			   node->state.sp <= depth && !proof->proven[next] &&
			   may_run_on(flow, &flow->nodes[next])) {
			if (is_likely_to_return(flow, node))
				mark(proof, next);
			else
				proof->awaits_callee = true;
		}
	}
}

/* Return: whether the flow's entry really starts a function. If not, nothing is proven. */
bool prove(struct proof *proof, const struct flow *flow, enum evidence evidence)
{
	memset(proof->proven, 0, flow->end);
	proof->awaits_callee = false;
	prove_backwards(proof, flow, evidence >= EVIDENCE_SYMBOL);

	/* A symbol may name a cold part or an interpreter's label, and so may a pointer. */
	if (evidence == EVIDENCE_CALL ||
	    (evidence >= EVIDENCE_POINTER && flow->starts_like_function))
		proof->proven[FIRST_NODE] = true;
	if (!proof->proven[FIRST_NODE])
		return false;

	prove_forwards(proof, flow);
	return true;
}
