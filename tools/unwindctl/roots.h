/* SPDX-License-Identifier: GPL-2.0 */
/* The outermost frames that have no CFI to say so. */
#ifndef _UNWINDCTL_ROOTS_H
#define _UNWINDCTL_ROOTS_H

#include "cfi.h"
#include "elf_file.h"

bool root_at_entry(const struct elf_file *file, u64 gap_start, u64 gap_end, struct cfi_row *row);
bool root_in_clone(const struct elf_file *file, u64 gap_start, u64 gap_end, struct cfi_row *row);

#endif /* _UNWINDCTL_ROOTS_H */
