/* SPDX-License-Identifier: GPL-2.0 */
/* Recognises the runtimes that the module can walk, and holds all knowledge of their versions. */
#ifndef _UNWINDCTL_RUNTIMES_H
#define _UNWINDCTL_RUNTIMES_H

#include <unwind_user/runtime.h>

#include "elf/elf_file.h"

/*
 * Return: whether the file is a runtime. If so, @runtime has its name and version in about, and
 * either its kind and layout, or %UW_RUNTIME_UNSUPPORTED and the reason in about as well.
 */
bool describe_runtime(const struct elf_file *file, struct uw_runtime *runtime);

/* The same for one runtime each. @runtime is zeroed. They must be quick for other files. */
bool describe_hotspot(const struct elf_file *file, struct uw_runtime *runtime);
bool describe_cpython(const struct elf_file *file, struct uw_runtime *runtime);

#endif /* _UNWINDCTL_RUNTIMES_H */
