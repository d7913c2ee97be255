/* SPDX-License-Identifier: GPL-2.0 */
/* The first straight run of a function's instructions. */
#ifndef _UNWINDCTL_INFER_ENTRIES_H
#define _UNWINDCTL_INFER_ENTRIES_H

#include "gaps.h"

/* Enough bytes for code_begins_with_record() */
#define RECORD_PROLOGUE_SIZE	32

bool code_begins_with_record(const struct arch *arch, const u8 *code, size_t size);
bool begins_with_record(struct gaps *gaps, u64 address);
void mark_beginning(struct gaps *gaps, u64 address);

#endif /* _UNWINDCTL_INFER_ENTRIES_H */
