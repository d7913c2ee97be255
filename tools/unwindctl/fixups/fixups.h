/* SPDX-License-Identifier: GPL-2.0 */
/* Rows that particular toolchains are known to get wrong. */
#ifndef _UNWINDCTL_MEND_H
#define _UNWINDCTL_MEND_H

#include "gaps.h"

void mend_context_switch(const struct arch *arch, struct cfi_row *row);
void mend_lazy_binding(const struct arch *arch, struct cfi_row *row, const struct cfi_row *next);
void mend_early_release(const struct arch *arch, const struct cfi_row *row, struct cfi_row *next);
void mend_entry_point(const struct elf_file *file, struct cfi_row *row, const struct cfi_row *next);
bool mend_longjmp(const struct elf_file *file, struct cfi_row *row, struct cfi_row *rest);
bool mend_realigned_epilogue(const struct elf_file *file, struct cfi_row *row,
			     struct cfi_row *rest);
bool mend_unwinder(const struct elf_file *file, struct cfi_row *row, const struct cfi_row *next,
		   struct cfi_row *rest);

#endif /* _UNWINDCTL_MEND_H */
