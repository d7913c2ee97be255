// SPDX-License-Identifier: GPL-2.0
/*
 * Infers rules for code without CFI. Candidate functions start at symbols, at whatever proven
 * code calls or points to, and at code that nothing falls into. The last kind covers the stubs of
 * the C runtime and every form of PLT, so no linker's layout has to be known here. What is
 * left over goes to sweep.c, which needs no function's start.
 */
#include "elf/elf_file.h"
#include "baseline.h"
#include "entries.h"
#include "framed.h"
#include "infer.h"
#include "proof.h"
#include "sweep.h"

/* Padding up to this may be the end of data that lies among the code. */
#define TABLE_ALIGNMENT		32
#define SMALL_GAP		(64 << 10)
/* Steps for candidates that fail: at first, and for each once those are spent. */
#define FIRST_CREDIT		(128 << 10)
#define MIN_TRIAL		48

struct inference {
	struct gaps *gaps;
	struct buffer pending;	/* addresses whose evidence has improved */
	struct buffer unfinished;	/* functions to come back to at the end */
	bool keeps_records;	/* the code is generated, and has frame pointers */
	size_t credit;		/* see try_candidate() */
	struct flow flow;
	struct proof proof;
};

static void add_evidence(struct inference *inference, u64 address, enum evidence evidence,
			 bool exposed)
{
	struct cell *cell = address ? gaps_cell(inference->gaps, address) : NULL;

	if (!cell)
		return;
	cell->exposed |= exposed;
	if (cell->evidence >= evidence)
		return;
	/*
	 * Any constant may look like a pointer, so a pointer's target is analysed only once the
	 * search has reached it.
	 */
	if (evidence == EVIDENCE_CALL || cell->tried)
		buffer_append(&inference->pending, &address, sizeof(address));
	cell->evidence = evidence;
}

/* Stops at the first cell that is already right, so overlapping symbols cost no extra time. */
static void set_inside_symbol(struct gaps *gaps, u64 start, u64 end, bool inside)
{
	struct cell *cell;

	while (start < end && (cell = gaps_cell(gaps, start++)) && cell->inside_symbol != inside)
		cell->inside_symbol = inside;
}

static void add_symbol(const GElf_Sym *symbol, void *context)
{
	u8 type = GELF_ST_TYPE(symbol->st_info);
	struct inference *inference = context;
	u64 start = symbol->st_value;

	if ((type == STT_FUNC || type == STT_GNU_IFUNC) && gaps_find(inference->gaps, start)) {
		add_evidence(inference, start, EVIDENCE_SYMBOL,
			     GELF_ST_BIND(symbol->st_info) != STB_LOCAL);
		set_inside_symbol(inference->gaps, start + 1, start + symbol->st_size, true);
	}
}

/* The cases of a switch that has no frame are found as if they were functions. */
static void expose_cases(struct inference *inference)
{
	const struct flow *flow = &inference->flow;

	for (u32 i = FIRST_NODE; i < flow->end; i++) {
		const struct node *node = &flow->nodes[i];

		if (node->instruction.control == CONTROL_COMPUTED_JUMP && !node->leaves &&
		    frame_state_is_empty(flow->arch, &node->state))
			set_inside_symbol(inference->gaps, node->address, UINT64_MAX, false);
	}
}

static void record_clone(struct gaps *gaps, const struct node *node, struct uw_rule rule)
{
	const struct instruction *clone = &node->instruction;
	u64 child = node_end(node) + clone->child_start;

	rule.flags |= UW_RULE_ROOT_IN_CHILD;
	gaps_set_rule(gaps, node_end(node), node_end(node) + clone->shared_size, &rule);
	gaps_set_rule(gaps, child, child + clone->child_size, &gaps->rules->rules[CELL_ROOT]);
}

static void record_node(struct inference *inference, const struct node *node)
{
	struct uw_rule rule = frame_state_rule(inference->flow.arch, &node->state);
	const struct instruction *instruction = &node->instruction;
	struct gaps *gaps = inference->gaps;

	gaps_set_rule(gaps, node->address, node_end(node), &rule);
	if (instruction->control == CONTROL_CALL)
		gaps_find(gaps, node->address)->frameless_score +=
			rule.cfa.base == inference->flow.arch->fp ? FRAMED_CALL_SCORE : 1;

	if (instruction->control == CONTROL_CLONE)
		record_clone(gaps, node, rule);
	else if (instruction->control == CONTROL_CALL)
		add_evidence(inference, instruction->target, EVIDENCE_CALL, false);
	else if (instruction->control == CONTROL_NEXT)
		add_evidence(inference, instruction->target, EVIDENCE_POINTER,
			     !inference->flow.dispatch);
}

static void record_function(struct inference *inference, struct cell *entry)
{
	const struct flow *flow = &inference->flow;

	for (u32 i = FIRST_NODE; i < flow->end; i++) {
		const struct node *node = &flow->nodes[i];

		if (!inference->proof.proven[i])
			continue;
		record_node(inference, node);
		/* A PLT's stub says nothing of the function that it leads to. */
		entry->returns |= node->leaves && node->instruction.control != CONTROL_TAIL_CALL;
		/* A subroutine may end in a jump to its second half, which its caller chooses. */
		entry->returns |= flow->is_subroutine && node->instruction.via &&
				  node->state.sp == flow->arch->entry_depth;
	}

	/* Assembly also calls into the middle of a function. */
	for (u32 i = FIRST_NODE; entry->returns && i < flow->end; i++) {
		struct cell *cell = gaps_cell(inference->gaps, flow->nodes[i].address);

		cell->returns |= inference->proof.proven[i] && !cell->evidence &&
				 flow->nodes[i].state.sp == flow->arch->entry_depth;
	}
}

static bool try_function(struct inference *inference, u64 entry, struct cell *cell)
{
	if (!flow_explore(&inference->flow, entry)) {
		cell->reason = inference->flow.failure;
		return false;
	}
	if (!prove(&inference->proof, &inference->flow, cell->evidence))
		return false;
	record_function(inference, cell);
	expose_cases(inference);
	return true;
}

/*
 * In an interpreter, each block is a candidate, and leads through all the others before it fails.
 * So the steps that weak candidates waste are limited to one for each byte that is searched.
 */
static bool try_candidate(struct inference *inference, u64 entry, struct cell *cell)
{
	struct gaps *gaps = inference->gaps;
	size_t allowed = min(gaps->steps_left, max_t(size_t, inference->credit, MIN_TRIAL));
	size_t others = gaps->steps_left - allowed;
	bool is_function;

	if (cell->evidence >= EVIDENCE_SYMBOL)
		return try_function(inference, entry, cell);

	gaps->steps_left = allowed;
	is_function = try_function(inference, entry, cell);
	if (!is_function)
		inference->credit -= min(inference->credit, allowed - gaps->steps_left);
	gaps->steps_left += others;
	return is_function;
}

static void analyse(struct inference *inference, u64 entry)
{
	struct cell *cell = gaps_cell(inference->gaps, entry);

	if (cell->tried >= cell->evidence || cell->rule == CELL_ROOT ||
	    (cell->rule && cell->evidence < EVIDENCE_SYMBOL))
		return;
	cell->tried = cell->evidence;
	if (!try_candidate(inference, entry, cell)) {
		if (cell->evidence >= EVIDENCE_POINTER)
			buffer_append(&inference->unfinished, &entry, sizeof(entry));
		return;
	}

	cell->tried = EVIDENCE_CALL;
	if (inference->proof.awaits_callee)
		buffer_append(&inference->unfinished, &entry, sizeof(entry));
}

static bool saves_frame_pointer(const struct arch *arch, const struct instruction *instruction)
{
	for (int i = 0; i < instruction->nr_effects; i++) {
		const struct effect *effect = &instruction->effects[i];

		if (effect->kind == EFFECT_STORE && effect->reg == arch->fp &&
		    effect->base == arch->sp)
			return true;
	}
	return false;
}

/*
 * With a link register, a function needs no frame to call or to jump away, as musl's
 * sigsetjmp() and longjmp() do. Until it makes one, the frame pointer would skip its caller.
 */
static void stop_until_frame(struct gaps *gaps, u64 address)
{
	static const struct uw_rule stop = { .kind = UW_RULE_CLOBBERED };
	struct instruction instruction;

	while (gaps_decode(gaps, address, &instruction) &&
	       !saves_frame_pointer(gaps->file->arch, &instruction)) {
		if (!gaps_cell(gaps, address)->rule)
			gaps_set_rule(gaps, address, address + instruction.size, &stop);
		if (instruction_ends_block(&instruction))
			return;
		address += instruction.size;
	}
}

/* Retries a function, now that it is known which callees return and which gaps are frameless. */
static void finish(struct inference *inference, u64 entry)
{
	struct gaps *gaps = inference->gaps;
	struct cell *cell = gaps_cell(gaps, entry);

	if (cell->rule)
		try_function(inference, entry, cell);
	else if (cell->evidence == EVIDENCE_CALL ||
		 (cell->exposed && gap_is_frameless(gaps, gaps_find(gaps, entry))))
		mark_beginning(gaps, entry);

	if (arch_has_link_register(gaps->file->arch) && cell->evidence >= EVIDENCE_SYMBOL)
		stop_until_frame(gaps, entry);
}

static void analyse_pending(struct inference *inference)
{
	struct buffer *pending = &inference->pending;

	for (size_t i = 0; i < pending->size / sizeof(u64); i++)
		analyse(inference, ((u64 *)pending->data)[i]);
	pending->size = 0;
}

/* Return: the next place after @address that nothing runs into. */
static u64 skip_block(struct gaps *gaps, u64 address)
{
	enum uncovered_reason reason = gaps_cell(gaps, address)->reason;
	struct instruction instruction;
	const struct cell *cell;
	bool after_call = false;

	do {
		if (!gaps_decode(gaps, address, &instruction))
			return gaps_resync(gaps, address);
		if (after_call && instruction.padding == instruction.size)
			break;
		after_call = instruction.control == CONTROL_CALL;
		gaps_set_reason(gaps, address, address + instruction.size, reason);
		address += instruction.size;
		if (instruction.padding == instruction.size && address % TABLE_ALIGNMENT == 0)
			break;
		cell = gaps_cell(gaps, address);
	} while (!instruction_ends_block(&instruction) && cell && !cell->rule && !cell->evidence);
	return address;
}

static bool is_inside_symbol(struct gaps *gaps, u64 address)
{
	const struct cell *cell = gaps_cell(gaps, address);

	return cell && cell->inside_symbol;
}

/* Return: the end of the symbol, or an earlier place of which something is known. */
static u64 skip_symbol(struct gaps *gaps, u64 start)
{
	const struct cell *cell;
	u64 end = start + 1;

	while ((cell = gaps_cell(gaps, end)) && cell->inside_symbol && !cell->rule &&
	       cell->evidence < EVIDENCE_SYMBOL)
		end++;
	gaps_set_reason(gaps, start, end, gaps_cell(gaps, start)->reason);
	return end;
}

/* Generated code has no symbols, and is seldom called directly. */
static enum evidence evidence_of_position(const struct inference *inference, u64 address)
{
	if (!inference->gaps->file->is_generated)
		return EVIDENCE_POSITION;
	if (begins_with_record(inference->gaps, address))
		return EVIDENCE_CALL;
	return inference->keeps_records ? EVIDENCE_POSITION : EVIDENCE_POINTER;
}

static void search_gap(struct inference *inference, const struct gap *gap)
{
	struct gaps *gaps = inference->gaps;
	u64 address = gap->start, credited = address;
	struct cell *cell;

	while (gaps->steps_left) {
		address = gaps_skip_padding(gaps, address);
		inference->credit += address - credited;
		credited = address;
		cell = address < gap->end ? gaps_cell(gaps, address) : NULL;
		if (!cell)
			return;
		if (!cell->rule && !cell->evidence && !cell->inside_symbol)
			cell->evidence = evidence_of_position(inference, address);
		if (cell->evidence) {
			analyse(inference, address);
			analyse_pending(inference);
		}

		if (cell->rule)
			address++;
		else if (cell->inside_symbol || is_inside_symbol(gaps, address + 1))
			address = skip_symbol(gaps, address);
		else
			address = skip_block(gaps, address);
	}
	if (gap->cells)
		gaps_set_reason(gaps, address, gap->end, UNCOVERED_TOO_MUCH);
}

/* Gives rules to the cells of @gaps, whose roots have theirs already. */
void infer(struct gaps *gaps)
{
	struct inference *inference = calloc(1, sizeof(*inference));
	bool has_baseline_code = find_baseline_code(gaps);

	if (!inference) {
		gaps->out_of_memory = true;
		return;
	}
	inference->gaps = gaps;
	inference->flow.gaps = gaps;
	inference->keeps_records = has_baseline_code || jit_keeps_records(gaps);
	inference->credit = FIRST_CREDIT;

	visit_symbols(gaps->file, add_symbol, inference);

	/* Small gaps come first, in case a large one uses up the steps. */
	for (size_t i = 0; i < gaps->nr; i++) {
		const struct gap *gap = &gaps->list[i];

		if (gap->end - gap->start <= SMALL_GAP && (!gap->only_aligns || gap->cells))
			search_gap(inference, gap);
	}
	for (size_t i = 0; i < gaps->nr; i++) {
		if (gaps->list[i].end - gaps->list[i].start > SMALL_GAP)
			search_gap(inference, &gaps->list[i]);
	}

	for (size_t i = 0; i < inference->unfinished.size / sizeof(u64); i++) {
		finish(inference, ((u64 *)inference->unfinished.data)[i]);
		analyse_pending(inference);
	}

	gaps->out_of_memory |= inference->pending.failed || inference->unfinished.failed;
	buffer_free(&inference->unfinished);
	buffer_free(&inference->pending);
	flow_free(&inference->flow);
	free(inference);

	sweep(gaps);
	mark_checks_before_records(gaps);
	if (has_baseline_code)
		mark_baseline_entries(gaps);
}
