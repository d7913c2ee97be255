/* SPDX-License-Identifier: GPL-2.0 */
/* Which addresses of a file are code, and which of them its tables describe. */
#ifndef _UNWINDCTL_CFI_CODE_RANGES_H
#define _UNWINDCTL_CFI_CODE_RANGES_H

#include "eh_frame.h"

struct range {
	u64 start;
	u64 end;
};

void list_code(const struct elf_file *file, struct buffer *ranges);
void list_own_sframe(const struct elf_file *file, const struct eh_frame *eh_frame,
		     struct buffer *ranges);
void add_fde_ranges(const struct eh_frame *eh_frame, struct buffer *ranges);

#endif /* _UNWINDCTL_CFI_CODE_RANGES_H */
