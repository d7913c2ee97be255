// SPDX-License-Identifier: GPL-2.0
/*
 * Decodes, in the order of its addresses, the code to which no function has given a rule: that of
 * JITs, functions too large or too odd to follow, and the switches of fiber libraries. It finds
 * the jumps and the returns there, from which spread.c derives the rules.
 */
#include "entries.h"
#include "spread.h"
#include "sweep.h"
#include "transfer.h"

#define FUNCTION_ALIGNMENT	16
#define MAX_FIBER_BASE_SIZE	16

struct sweep {
	struct gaps *gaps;
	struct spread spread;
	struct buffer switches;		/* the address of each instruction that changes stacks */
	struct buffer fiber_bases;	/* the address of each candidate */
};

/* What has been seen since the last jump, return or trap. */
struct block {
	u64 start;
	u64 own;		/* mask of the registers whose value came from SP or its frame */
	bool keeps_sp;		/* SP has been copied */
	bool has_switched;
};

static bool has_effect(const struct instruction *instruction, u8 kind, u8 reg, u8 base)
{
	for (int i = 0; i < instruction->nr_effects; i++) {
		const struct effect *effect = &instruction->effects[i];

		if (effect->kind == kind && (reg == NO_REGISTER || effect->reg == reg) &&
		    (base == NO_REGISTER || effect->base == base))
			return true;
	}
	return false;
}

static bool copies_sp(const struct arch *arch, const struct instruction *instruction)
{
	return has_effect(instruction, EFFECT_STORE, arch->sp, NO_REGISTER) ||
	       (has_effect(instruction, EFFECT_SET, NO_REGISTER, arch->sp) &&
		!has_effect(instruction, EFFECT_SET, arch->sp, arch->sp));
}

static void track_own(const struct arch *arch, struct block *block,
		      const struct instruction *instruction)
{
	for (int i = 0; i < instruction->nr_effects; i++) {
		const struct effect *effect = &instruction->effects[i];
		bool own = effect->base == arch->sp || effect->base == arch->fp ||
			   (effect->kind == EFFECT_SET && block->own & BIT_ULL(effect->base));

		if (effect->kind == EFFECT_SET || effect->kind == EFFECT_LOAD)
			block->own = (block->own & ~BIT_ULL(effect->reg)) | (u64)own << effect->reg;
	}
	block->own &= ~instruction->clobbered;
}

/* A function that keeps the old SP and loads another has the old stack until then. */
static void note_switch(struct sweep *sweep, struct block *block, u64 address)
{
	const struct cell *first = gaps_cell(sweep->gaps, block->start);

	if (block->keeps_sp && !block->has_switched &&
	    (first->evidence >= EVIDENCE_POINTER || block->start % FUNCTION_ALIGNMENT == 0))
		mark_beginning(sweep->gaps, block->start);
	block->has_switched = true;
	buffer_append(&sweep->switches, &address, sizeof(address));
}

static void note_exits(struct sweep *sweep, const struct block *block, u64 address,
		       const struct instruction *instruction)
{
	struct uw_rule rule = arch_entry_rule(sweep->gaps->file->arch);

	if (instruction->control == CONTROL_RETURN || instruction->pops_arguments) {
		spread_from_return(&sweep->spread, address, instruction, rule);
	} else if (instruction->via && block->has_switched) {
		/* The new stack's return address has been popped. */
		rule.cfa.offset = 0;
		rule.ra = UW_VALUE(instruction->via - 1, 0);
		spread_from_return(&sweep->spread, address, instruction, rule);
	} else if (instruction->control == CONTROL_BRANCH || instruction->control == CONTROL_JUMP) {
		buffer_append(&sweep->spread.jumps, &(struct jump){ instruction->target, address },
			      sizeof(struct jump));
	}
}

/* Return: whether an instruction begins at @address and overlaps none that has a rule. */
static bool decode_unruled(struct gaps *gaps, u64 address, struct instruction *instruction)
{
	const struct cell *cell = gaps_cell(gaps, address);

	if (!gaps_decode(gaps, address, instruction))
		return false;
	for (unsigned int i = 1; i < instruction->size; i++) {
		if (cell[i].rule || cell[i].evidence >= EVIDENCE_SYMBOL)
			return false;
	}
	return true;
}

/* Return: where the next block may begin. */
static u64 sweep_block(struct sweep *sweep, struct gap *gap, u64 address)
{
	const struct arch *arch = sweep->gaps->file->arch;
	struct block block = { .start = address };
	struct instruction instruction;
	struct cell *cell;

	for (;;) {
		cell = address < gap->end ? gaps_cell(sweep->gaps, address) : NULL;
		if (!cell || cell->rule) {
			/* What runs into a function is padding, or a call that does not return. */
			if (cell && cell->evidence < EVIDENCE_SYMBOL && !block.has_switched)
				spread_from(&sweep->spread, address);
			return address;
		}
		if (!decode_unruled(sweep->gaps, address, &instruction))
			return address + 1;

		cell->starts = true;
		if (cell->evidence == EVIDENCE_POINTER)
			buffer_append(&sweep->fiber_bases, &address, sizeof(address));
		if (sweep->gaps->file->is_generated &&
		    has_effect(&instruction, EFFECT_SET, arch->fp, arch->sp))
			gap->frameless_score += FRAMED_CALL_SCORE;
		block.keeps_sp |= copies_sp(arch, &instruction);
		if (switches_stacks(arch, &instruction, block.own))
			note_switch(sweep, &block, address);
		track_own(arch, &block, &instruction);
		if (!cell->rule)
			note_exits(sweep, &block, address, &instruction);

		address += instruction.size;
		if (instruction_ends_block(&instruction))
			return address;
	}
}

static void sweep_gap(struct sweep *sweep, struct gap *gap)
{
	u64 address = gap->start;

	while (address < gap->start + gap->nr_cells && sweep->gaps->steps_left) {
		u64 code = gaps_skip_padding(sweep->gaps, address);

		if (code != address)
			address = code;
		else if (gap->cells[address - gap->start].rule)
			address++;
		else
			address = sweep_block(sweep, gap, address);
	}
}

/* Gives @number to what has no rule from @address to the end of its block. */
static void fill_block(struct gaps *gaps, u64 address, u16 number)
{
	struct instruction instruction;
	struct cell *cell;

	while (gaps_decode(gaps, address, &instruction)) {
		cell = gaps_cell(gaps, address);
		if (cell->rule && !cell->starts)
			return;
		for (unsigned int i = 0; i < instruction.size; i++)
			cell[i].rule = cell[i].rule ?: number;
		if (instruction_ends_block(&instruction))
			return;
		address += instruction.size;
	}
}

/* Whether the code at @address makes a computed jump before any call. */
static bool jumps_away(struct gaps *gaps, u64 address)
{
	struct instruction instruction;

	for (; gaps_decode(gaps, address, &instruction); address += instruction.size) {
		if (instruction.control != CONTROL_NEXT)
			return instruction.control == CONTROL_COMPUTED_JUMP;
	}
	return false;
}

/* A library makes its fibers return to a place whose address it takes, and where they end. */
static void mark_fiber_base(struct gaps *gaps, u64 address)
{
	struct cell *before = gaps_cell(gaps, address - 1);
	size_t size;
	const u8 *code = gaps_code(gaps, address, &size);

	if (!before || gaps_cell(gaps, address)->rule ||
	    !gaps->file->arch->is_fiber_base(code, min_t(size_t, size, MAX_FIBER_BASE_SIZE)))
		return;

	/* The walker looks up the byte before a return address. Boost's trampoline is not one. */
	if (!jumps_away(gaps, address))
		before->rule = CELL_ROOT;
	fill_block(gaps, address, CELL_ROOT);
}

/* Gives rules to the cells of @gaps that the analysis of functions has left without. */
void sweep(struct gaps *gaps)
{
	struct sweep sweep = { .gaps = gaps, .spread.gaps = gaps };

	/* s390x restores SP by a load of many registers, which its decoder leaves unordered. */
	if (gaps->file->arch->has_no_frame_record)
		return;

	for (size_t i = 0; i < gaps->nr; i++)
		sweep_gap(&sweep, &gaps->list[i]);
	spread_rules(&sweep.spread);

	/* After a switch, FP may be that of either stack. */
	for (size_t i = 0; i < sweep.switches.size / sizeof(u64); i++)
		fill_block(gaps, ((u64 *)sweep.switches.data)[i], CELL_CLOBBERED);
	for (size_t i = 0; i < sweep.fiber_bases.size / sizeof(u64); i++)
		mark_fiber_base(gaps, ((u64 *)sweep.fiber_bases.data)[i]);

	gaps->out_of_memory |= sweep.switches.failed || sweep.fiber_bases.failed;
	buffer_free(&sweep.fiber_bases);
	buffer_free(&sweep.switches);
}
