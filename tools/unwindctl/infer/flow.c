// SPDX-License-Identifier: GPL-2.0
/*
 * Explores the control flow of a function without CFI, tracking its frame along each path.
 *
 * Some edges are certain: branches, and falling through. Two kinds are not: a call may never
 * return, and a computed jump has no known target. Each uncertain edge is followed in an attempt
 * of its own, which is undone if it leads to a contradiction. proof.c decides which of the
 * remaining results to trust.
 */
#include "flow.h"

#define MAX_UNDO_SIZE		(MAX_NODES * sizeof(struct undo))

struct undo {
	struct node node;
	u16 number;
};

static bool give_up(struct flow *flow, enum uncovered_reason reason)
{
	flow->failure = flow->gaps->steps_left ? reason : UNCOVERED_TOO_MUCH;
	return false;
}

/* Call this before a node is changed. */
static bool remember(struct flow *flow, u16 number)
{
	struct undo *undo;

	if (number >= flow->attempt_start)
		return true;
	undo = flow->undo.size < MAX_UNDO_SIZE ? buffer_extend(&flow->undo, sizeof(*undo)) : NULL;
	if (!undo)
		return give_up(flow, UNCOVERED_TOO_MUCH);
	*undo = (struct undo){ flow->nodes[number], number };
	return true;
}

static void enqueue(struct flow *flow, u16 number)
{
	if (!flow->nodes[number].queued)
		flow->queue[flow->nr_queued++] = number;
	flow->nodes[number].queued = true;
}

static u16 node_at(const struct flow *flow, const struct cell *cell, u64 address)
{
	return cell && cell->node < flow->end && flow->nodes[cell->node].address == address ?
	       cell->node : 0;
}

static bool is_empty(const struct flow *flow, const struct frame_state *state)
{
	return flow->is_subroutine ? state->sp == flow->arch->entry_depth :
				     frame_state_is_empty(flow->arch, state);
}

/* Whether the caller's SP and registers are restored. */
static bool is_restored(const struct flow *flow, const struct frame_state *state)
{
	return is_empty(flow, state) && (flow->is_subroutine || !state->changed);
}

static bool has_saved_link(const struct arch *arch, const struct frame_state *state)
{
	return arch_has_link_register(arch) &&
	       (state->slots[KEPT_RA] || state->restored & BIT(KEPT_RA));
}

static bool join(struct flow *flow, u16 number, const struct frame_state *state)
{
	struct frame_state joined = flow->nodes[number].state;

	if (!frame_state_join(&joined, state))
		return true;
	if (!frame_state_has_rule(flow->arch, &joined)) {
		flow->paths_disagreed = true;
		return give_up(flow, UNCOVERED_IRREGULAR);
	}
	if (!remember(flow, number))
		return false;
	flow->nodes[number].state = joined;
	enqueue(flow, number);
	return true;
}

static bool add_node(struct flow *flow, struct cell *cell, u64 address,
		     const struct frame_state *state)
{
	struct node *node = &flow->nodes[flow->end];

	if (flow->end == MAX_NODES)
		return give_up(flow, UNCOVERED_TOO_MUCH);
	*node = (struct node){ .address = address, .state = *state };
	if (!gaps_decode(flow->gaps, address, &node->instruction))
		return give_up(flow, UNCOVERED_UNDECODABLE);

	flow->has_aligned_call |= node_is_aligned_call(flow->arch, node);
	flow->has_misaligned_call |= node_is_misaligned_call(flow->arch, node);
	/*
	 * A misaligned call after an aligned one: the first never returns, and this code is the
	 * next function.
	 */
	if (flow->after_aligned_call && flow->has_misaligned_call)
		return give_up(flow, UNCOVERED_IRREGULAR);

	cell->node = flow->end++;
	enqueue(flow, cell->node);
	return true;
}

/* Compilers send a case that cannot occur to the function's end, where the next one is aligned. */
static bool may_be_past_end(struct flow *flow, const struct cell *cell, u64 address)
{
	const struct cell *entry = gaps_cell(flow->gaps, flow->nodes[FIRST_NODE].address);
	struct instruction instruction;

	/* A single nop may be real code. */
	return !arch_has_link_register(flow->arch) && entry->evidence < EVIDENCE_POINTER &&
	       !cell->evidence && gaps_decode(flow->gaps, address, &instruction) &&
	       instruction.padding > 1;
}

static bool follow(struct flow *flow, struct node *from, enum edge edge,
		   const struct frame_state *state)
{
	u64 address = edge == EDGE_NEXT ? node_end(from) : from->instruction.target;
	bool empty = is_empty(flow, state);
	struct cell *cell = gaps_cell(flow->gaps, address);
	u16 number = node_at(flow, cell, address);

	if (number) {
		from->successors[edge] = number;
		return join(flow, number, state);
	}

	if (edge == EDGE_TARGET) {
		struct uw_rule rule = gaps_known_rule(flow->gaps, address);

		/* Only a new thread jumps to a root, and it no longer has this frame. */
		if (rule.kind == UW_RULE_ROOT)
			return give_up(flow, UNCOVERED_IRREGULAR);
		if (arch_is_empty_frame(flow->arch, &rule)) {
			from->leaves = is_restored(flow, state);
			return empty || give_up(flow, UNCOVERED_IRREGULAR);
		}
		if (empty && cell && rule.kind == UW_RULE_STEP)
			return give_up(flow, UNCOVERED_IRREGULAR);
		if (empty && cell && may_be_past_end(flow, cell, address))
			return true;
	}
	if (!cell || cell->rule == CELL_ROOT)
		return true;
	if (edge == EDGE_NEXT && cell->evidence >= EVIDENCE_SYMBOL && !empty)
		return give_up(flow, UNCOVERED_IRREGULAR);

	if (edge == EDGE_TARGET && empty)
		flow->lowest_entry = min(flow->lowest_entry, address);
	from->successors[edge] = flow->end;
	return add_node(flow, cell, address, state);
}

static bool visit(struct flow *flow, struct node *node)
{
	const struct instruction *instruction = &node->instruction;
	struct frame_state state = node->state;

	if (!gaps_spend_step(flow->gaps) ||
	    (instruction->known_depth && state.sp != instruction->known_depth) ||
	    (instruction->needs_empty_frame && state.sp != flow->arch->entry_depth) ||
	    !frame_state_step(flow->arch, &state, instruction))
		return give_up(flow, UNCOVERED_IRREGULAR);
	for (int i = 0; i < MAX_KEPT; i++)
		flow->is_subroutine &= !state.slots[i];

	switch (instruction->control) {
	case CONTROL_NEXT:
		node->leaves = instruction->may_return && is_restored(flow, &state);
		return follow(flow, node, EDGE_NEXT, &state);
	case CONTROL_BRANCH:
		return follow(flow, node, EDGE_TARGET, &state) &&
		       follow(flow, node, EDGE_NEXT, &state);
	case CONTROL_JUMP:
	case CONTROL_CLONE:
		return follow(flow, node, EDGE_TARGET, &state);
	case CONTROL_CALL:
	case CONTROL_SYSCALL:
		return !node->successors[EDGE_NEXT] || follow(flow, node, EDGE_NEXT, &state);
	case CONTROL_RETURN:
		node->leaves = is_restored(flow, &state);
		return is_empty(flow, &state) || give_up(flow, UNCOVERED_IRREGULAR);
	case CONTROL_TAIL_CALL:
		node->leaves = is_restored(flow, &state);
		return true;
	case CONTROL_COMPUTED_JUMP:
		/*
		 * This is a tail call only if a frame was released on the way; else it may be a
		 * switch.
		 */
		node->leaves = (flow->after_aligned_call || has_saved_link(flow->arch, &state)) &&
			       is_restored(flow, &state);
		return true;
	case CONTROL_FOREIGN:
		return give_up(flow, UNCOVERED_IRREGULAR);
	default:
		return true;
	}
}

static void begin_attempt(struct flow *flow)
{
	flow->attempt_start = flow->end;
	flow->has_aligned_call = false;
	flow->has_misaligned_call = false;
	flow->after_aligned_call = false;
	flow->undo.size = 0;
}

/* Follows every certain edge from what is queued. Return: whether the attempt stands. */
static bool finish_attempt(struct flow *flow, bool ok)
{
	const struct undo *undo;

	while (ok && flow->nr_queued) {
		struct node *node = &flow->nodes[flow->queue[--flow->nr_queued]];

		node->queued = false;
		ok = visit(flow, node);
	}
	if (ok)
		return true;

	undo = flow->undo.data;
	for (size_t i = flow->undo.size / sizeof(*undo); i--;)
		flow->nodes[undo[i].number] = undo[i].node;
	flow->nr_queued = 0;
	flow->end = flow->attempt_start;
	return false;
}

bool flow_callee_returns(const struct flow *flow, const struct node *call)
{
	const struct cell *callee = gaps_cell(flow->gaps, call->instruction.target);

	return callee && callee->returns;
}

static void attempt_return(struct flow *flow, u16 number)
{
	struct node *call = &flow->nodes[number];
	struct frame_state state = call->state;

	/*
	 * Cold parts of functions are packed together below the entry, and often end in abort().
	 * There, follow only the calls that are known to return.
	 */
	if (call->address < flow->lowest_entry && !flow_callee_returns(flow, call))
		return;

	begin_attempt(flow);
	flow->after_aligned_call = node_is_aligned_call(flow->arch, call);
	frame_state_step(flow->arch, &state, &call->instruction);
	if (finish_attempt(flow, remember(flow, number) && follow(flow, call, EDGE_NEXT, &state)))
		call->seems_to_return = !flow->has_misaligned_call;
}

/* Tries the code after @before, which nothing falls into, as a case of the computed jump. */
static void attempt_case(struct flow *flow, const struct node *before)
{
	struct frame_state state = flow->nodes[flow->dispatch].state;
	u64 address = gaps_skip_padding(flow->gaps, node_end(before));
	struct cell *cell = gaps_cell(flow->gaps, address);

	if (!cell || cell->rule || cell->evidence >= EVIDENCE_SYMBOL ||
	    address < flow->lowest_entry || node_at(flow, cell, address))
		return;
	begin_attempt(flow);
	if (finish_attempt(flow, add_node(flow, cell, address, &state)))
		flow->nodes[flow->attempt_start].is_case = true;
}

static void attempt_uncertain_edges(struct flow *flow)
{
	u32 next_call = FIRST_NODE, next_hole = FIRST_NODE;
	const struct node *node;

	while (next_call < flow->end || (flow->dispatch && next_hole < flow->end)) {
		if (next_call == flow->end) {
			node = &flow->nodes[next_hole++];
			if (!node->successors[EDGE_NEXT])
				attempt_case(flow, node);
			continue;
		}

		node = &flow->nodes[next_call];
		if (node_may_not_return(node))
			attempt_return(flow, next_call);
		/* Cases with an empty frame are found anyway, as if they were functions. */
		if (!flow->dispatch && node->instruction.control == CONTROL_COMPUTED_JUMP &&
		    (!frame_state_is_empty(flow->arch, &node->state) || node->state.changed))
			flow->dispatch = next_call;
		next_call++;
	}
}

/* Return: false if @entry, which has a cell, cannot be the start of an ordinary function. */
bool flow_explore(struct flow *flow, u64 entry)
{
	struct frame_state state;

	flow->arch = flow->gaps->file->arch;
	flow->end = FIRST_NODE;
	flow->lowest_entry = entry;
	flow->is_subroutine = !arch_has_link_register(flow->arch) &&
			      gaps_cell(flow->gaps, entry)->evidence == EVIDENCE_CALL;
	flow->dispatch = 0;
	flow->paths_disagreed = false;
	state = frame_state_at_entry(flow->arch);

	begin_attempt(flow);
	if (!finish_attempt(flow, add_node(flow, gaps_cell(flow->gaps, entry), entry, &state)))
		return false;
	flow->starts_like_function = flow->has_aligned_call && !flow->has_misaligned_call;

	attempt_uncertain_edges(flow);
	return flow->gaps->steps_left || give_up(flow, UNCOVERED_TOO_MUCH);
}

void flow_free(struct flow *flow)
{
	buffer_free(&flow->undo);
}
