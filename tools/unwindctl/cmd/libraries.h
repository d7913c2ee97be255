/* SPDX-License-Identifier: GPL-2.0 */
/* The other files that a program or a library has mapped once it is started. */
#ifndef _UNWINDCTL_LIBRARIES_H
#define _UNWINDCTL_LIBRARIES_H

#include "elf/elf_file.h"

bool find_libraries(const struct elf_file *file, const char *path, struct buffer *paths,
		    struct error *error);

#endif /* _UNWINDCTL_LIBRARIES_H */
