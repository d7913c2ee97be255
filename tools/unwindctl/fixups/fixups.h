/* SPDX-License-Identifier: GPL-2.0 */
/* Rows that particular toolchains are known to get wrong. */
#ifndef _UNWINDCTL_FIXUPS_H
#define _UNWINDCTL_FIXUPS_H

#include "infer/gaps.h"

void fix_context_switch(const struct arch *arch, struct cfi_row *row);
void fix_lazy_binding(const struct arch *arch, struct cfi_row *row, const struct cfi_row *next);
void fix_early_release(const struct arch *arch, const struct cfi_row *row, struct cfi_row *next);
void fix_entry_point(const struct elf_file *file, struct cfi_row *row, const struct cfi_row *next);
bool fix_longjmp(const struct elf_file *file, struct cfi_row *row, struct cfi_row *rest);
bool fix_realigned_epilogue(const struct elf_file *file, struct cfi_row *row,
			     struct cfi_row *rest);
bool fix_unwinder(const struct elf_file *file, struct cfi_row *row, const struct cfi_row *next,
		   struct cfi_row *rest);

#endif /* _UNWINDCTL_FIXUPS_H */
