// SPDX-License-Identifier: GPL-2.0
/*
 * Checks CFI against the frame records that x86 code makes. The kernel's own walk gets such a
 * function right, so wrong CFI must not make it worse. The walker notices a rule that leads
 * nowhere, but not one that happens to lead to another return address.
 */
#include "fixups.h"
#include "infer/entries.h"

#define NR_SAMPLES	64
/* What is left of an epilogue once FP is restored: a return, or a tail call. */
#define MAX_TAIL_SIZE	16

enum shape { SHAPE_EMPTY, SHAPE_PUSHED, SHAPE_RECORD, SHAPE_ODD, SHAPE_DELIBERATE };

static enum shape shape_of(const struct arch *arch, const struct uw_rule *rule)
{
	s32 record = 2 * arch->word;
	bool saves_fp = uw_formula_is(rule->fp, UW_OP_LOAD, UW_BASE_CFA) &&
			rule->fp.offset == -record;

	if (rule->kind == UW_RULE_STOP)
		return SHAPE_ODD;
	/* Such as a change of stacks, which no compiler and no slip of the pen describes. */
	if (rule->kind != UW_RULE_STEP || rule->cfa.op != UW_OP_VALUE ||
	    (rule->cfa.base != arch->sp && rule->cfa.base != arch->fp))
		return SHAPE_DELIBERATE;

	if (!uw_formula_is(rule->ra, UW_OP_LOAD, UW_BASE_CFA) || rule->ra.offset != arch->fixed_ra)
		return SHAPE_ODD;
	if (rule->cfa.base == arch->sp && rule->cfa.offset == arch->entry_cfa)
		return SHAPE_EMPTY;
	if (rule->cfa.offset != record || !saves_fp)
		return SHAPE_ODD;
	return rule->cfa.base == arch->sp ? SHAPE_PUSHED : SHAPE_RECORD;
}

/* Return: a mask of the shapes of the rows. A long one without the record, after it, is odd. */
static unsigned int shapes_of(const struct eh_frame *eh_frame, const struct eh_frame_fde *fde)
{
	unsigned int shapes = 0;
	struct cfi_run run;
	struct cfi_row row;

	eh_frame_start(eh_frame, fde, &run);
	while (cfi_next_row(&run, &row)) {
		enum shape shape = shape_of(eh_frame->arch, &row.rule);

		if (shapes & BIT(SHAPE_RECORD) &&
		    (shape == SHAPE_PUSHED ||
		     (shape == SHAPE_EMPTY && row.end - row.start > MAX_TAIL_SIZE)))
			shape = SHAPE_ODD;
		shapes |= BIT(shape);
	}
	return shapes;
}

/* Each check reads from the file, so a large one is checked only if it keeps frame pointers. */
bool is_worth_checking_records(const struct elf_file *file, const struct eh_frame *eh_frame)
{
	unsigned int nr = 0;

	if (arch_has_link_register(file->arch))
		return false;
	if (eh_frame->nr_fdes <= SMALL_FILE_FDES)
		return true;

	for (size_t i = 0; i < NR_SAMPLES; i++)
		nr += !!(shapes_of(eh_frame, &eh_frame->fdes[i * eh_frame->nr_fdes / NR_SAMPLES]) &
			 BIT(SHAPE_RECORD));
	return nr > NR_SAMPLES / 3;
}

/* Whether the FDE would be right for a function that begins with a record. */
bool agrees_with_record(const struct eh_frame *eh_frame, const struct eh_frame_fde *fde)
{
	unsigned int shapes = shapes_of(eh_frame, fde);

	return shapes & BIT(SHAPE_DELIBERATE) ||
	       (shapes & BIT(SHAPE_RECORD) && !(shapes & BIT(SHAPE_ODD)));
}

bool makes_record(const struct elf_file *file, const struct eh_frame_fde *fde)
{
	size_t size = min_t(size_t, fde->size, RECORD_PROLOGUE_SIZE);
	u8 code[RECORD_PROLOGUE_SIZE];

	return elf_file_read_code(file, fde->start, size, code) &&
	       code_begins_with_record(file->arch, code, size);
}

/* A function that makes a record may have a caller whatever its CFI says. The walker looks. */
void fix_doubtful_root(const struct elf_file *file, const struct eh_frame_fde *fde,
		       struct cfi_row *row)
{
	const struct arch *arch = file->arch;

	if (row->rule.kind != UW_RULE_ROOT || arch_has_link_register(arch) ||
	    fde->start == file->header.e_entry || !makes_record(file, fde))
		return;

	row->rule = arch_entry_rule(arch);
	row->rule.cfa = UW_VALUE(arch->fp, 2 * arch->word);
	row->rule.fp = UW_LOAD(UW_BASE_CFA, -2 * arch->word);
	row->rule.flags = UW_RULE_ROOT_IF_NULL | UW_RULE_INFERRED;
}
