// SPDX-License-Identifier: GPL-2.0
/*
 * Fixes the SFrame that GNU ld writes for x86-64 PLTs, some of which is wrong.
 * The faults are recognised by rows that no correct PLT has:
 *
 * - ld 2.44 to 2.46 give .plt.got the single row SP+16. Its stubs push nothing.
 * - With indirect branch tracking, ld 2.40 gives the first stub of .plt.sec the
 *   rows of PLT0, and the others a size of 32 bytes however many they are. It
 *   also has the push in .plt end at byte 11 instead of 9.
 */
#include "table_build.h"

#define STUB_SIZE		16
#define STUB_CFA		8	/* only the return address is on the stack */
#define PUSHED_CFA		16	/* the stub has pushed its index */
#define PUSH_END		11
#define PUSH_END_WITH_IBT	9
#define PLT0_PUSH_END		6
#define PLT0_PUSHED_CFA		24

static bool next_row_is(const struct uw_sframe *sframe, struct uw_sframe_function *function,
			u32 start, s32 cfa)
{
	struct uw_sframe_row row;

	return !uw_sframe_next_row(sframe, function, &row) && row.start == start &&
	       row.rule.cfa.offset == cfa;
}

/*
 * ld sorts the descriptors, so the first stub of .plt.sec follows the entries of
 * .plt. Without a .plt.sec, a function's cold part does: hence the exact match.
 */
static bool is_first_of_plt_sec(const struct uw_sframe *sframe, u32 index)
{
	struct uw_sframe_function stub, before;

	if (!index || uw_sframe_function(sframe, index, &stub) ||
	    stub.size != STUB_SIZE || stub.repeat || stub.nr_rows != 2 ||
	    uw_sframe_function(sframe, index - 1, &before) ||
	    !before.repeat || before.size < STUB_SIZE)
		return false;

	return next_row_is(sframe, &stub, 0, PUSHED_CFA) &&
	       next_row_is(sframe, &stub, PLT0_PUSH_END, PLT0_PUSHED_CFA);
}

/*
 * Each entry of .plt has a stub in .plt.sec, except one for TLS descriptors. So
 * stop short of the next function, which may be sorted before the stubs or after.
 */
static u32 size_after_first_stub(const struct uw_sframe *sframe, u32 first)
{
	struct uw_sframe_function entries, stub, next;
	u64 start, size;
	u32 i;

	if (uw_sframe_function(sframe, first - 1, &entries) ||
	    uw_sframe_function(sframe, first, &stub))
		return 0;

	start = stub.start + STUB_SIZE;
	size = entries.size - STUB_SIZE;
	for (i = first + 1; i < min(first + 3, sframe->nr_functions); i++) {
		if (!uw_sframe_function(sframe, i, &next) && !next.repeat)
			size = min(size, next.start - start);
	}
	return size;
}

void uw_detect_plt_faults(struct uw_part *part)
{
	const struct uw_sframe *sframe = &part->sframe;
	u32 i;

	if (sframe->abi->id != SFRAME_ABI_X86_64 || sframe->version != 1)
		return;

	for (i = 0; i < sframe->nr_functions; i++) {
		if (is_first_of_plt_sec(sframe, i)) {
			part->ibt_plt = true;
			part->plt_sec_rest = size_after_first_stub(sframe, i);
			return;
		}
		cond_resched();
	}
}

void uw_fix_plt_size(const struct uw_part *part, struct uw_sframe_function *function)
{
	/* The corrected size must not make the function wrap around the address space. */
	if (part->ibt_plt && function->repeat && function->nr_rows == 1)
		function->size = min_t(u64, part->plt_sec_rest, ~function->start);
}

void uw_fix_plt_row(const struct uw_part *part, u32 index,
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
