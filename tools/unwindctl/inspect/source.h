/* SPDX-License-Identifier: GPL-2.0 */
/* Lets the module's ELF reader read a file that the tool has opened. */
#ifndef _UNWINDCTL_INSPECT_SOURCE_H
#define _UNWINDCTL_INSPECT_SOURCE_H

#include <unwind_user/elf.h>

#include "elf/elf_file.h"

struct uw_source {
	const struct elf_file *file;
};

enum uw_fault source_read_layout(const struct uw_source *source, struct uw_elf *layout);

#endif /* _UNWINDCTL_INSPECT_SOURCE_H */
