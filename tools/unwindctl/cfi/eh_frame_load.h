/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a file's .eh_frame and reads it into memory. */
#ifndef _UNWINDCTL_CFI_EH_FRAME_LOAD_H
#define _UNWINDCTL_CFI_EH_FRAME_LOAD_H

#include "eh_frame.h"
#include "elf/elf_file.h"

bool eh_frame_load(const struct elf_file *file, struct buffer *bytes, struct reader *section,
		   struct error *error);

#endif /* _UNWINDCTL_CFI_EH_FRAME_LOAD_H */
