// SPDX-License-Identifier: GPL-2.0
/*
 * GNU ld writes the SFrame of x86-64 PLTs itself, and gets some of it wrong.
 * The faults are recognised by rows that no correct PLT has:
 *
 * - ld 2.44 to 2.46 give .plt.got the single row SP+16. Its stubs push nothing.
 * - With indirect branch tracking, ld 2.40 gives the first stub of .plt.sec the
 *   rows of PLT0, and has the push in .plt end at byte 11 instead of 9.
 */
#include "table_build.h"

#define STUB_SIZE		16
#define STUB_CFA		8	/* only the return address is on the stack */
#define PUSHED_CFA		16	/* the stub has pushed its index */
#define PUSH_END		11
#define PUSH_END_WITH_IBT	9

/* ld sorts the descriptors, so the first stub of .plt.sec follows the entries of .plt. */
static bool is_first_of_plt_sec(const struct uw_sframe *sframe, u32 index)
{
	struct uw_sframe_function stub, before;
	struct uw_sframe_row row;

	if (!index || uw_sframe_function(sframe, index, &stub) ||
	    stub.size != STUB_SIZE || stub.repeat || stub.nr_rows != 2 ||
	    uw_sframe_function(sframe, index - 1, &before) || !before.repeat)
		return false;

	return !uw_sframe_next_row(sframe, &stub, &row) && row.rule.cfa.offset == PUSHED_CFA;
}

void uw_detect_plt_faults(struct uw_part *part)
{
	const struct uw_sframe *sframe = &part->sframe;
	u32 i;

	if (sframe->abi->id != SFRAME_ABI_X86_64 || sframe->version != 1)
		return;

	for (i = 0; i < sframe->nr_functions && !part->ibt_plt; i++) {
		part->ibt_plt = is_first_of_plt_sec(sframe, i);
		cond_resched();
	}
}

void uw_mend_plt_row(const struct uw_part *part, u32 index,
		     const struct uw_sframe_function *function, struct uw_sframe_row *row)
{
	if (!part->section->from_linker || part->sframe.abi->id != SFRAME_ABI_X86_64 ||
	    row->rule.kind != UW_RULE_STEP)
		return;

	if (function->repeat && function->nr_rows == 1 && row->rule.cfa.offset == PUSHED_CFA)
		row->rule.cfa.offset = STUB_CFA;
	else if (part->ibt_plt && function->repeat && row->start == PUSH_END)
		row->start = PUSH_END_WITH_IBT;
	else if (part->ibt_plt && is_first_of_plt_sec(&part->sframe, index))
		row->rule.cfa.offset = STUB_CFA;
}
