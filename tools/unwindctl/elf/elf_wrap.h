/* SPDX-License-Identifier: GPL-2.0 */
/* Wraps a table in a small ELF file, for tools that read nothing else. */
#ifndef _UNWINDCTL_ELF_WRAP_H
#define _UNWINDCTL_ELF_WRAP_H

#include "elf_file.h"

bool elf_wrap(const struct elf_file *model, struct buffer *section, struct error *error);

#endif /* _UNWINDCTL_ELF_WRAP_H */
