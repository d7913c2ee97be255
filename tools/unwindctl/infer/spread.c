// SPDX-License-Identifier: GPL-2.0
/*
 * Spreads rules from returns, and from code that has rules, to the instructions that have none.
 * Each instruction gets a rule once and may lose it once, so the work is linear in the code.
 *
 * An edge past a call is doubtful, since the call may not return. So those edges are taken last,
 * and cell.node counts how many of them a rule rests on. Of two rules that contradict each other,
 * the one with fewer stands. If they are even, neither does, nor any that was derived from them.
 */
#include "spread.h"
#include "transfer.h"

#define MAX_INSTRUCTION_SIZE	24
/* How often calls are tried again whose callee was not yet known to return. */
#define MAX_ROUNDS		4

static void push(struct buffer *list, u64 address)
{
	buffer_append(list, &address, sizeof(address));
}

static bool pop(struct buffer *list, u64 *address)
{
	if (!list->size)
		return false;
	list->size -= sizeof(*address);
	memcpy(address, list->data + list->size, sizeof(*address));
	return true;
}

static const struct arch *arch_of(const struct spread *spread)
{
	return spread->gaps->file->arch;
}

static void set_rule(struct spread *spread, u64 address, u8 size, int number, u16 doubts)
{
	struct cell *cell = gaps_cell(spread->gaps, address);

	for (unsigned int i = 0; i < size; i++)
		cell[i].rule = number < 0 ? CELL_AMBIGUOUS : number;
	cell->derived = true;
	cell->node = doubts;
	push(&spread->backward, address);
}

static void add_rule(struct spread *spread, u64 address, u8 size, struct uw_rule rule, u16 doubts)
{
	rule.flags = UW_RULE_INFERRED;
	set_rule(spread, address, size, rule_set_add(spread->gaps->rules, &rule), doubts);
	/* In a file, data may seem to jump into a function, and to run on into the next. */
	if (spread->gaps->file->is_generated)
		push(&spread->forward, address);
}

/* Has the rule at @address, if there is one, reach what leads there. */
void spread_from(struct spread *spread, u64 address)
{
	push(&spread->backward, address);
}

void spread_from_return(struct spread *spread, u64 address, const struct instruction *instruction,
			struct uw_rule rule)
{
	add_rule(spread, address, instruction->size, rule, 0);
}

static u16 doubts_at(const struct cell *cell)
{
	return cell && cell->derived ? cell->node : 0;
}

/* In a file, what moves its return address is taken for data. PCRE2's generated code does it. */
static bool is_plausible(const struct spread *spread, const struct uw_rule *rule,
			 const struct uw_rule *after)
{
	return spread->gaps->file->is_generated || arch_has_link_register(arch_of(spread)) ||
	       rule->ra.base == UW_BASE_CFA || after->ra.base != UW_BASE_CFA;
}

static bool contradict(const struct uw_rule *one, const struct uw_rule *other)
{
	return uw_formula_is(one->cfa, other->cfa.op, other->cfa.base) &&
	       (one->cfa.offset != other->cfa.offset || one->cfa_addend != other->cfa_addend);
}

/* Offers the instruction at @address what follows from the rule @after of a successor. */
static void derive(struct spread *spread, u64 address, const struct instruction *instruction,
		   const struct uw_rule *after, u16 doubts)
{
	const struct cell *cell = gaps_cell(spread->gaps, address);
	struct uw_rule rule = *after;

	if (cell->rule == CELL_AMBIGUOUS || !rule_before(arch_of(spread), &rule, instruction) ||
	    !is_plausible(spread, &rule, after))
		return;

	if (!cell->rule)
		add_rule(spread, address, instruction->size, rule, doubts);
	else if (cell->derived && doubts <= cell->node &&
		 contradict(&rule, &spread->gaps->rules->rules[cell->rule]))
		set_rule(spread, address, instruction->size, CELL_AMBIGUOUS, doubts);
}

/* Passes what is known of @next on to the instruction at @address, which leads there. */
static void pull(struct spread *spread, u64 address, u64 next, bool falls_through)
{
	const struct cell *from = gaps_cell(spread->gaps, next);
	const struct cell *cell = gaps_cell(spread->gaps, address);
	struct instruction instruction;
	struct uw_rule after;

	if (!gaps_decode(spread->gaps, address, &instruction) ||
	    (falls_through && (address + instruction.size != next ||
			       instruction_ends_block(&instruction))))
		return;

	if (from && from->derived && from->rule == CELL_AMBIGUOUS) {
		if (cell->derived && cell->rule != CELL_AMBIGUOUS && cell->node >= from->node)
			set_rule(spread, address, instruction.size, CELL_AMBIGUOUS, cell->node);
		return;
	}

	after = gaps_known_rule(spread->gaps, next);
	if (!rule_is_transferable(arch_of(spread), &after))
		return;
	if (instruction.control <= CONTROL_JUMP)
		derive(spread, address, &instruction, &after, doubts_at(from));
	else if (!cell->rule)
		push(&spread->calls, address);
}

static int compare_jumps(const void *one, const void *other)
{
	const struct jump *a = one, *b = other;

	if (a->target != b->target)
		return a->target < b->target ? -1 : 1;
	return (a->source > b->source) - (a->source < b->source);
}

static const struct jump *first_jump_to(const struct spread *spread, u64 target)
{
	const struct jump *jumps = spread->jumps.data;
	size_t low = 0, high = spread->jumps.size / sizeof(*jumps);

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (jumps[middle].target < target)
			low = middle + 1;
		else
			high = middle;
	}
	return jumps + low;
}

static void spread_backward(struct spread *spread, u64 address)
{
	const struct jump *jump, *end = spread->jumps.data + spread->jumps.size;
	const struct cell *cell;

	for (u64 before = address - 1; address - before <= MAX_INSTRUCTION_SIZE; before--) {
		cell = gaps_cell(spread->gaps, before);
		if (cell && cell->starts)
			pull(spread, before, address, true);
		if (!cell || cell->starts)
			break;
	}

	if (!spread->jumps.size)
		return;
	for (jump = first_jump_to(spread, address); jump < end && jump->target == address; jump++)
		pull(spread, jump->source, address, false);
}

static void offer(struct spread *spread, u64 address, const struct uw_rule *rule, u16 doubts)
{
	const struct cell *cell = gaps_cell(spread->gaps, address);
	struct instruction instruction;

	if (cell && cell->starts && !cell->rule && cell->evidence < EVIDENCE_SYMBOL &&
	    gaps_decode(spread->gaps, address, &instruction))
		add_rule(spread, address, instruction.size, *rule, doubts);
}

/* Reaches generated code that leads to no return. Data seldom has a frame, so it takes one. */
static void spread_forward(struct spread *spread, u64 address, bool past_call)
{
	const struct cell *cell = gaps_cell(spread->gaps, address);
	struct uw_rule rule = spread->gaps->rules->rules[cell->rule];
	const struct arch *arch = arch_of(spread);
	struct instruction instruction, next;

	if (rule.kind != UW_RULE_STEP || arch_is_empty_frame(arch, &rule) ||
	    !gaps_decode(spread->gaps, address, &instruction) ||
	    instruction.control > CONTROL_CALL || !rule_after(arch, &rule, &instruction))
		return;

	if (instruction.control == CONTROL_CALL && !past_call) {
		push(&spread->open_calls, address);
		return;
	}

	if (instruction.control != CONTROL_NEXT && !past_call)
		offer(spread, instruction.target, &rule, cell->node);

	address += instruction.size;
	if (instruction.control != CONTROL_JUMP &&
	    (!past_call || (gaps_decode(spread->gaps, address, &next) && !next.padding)))
		offer(spread, address, &rule, cell->node + (past_call && cell->node < U16_MAX));
}

static void spread_without_calls(struct spread *spread)
{
	u64 address;

	for (;;) {
		if (pop(&spread->backward, &address))
			spread_backward(spread, address);
		else if (pop(&spread->forward, &address))
			spread_forward(spread, address, false);
		else
			return;
	}
}

static bool leads_to_return(const struct spread *spread, const struct cell *callee)
{
	const struct arch *arch = arch_of(spread);
	struct uw_rule rule = spread->gaps->rules->rules[callee->rule];

	/* A subroutine need not keep FP. */
	rule.fp = UW_VALUE(arch->fp, 0);
	return callee->returns || (callee->derived && arch_is_empty_frame(arch, &rule));
}

static bool may_begin_function(struct gaps *gaps, u64 address)
{
	const struct cell *cell = gaps_cell(gaps, address);
	struct instruction instruction;

	return !cell || cell->evidence > (cell->derived ? EVIDENCE_POSITION : EVIDENCE_NONE) ||
	       !gaps_decode(gaps, address, &instruction) || instruction.padding;
}

/* Return: whether @call may be crossed, given the @rule at the @next instruction. */
static bool may_return(struct spread *spread, const struct instruction *call, u64 next,
		       const struct uw_rule *rule)
{
	const struct cell *callee = call->target ? gaps_cell(spread->gaps, call->target) : NULL;
	const struct arch *arch = arch_of(spread);

	/* On i386, a callee may pop a word of its arguments. */
	if (arch->word != sizeof(u64))
		return false;
	/* Even a callee that can return need not, as glibc's _Unwind_Resume() shows. */
	if (!spread->gaps->file->is_generated && arch_is_empty_frame(arch, rule) &&
	    may_begin_function(spread->gaps, next))
		return false;

	if (callee && leads_to_return(spread, callee))
		return true;

	/* If what follows is the next function, the stack is not aligned for a call there. */
	if (uw_formula_is(rule->cfa, UW_OP_VALUE, arch->sp) &&
	    rule->cfa.offset % arch->call_alignment)
		return false;
	return spread->gaps->file->is_generated || (call->control == CONTROL_CALL && !call->target);
}

/* Return: false if it may succeed later. */
static bool cross_call(struct spread *spread, u64 address)
{
	struct instruction call;
	struct uw_rule after;
	u16 doubts;

	if (gaps_cell(spread->gaps, address)->rule || !gaps_decode(spread->gaps, address, &call))
		return true;

	after = gaps_known_rule(spread->gaps, address + call.size);
	if (!rule_is_transferable(arch_of(spread), &after))
		return true;
	if (!may_return(spread, &call, address + call.size, &after))
		return false;

	doubts = doubts_at(gaps_cell(spread->gaps, address + call.size));
	derive(spread, address, &call, &after, doubts + (doubts < U16_MAX));
	spread_without_calls(spread);
	return true;
}

/* The oldest come first, so that each rule rests on as few calls as it can. */
static void cross_calls(struct spread *spread)
{
	size_t kept = 0;

	for (size_t i = 0; i < spread->calls.size / sizeof(u64); i++) {
		u64 address = ((u64 *)spread->calls.data)[i];

		if (!cross_call(spread, address))
			((u64 *)spread->calls.data)[kept++] = address;
	}
	spread->calls.size = kept * sizeof(u64);
}

/* Sorts the jumps, and has the rules that their targets have already spread too. */
static void start_at_targets(struct spread *spread)
{
	struct jump *jumps = spread->jumps.data;
	size_t nr = spread->jumps.size / sizeof(*jumps);

	if (nr)
		qsort(jumps, nr, sizeof(*jumps), compare_jumps);
	for (size_t i = 0; i < nr; i++) {
		const struct cell *cell = gaps_cell(spread->gaps, jumps[i].target);

		if ((!i || jumps[i].target != jumps[i - 1].target) &&
		    (!cell || (cell->rule && !cell->derived)))
			spread_from(spread, jumps[i].target);
	}
}

/* Gives rules to all that it can, and frees the lists. */
void spread_rules(struct spread *spread)
{
	struct buffer *lists[] = {
		&spread->jumps, &spread->backward, &spread->forward, &spread->calls,
		&spread->open_calls,
	};
	u64 address;

	start_at_targets(spread);
	spread_without_calls(spread);
	for (int round = 0; round < MAX_ROUNDS; round++)
		cross_calls(spread);
	while (pop(&spread->open_calls, &address)) {
		spread_forward(spread, address, true);
		spread_without_calls(spread);
	}

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		spread->gaps->out_of_memory |= lists[i]->failed;
		buffer_free(lists[i]);
	}
}
