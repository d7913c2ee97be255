/* SPDX-License-Identifier: GPL-2.0 */
/* Fix-ups for the CFI that particular toolchains are known to get wrong. */
#ifndef _UNWINDCTL_FIXUPS_H
#define _UNWINDCTL_FIXUPS_H

#include "cfi/code_ranges.h"
#include "infer/gaps.h"

/* A file with no more FDEs than this is worth the checks that read much of its code. */
#define SMALL_FILE_FDES	512

void fix_context_switch(const struct arch *arch, struct cfi_row *row);
void fix_lazy_binding(const struct arch *arch, struct cfi_row *row, const struct cfi_row *next);
bool fix_borrowed_frame(const struct elf_file *file, struct cfi_row *row, struct cfi_row *rest);
bool fix_clone(const struct elf_file *file, struct cfi_row *row, struct cfi_row *rest);
void fix_copied_link(const struct arch *arch, const struct cfi_row *row, struct cfi_row *next);
void fix_early_release(const struct arch *arch, const struct cfi_row *row, struct cfi_row *next);
void fix_entry_point(const struct elf_file *file, struct cfi_row *row, const struct cfi_row *next);
void fix_late_borrowing(const struct elf_file *file, struct cfi_row *row, struct cfi_row *next);
bool fix_longjmp(const struct elf_file *file, struct cfi_row *row, struct cfi_row *rest);
bool fix_realigned_epilogue(const struct elf_file *file, struct cfi_row *row,
			    struct cfi_row *rest);
bool fix_wrapped_main(const struct elf_file *file, struct cfi_row *row, struct cfi_row *rest);
bool is_set_context(const struct elf_file *file, const struct cfi_row *row,
		    const struct cfi_row *next);

/* unwinder_x86.c */
void fix_handler_jump(const struct arch *arch, const struct range *jump, struct cfi_row *row);
bool fix_unwinder(const struct elf_file *file, struct cfi_row *row, const struct cfi_row *next,
		  struct cfi_row *rest);

/* records.c */
bool is_worth_checking_records(const struct elf_file *file, const struct eh_frame *eh_frame);
bool agrees_with_record(const struct eh_frame *eh_frame, const struct eh_frame_fde *fde);
void fix_doubtful_root(const struct elf_file *file, const struct eh_frame_fde *fde,
		       struct cfi_row *row);
bool makes_record(const struct elf_file *file, const struct eh_frame_fde *fde);

/* false_leaves.c */
void remove_false_leaves(const struct elf_file *file, struct eh_frame *eh_frame,
			 struct buffer *removed);
void mark_false_leaves(struct gaps *gaps, const struct buffer *removed);

/* unwinder.c */
#define MAX_CLOBBERED	4

/* Where one function has clobbered its own frame. The ranges are ascending and disjoint. */
struct clobbered {
	struct range ranges[MAX_CLOBBERED];
	unsigned int nr;
	bool examined;
};

void find_clobbered(const struct elf_file *file, const struct eh_frame_fde *fde,
		    const struct uw_rule *rule, struct clobbered *clobbered);

/* function.c */

/* What the earlier rows of a function have shown. The caller sets the first two fields. */
struct function_fixups {
	const struct elf_file *file;
	const struct eh_frame_fde *fde;
	unsigned int nr_rows;
	struct clobbered clobbered;
	struct range handler_jump;
	bool had_copied_link;
	bool borrows_frame;
};

bool fix_row(struct function_fixups *function, struct cfi_row *row, struct cfi_row *next,
	     struct cfi_row *rest);

/* traces.c */
void mark_traces(struct gaps *gaps);

#endif /* _UNWINDCTL_FIXUPS_H */
