/* SPDX-License-Identifier: GPL-2.0 */
/* Where libgcc's unwinder has overwritten its own frame, if there is a link register. */
#ifndef _UNWINDCTL_UNWINDER_H
#define _UNWINDCTL_UNWINDER_H

#include "cfi/code_ranges.h"

#define MAX_SPOILED	4

/* Of one function. The ranges are ascending and disjoint. */
struct spoiled {
	struct range ranges[MAX_SPOILED];
	unsigned int nr;
	bool examined;
};

void find_spoiled(const struct elf_file *file, const struct eh_frame_fde *fde,
		  const struct uw_rule *rule, struct spoiled *spoiled);

#endif /* _UNWINDCTL_UNWINDER_H */
