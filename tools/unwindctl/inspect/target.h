/* SPDX-License-Identifier: GPL-2.0 */
/* A file, with the table that the module would make of it. */
#ifndef _UNWINDCTL_INSPECT_TARGET_H
#define _UNWINDCTL_INSPECT_TARGET_H

#include <unwind_user/elf.h>
#include <unwind_user/table.h>

#include "cfi/eh_frame.h"
#include "convert/convert.h"
#include "machine.h"
#include "symbols.h"

enum { SECTION_CONVERTED, SECTION_OWN, NR_TARGET_SECTIONS };

/* A program, a library, or a table that "convert" saved. */
struct target {
	int fd;					/* its descriptor */
	/* it is not a saved table, so @file, @symbols and @eh_frame count */
	bool is_program;
	struct elf_file file;			/* its headers and code */
	const struct machine *machine;		/* its architecture */
	struct symbols symbols;			/* its names */
	struct conversion conversion;		/* the converted or the saved section */
	struct error converter_error;		/* why nothing was converted, or empty */
	struct buffer own;			/* the bytes of its own section */
	enum uw_fault own_fault;		/* why they were refused */
	struct uw_section sections[NR_TARGET_SECTIONS];	/* what @table is made of */
	struct uw_table *table;			/* the table */
	/* the rows of @table that have a rule, each with it */
	struct spans rows;
	/* the functions of @table, each with one of @sections */
	struct spans functions;
	struct buffer eh_frame_bytes;		/* the memory of @eh_frame */
	struct eh_frame eh_frame;		/* its CFI */
	/* the code that has CFI, each with its &struct eh_frame_fde */
	struct spans fdes;
	struct spans go;			/* the code that Go's pclntab describes */
	struct spans malformed;			/* the code whose CFA program has failed */
	/* entries of @eh_frame that cannot be read or run */
	size_t nr_malformed;
};

bool target_open(struct target *target, const char *path, struct error *error);
void target_close(struct target *target);
void target_print_faults(const struct target *target, FILE *stream, const char *prefix);

/* source.c */
struct uw_source {
	const struct elf_file *file;
};

enum uw_fault source_read_layout(const struct uw_source *source, struct uw_elf *layout);

#endif /* _UNWINDCTL_INSPECT_TARGET_H */
