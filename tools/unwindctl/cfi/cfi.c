// SPDX-License-Identifier: GPL-2.0
/* Runs the CFA program of a CIE or an FDE, and turns each of its rows into a rule. */
#include <dwarf.h>

#include "cfi.h"

/* Three instructions have an operand in the low bits of their opcode. */
#define OPERAND_MASK	0x3f
/* Like DW_CFA_AARCH64_negate_ra_state, where the signature takes in the PC too */
#define NEGATE_RA_STATE_WITH_PC	0x2c

static u32 saved_place(u64 column, struct uw_formula formula)
{
	if (uw_formula_is(formula, UW_OP_VALUE, column) && !formula.offset)
		return UW_SAVED_UNCHANGED;
	return uw_formula_is(formula, UW_OP_LOAD, UW_BASE_CFA) ? arch_saved_place(formula.offset) :
								 UW_SAVED_UNKNOWN;
}

static __always_inline void set_column(struct cfi_run *run, u64 column, struct uw_formula formula)
{
	int index = arch_saved_index(run->cie->arch, column);
	struct cfi_state *state = &run->state;

	if (column == run->cie->ra_column) {
		state->ra = formula;
		state->ra_undefined = false;
	}
	if (column == run->abi->fp)
		state->fp = formula;
	else if (column == run->abi->sp && run->cie->arch->sp_follows_cfa)
		state->saved_sp = formula;
	else if (column == run->abi->sp)
		state->sp = formula;
	else if (index >= 0)
		arch_set_saved(&state->saved, index, saved_place(column, formula));
}

static void restore_column(struct cfi_run *run, u64 column)
{
	const struct cfi_state *initial = &run->cie->initial;
	int index = arch_saved_index(run->cie->arch, column);
	struct cfi_state *state = &run->state;

	if (column == run->cie->ra_column) {
		state->ra = initial->ra;
		state->ra_undefined = initial->ra_undefined;
	}
	if (column == run->abi->fp)
		state->fp = initial->fp;
	else if (column == run->abi->sp && run->cie->arch->sp_follows_cfa)
		state->saved_sp = initial->saved_sp;
	else if (column == run->abi->sp)
		state->sp = initial->sp;
	else if (index >= 0)
		arch_set_saved(&state->saved, index, arch_get_saved(initial->saved, index));
}

/* If the CFI gives SP no location, SP follows from the CFA, as it does in libgcc. */
static void set_unsaved(struct cfi_run *run, u64 column, bool undefined)
{
	if (column == run->abi->sp)
		set_column(run, column, UW_VALUE(UW_BASE_CFA, -run->abi->cfa_bias));
	else if (undefined)
		set_column(run, column, (struct uw_formula){});
	else
		set_column(run, column, cfi_formula(run->cie->arch, UW_OP_VALUE, column, 0));

	if (column == run->cie->ra_column)
		run->state.ra_undefined = undefined;
}

static u64 read_column(struct cfi_run *run)
{
	return arch_register(run->cie->arch, read_uleb128(&run->program));
}

static __always_inline s64 read_factored(struct cfi_run *run, bool is_signed)
{
	return read_leb128(&run->program, is_signed) * run->cie->data_factor;
}

static struct uw_formula read_expression(struct cfi_run *run, enum cfi_expression_use use)
{
	struct cfi_value value = cfi_reduce(run->cie->arch, read_block(&run->program), use);

	/* Only the CFA can have an index, an addend or a second load. */
	return value.scale || value.addend || value.formula.op > UW_OP_LOAD ?
	       (struct uw_formula){} : value.formula;
}

/* The operands that follow the column, in an instruction that gives it a formula. */
static struct uw_formula read_formula(struct cfi_run *run, u8 opcode)
{
	switch (opcode) {
	case DW_CFA_offset_extended:
		return cfi_cfa_formula(UW_OP_LOAD, read_factored(run, false));
	case DW_CFA_offset_extended_sf:
		return cfi_cfa_formula(UW_OP_LOAD, read_factored(run, true));
	case DW_CFA_GNU_negative_offset_extended:
		return cfi_cfa_formula(UW_OP_LOAD, -(u64)read_factored(run, false));
	case DW_CFA_val_offset:
		return cfi_cfa_formula(UW_OP_VALUE, read_factored(run, false));
	case DW_CFA_val_offset_sf:
		return cfi_cfa_formula(UW_OP_VALUE, read_factored(run, true));
	case DW_CFA_register:
		return cfi_formula(run->cie->arch, UW_OP_VALUE, read_column(run), 0);
	case DW_CFA_expression:
		return read_expression(run, CFI_EXPRESSION_SLOT);
	case DW_CFA_val_expression:
		return read_expression(run, CFI_EXPRESSION_VALUE);
	default:
		reader_fail(&run->program);
		return (struct uw_formula){};
	}
}

/*
 * DWARF forbids a new CFA register after a CFA expression. Hand-written assembly does it anyway,
 * and expects the earlier offset to apply.
 */
static void read_cfa_register(struct cfi_run *run)
{
	run->state.cfa_register = read_column(run);
	run->state.has_expression = false;
	run->state.stubs = (struct cfi_stubs){};
}

static void read_cfa_expression(struct cfi_run *run)
{
	struct reader code = read_block(&run->program);
	struct cfi_state *state = &run->state;

	state->has_expression = true;
	state->stubs = (struct cfi_stubs){};
	if (!cfi_match_plt(run->cie->arch, code, &state->cfa_expression, &state->stubs))
		state->cfa_expression = cfi_reduce(run->cie->arch, code, CFI_EXPRESSION_CFA);
}

static u64 read_new_location(struct cfi_run *run)
{
	u64 location = read_pointer(&run->program, run->cie->pointer_encoding, 0);

	if (location < run->location)
		reader_fail(&run->program);
	return location - run->location;
}

static noinline u64 execute_other(struct cfi_run *run, u8 opcode)
{
	struct reader *program = &run->program;
	struct cfi_state *state = &run->state;
	u64 column;

	switch (opcode) {
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		return read_unsigned(program, 1 << (opcode - DW_CFA_advance_loc1)) *
		       run->cie->code_factor;
	case DW_CFA_set_loc:
		return read_new_location(run);
	case DW_CFA_def_cfa:
		read_cfa_register(run);
		state->cfa_offset = read_uleb128(program);
		break;
	case DW_CFA_def_cfa_sf:
		read_cfa_register(run);
		fallthrough;
	case DW_CFA_def_cfa_offset_sf:
		state->cfa_offset = read_factored(run, true);
		break;
	case DW_CFA_def_cfa_register:
		read_cfa_register(run);
		break;
	case DW_CFA_def_cfa_expression:
		read_cfa_expression(run);
		break;
	case DW_CFA_restore ... DW_CFA_restore + OPERAND_MASK:
		restore_column(run, arch_register(run->cie->arch, opcode & OPERAND_MASK));
		break;
	case DW_CFA_restore_extended:
		restore_column(run, read_column(run));
		break;
	case DW_CFA_undefined:
	case DW_CFA_same_value:
		set_unsaved(run, read_column(run), opcode == DW_CFA_undefined);
		break;
	case DW_CFA_remember_state:
		if (run->nr_remembered < CFI_MAX_REMEMBERED)
			run->remembered[run->nr_remembered++] = *state;
		else
			reader_fail(program);
		break;
	case DW_CFA_restore_state:
		if (run->nr_remembered)
			*state = run->remembered[--run->nr_remembered];
		else
			reader_fail(program);
		break;
	case DW_CFA_AARCH64_negate_ra_state:
	case NEGATE_RA_STATE_WITH_PC:
		if (!run->cie->arch->signs_ra)
			reader_fail(program);
		state->ra_signed = !state->ra_signed;
		break;
	case DW_CFA_GNU_args_size:
		read_uleb128(program);
		break;
	default:
		column = read_column(run);
		set_column(run, column, read_formula(run, opcode));
	}
	return 0;
}

/*
 * Runs one instruction. Most are of these four kinds.
 * Return: the bytes of code by which it advances.
 */
static __always_inline u64 execute(struct cfi_run *run)
{
	u8 opcode = read_byte(&run->program), operand = opcode & OPERAND_MASK;

	if (opcode - operand == DW_CFA_advance_loc)
		return operand * run->cie->code_factor;

	if (opcode == DW_CFA_def_cfa_offset)
		run->state.cfa_offset = read_uleb128(&run->program);
	else if (opcode - operand == DW_CFA_offset)
		set_column(run, arch_register(run->cie->arch, operand),
			   cfi_cfa_formula(UW_OP_LOAD, read_factored(run, false)));
	else if (opcode != DW_CFA_nop)
		return execute_other(run, opcode);
	return 0;
}

static void make_rule(const struct cfi_run *run, struct cfi_row *row)
{
	const struct cfi_state *state = &run->state;
	struct cfi_value cfa = state->cfa_expression;

	if (!state->has_expression) {
		cfa = (struct cfi_value){
			.formula = cfi_formula(run->cie->arch, UW_OP_VALUE, state->cfa_register,
					       state->cfa_offset),
		};
	}

	if (state->ra_undefined) {
		row->rule.kind = UW_RULE_ROOT;
	} else if (cfa.formula.op == UW_OP_UNKNOWN || state->ra.op == UW_OP_UNKNOWN ||
		   state->sp.op == UW_OP_UNKNOWN) {
		row->rule.kind = UW_RULE_STOP;
	} else {
		row->stubs = state->stubs;
		row->saved_sp = state->saved_sp;
		row->rule = (struct uw_rule){
			.kind = UW_RULE_STEP,
			.cfa = cfa.formula,
			.cfa_addend = cfa.addend,
			.cfa_index = cfa.index,
			.cfa_scale = cfa.scale,
			.ra = state->ra,
			.fp = state->fp,
			.sp = state->sp,
			.saved = state->saved,
			.flags = state->ra_signed ? UW_RULE_SIGNED_RA : 0,
		};
	}
}

/*
 * Readies @run, which need not be initialised, to run an FDE's @program over [@start, @end). @cie
 * must have been through cfi_prepare_cie().
 */
void cfi_start(struct cfi_run *run, const struct cfi_cie *cie, struct reader program,
	       u64 start, u64 end)
{
	run->cie = cie;
	run->abi = uw_sframe_abi(cie->arch->abi);
	run->program = program;
	run->location = start;
	run->end = end;
	run->state = cie->initial;
	run->may_be_trampoline = cie->signal;
	run->nr_remembered = 0;
}

/*
 * Runs the program to the end of the next @row. The rows cover the function without a hole. From
 * a malformed instruction on, the rule is %UW_RULE_STOP.
 * Return: false if there are no more rows.
 */
bool cfi_next_row(struct cfi_run *run, struct cfi_row *row)
{
	u64 advance = 0;

	if (run->location == run->end)
		return false;
	*row = (struct cfi_row){ .start = run->location, .end = run->end };

	while (!advance && reader_left(&run->program))
		advance = execute(run);

	if (run->program.failed) {
		row->rule.kind = UW_RULE_STOP;
	} else {
		if (advance && advance < row->end - row->start)
			row->end = row->start + advance;
		make_rule(run, row);
	}

	/*
	 * The walker knows the kernel's signal frame better than the CFI does. But OCaml marks
	 * ordinary functions so, to keep debuggers from stopping where they change stacks.
	 */
	if (run->may_be_trampoline &&
	    (row->end == run->end || !arch_is_empty_frame(run->cie->arch, &row->rule))) {
		*row = (struct cfi_row){ .start = row->start, .end = run->end };
		row->rule.kind = UW_RULE_SIGNAL;
		run->program.failed = false;
	}
	run->may_be_trampoline = false;
	run->location = row->end;
	return true;
}

/*
 * Sets @cie->initial by running the CIE's initial instructions, once for all its FDEs.
 * Return: false if they are malformed.
 */
bool cfi_prepare_cie(struct cfi_cie *cie, struct reader program)
{
	struct uw_rule entry = arch_entry_rule(cie->arch);
	struct cfi_run run;

	/* Until the program says otherwise, there is no CFA and registers keep their values. */
	cie->initial = (struct cfi_state){
		.cfa_register = UW_MAX_REGS,
		.ra = cfi_formula(cie->arch, UW_OP_VALUE, cie->ra_column, 0),
		.fp = entry.fp,
		.sp = entry.sp,
		.saved = entry.saved,
	};

	cfi_start(&run, cie, program, 0, 0);
	while (reader_left(&run.program)) {
		if (execute(&run))
			return false;
	}
	cie->initial = run.state;
	return !run.program.failed;
}
