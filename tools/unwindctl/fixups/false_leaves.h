/* SPDX-License-Identifier: GPL-2.0 */
/* Functions whose CFI states no frame, though their code has one. */
#ifndef _UNWINDCTL_FALSE_LEAVES_H
#define _UNWINDCTL_FALSE_LEAVES_H

#include "infer/gaps.h"

void remove_false_leaves(const struct elf_file *file, struct eh_frame *eh_frame,
			 struct buffer *removed);
void mark_false_leaves(struct gaps *gaps, const struct buffer *removed);

#endif /* _UNWINDCTL_FALSE_LEAVES_H */
