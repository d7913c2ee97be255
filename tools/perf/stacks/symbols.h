/* SPDX-License-Identifier: GPL-2.0 */
/* A file's functions by address, in a form that needs the file no longer. */
#ifndef __PERF_STACKS_SYMBOLS_H
#define __PERF_STACKS_SYMBOLS_H

#include <elfutils/libdwfl.h>
#include <linux/types.h>

struct symbols;

struct symbols *symbols__read(Dwfl_Module *module);
/* Return: the module's address for an offset in the file, or 0. */
u64 symbols__address(const struct symbols *symbols, u64 offset);
/* Return: the mangled name, or %NULL. */
const char *symbols__name(const struct symbols *symbols, u64 address);

#endif /* __PERF_STACKS_SYMBOLS_H */
