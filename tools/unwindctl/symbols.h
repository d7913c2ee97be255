/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWINDCTL_SYMBOLS_H
#define _UNWINDCTL_SYMBOLS_H

#include "elf_file.h"

void visit_symbols(const struct elf_file *file,
		   void (*visit)(const GElf_Sym *symbol, void *context), void *context);

#endif /* _UNWINDCTL_SYMBOLS_H */
