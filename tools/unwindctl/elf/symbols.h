/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWINDCTL_SYMBOLS_H
#define _UNWINDCTL_SYMBOLS_H

#include "elf_file.h"

typedef void (*symbol_visitor_t)(GElf_Sym const *symbol, void *context);

void visit_symbols(const struct elf_file *file, symbol_visitor_t visit, void *context);

#endif /* _UNWINDCTL_SYMBOLS_H */
