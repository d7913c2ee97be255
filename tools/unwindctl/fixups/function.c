// SPDX-License-Identifier: GPL-2.0
/* Chooses the fix-ups that each row of a function gets. */
#include "fixups.h"

/* A prologue has one row before the registers are saved, and one before SP is moved. */
#define PROLOGUE_ROWS	2

static bool is_based_on_argument(const struct arch *arch, const struct uw_rule *rule)
{
	return rule->cfa.op == UW_OP_VALUE && rule->cfa.base < UW_MAX_REGS &&
	       arch->arguments & BIT_ULL(rule->cfa.base);
}

static bool fix_with_link_register(struct function_fixups *function, bool is_first,
				   struct cfi_row *row, struct cfi_row *next, struct cfi_row *rest)
{
	const struct elf_file *file = function->file;
	bool split;

	if (is_first && is_set_context(file, row, next))
		function->clobbered = (struct clobbered){
			{ { row->start, function->fde->start + function->fde->size } }, 1, true
		};
	fix_lazy_binding(file->arch, row, next);
	if (next) {
		fix_entry_point(file, row, next);
		fix_early_release(file->arch, row, next);
		fix_copied_link(file->arch, row, next);
	}
	find_clobbered(file, function->fde, &row->rule, &function->clobbered);

	/* Few functions keep their return address in a scratch register. */
	split = !next && (function->had_copied_link ? fix_clone(file, row, rest) :
						      fix_wrapped_main(file, row, rest));
	function->had_copied_link = row->rule.ra.op == UW_OP_VALUE &&
				    row->rule.ra.base != file->arch->ra;
	if (is_based_on_argument(file->arch, &row->rule)) {
		function->borrows_frame = true;
		if (next)
			fix_late_borrowing(file, row, next);
	}
	return split || (!next && function->borrows_frame && fix_borrowed_frame(file, row, rest));
}

/*
 * Takes a function's rows in order. @next is NULL after the last, and may be changed too.
 * Return: whether @row was split; @rest is then its second part.
 */
bool fix_row(struct function_fixups *function, struct cfi_row *row, struct cfi_row *next,
	     struct cfi_row *rest)
{
	const struct elf_file *file = function->file;
	unsigned int index = function->nr_rows++;
	bool split;

	fix_doubtful_root(file, function->fde, row);
	split = arch_has_link_register(file->arch) &&
		fix_with_link_register(function, !index, row, next, rest);

	if (function->handler_jump.end) {
		fix_handler_jump(file->arch, &function->handler_jump, row);
	} else if (next && !split && fix_unwinder(file, row, next, rest)) {
		function->handler_jump = (struct range){ next->start, next->end };
		return true;
	}
	return split || fix_realigned_epilogue(file, row, rest) ||
	       (!next && index <= PROLOGUE_ROWS && fix_longjmp(file, row, rest));
}
