/* SPDX-License-Identifier: GPL-2.0 */
/* What the files that describe CPython share. */
#ifndef _UNWINDCTL_RUNTIMES_CPYTHON_H
#define _UNWINDCTL_RUNTIMES_CPYTHON_H

#include "runtimes.h"

/* As PY_VERSION_HEX. Files from before 3.11 tell no more than the minor version. */
#define CPYTHON_VERSION(minor)	(3U << 24 | (minor) << 16 | CPYTHON_FINAL)
#define CPYTHON_MINOR(version)	((version) >> 16 & 0xff)
#define CPYTHON_FINAL		0xf0

/* cpython_layout.c. Return: %NULL, or why the build is not supported. */
const char *cpython_find_layout(const struct elf_file *file, u32 version, u64 runtime_state,
				struct uw_cpython *py);

/* cpython_evaluator.c */
bool cpython_find_evaluators(const struct elf_file *file, const GElf_Sym *function,
			     struct uw_cpython *py);

#endif /* _UNWINDCTL_RUNTIMES_CPYTHON_H */
