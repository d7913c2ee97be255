/* SPDX-License-Identifier: GPL-2.0 */
/* Lists the functions of an .eh_frame that is in memory. It knows nothing of files. */
#ifndef _UNWINDCTL_CFI_EH_FRAME_H
#define _UNWINDCTL_CFI_EH_FRAME_H

#include "cfi.h"
#include "elf/code_map.h"
#include "util/buffer.h"

/* libdw may read this far past the end of a malformed CIE. */
#define EH_FRAME_SLACK	128

struct eh_frame_fde {
	u64 start;
	u32 size;
	u32 cie;		/* index */
	u32 program;		/* offset in the section */
	u32 program_size;
};

/**
 * struct eh_frame - an indexed section
 * @arch: set by the caller
 * @section: set by the caller; under 4 GiB, with %EH_FRAME_SLACK readable bytes after it
 * @fdes: ascending, disjoint, not empty, and within the code
 * @nr_fdes: their number
 * @nr_malformed: entries that were skipped because they could not be read
 * @cies: private
 */
struct eh_frame {
	const struct arch *arch;
	struct reader section;
	struct eh_frame_fde *fdes;
	size_t nr_fdes;
	size_t nr_malformed;
	struct buffer cies;
};

bool eh_frame_index(struct eh_frame *eh_frame, const struct code_map *code, struct error *error);
const struct eh_frame_fde *eh_frame_find(const struct eh_frame *eh_frame, u64 address);
void eh_frame_start(const struct eh_frame *eh_frame, const struct eh_frame_fde *fde,
		    struct cfi_run *run);
void eh_frame_free(struct eh_frame *eh_frame);

#endif /* _UNWINDCTL_CFI_EH_FRAME_H */
