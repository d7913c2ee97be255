/* SPDX-License-Identifier: GPL-2.0 */
/* Loads a file's .eh_frame and .debug_frame, and lists their functions. */
#ifndef _UNWINDCTL_CFI_EH_FRAME_H
#define _UNWINDCTL_CFI_EH_FRAME_H

#include "cfi.h"
#include "elf/elf_file.h"

/* libdw may read this far past the end of a malformed CIE. */
#define EH_FRAME_SLACK	128

struct eh_frame_fde {
	u64 start;
	u32 size;
	u32 cie;		/* index */
	u32 program;		/* offset from the start of .eh_frame */
	u32 program_size;
};

/* An indexed section. */
struct eh_frame {
	const struct arch *arch;	/* set by the caller */
	/* set by the caller; under 4 GiB, with %EH_FRAME_SLACK readable bytes after it */
	struct reader section;
	/* the same for .debug_frame, which is empty or lies after @section in one buffer */
	struct reader debug_section;
	struct eh_frame_fde *fdes;	/* ascending, disjoint, not empty, and within the code */
	size_t nr_fdes;			/* their number */
	/* entries that were skipped because they could not be read */
	size_t nr_malformed;
	struct buffer cies;		/* private */
};

bool eh_frame_index(struct eh_frame *eh_frame, const struct code_map *code, struct error *error);
const struct eh_frame_fde *eh_frame_find(const struct eh_frame *eh_frame, u64 address);
void eh_frame_start(const struct eh_frame *eh_frame, const struct eh_frame_fde *fde,
		    struct cfi_run *run);
void eh_frame_free(struct eh_frame *eh_frame);

/* eh_frame_load.c */
bool eh_frame_load(const struct elf_file *file, struct buffer *bytes, struct eh_frame *eh_frame,
		   struct error *error);

static inline bool eh_frame_is_debug(const struct eh_frame *eh_frame,
				     const struct eh_frame_fde *fde)
{
	return fde->program > reader_left(&eh_frame->section);
}

#endif /* _UNWINDCTL_CFI_EH_FRAME_H */
