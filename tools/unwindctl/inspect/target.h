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

/**
 * struct target - a program, a library, or a table that "convert" saved
 * @fd: its descriptor
 * @is_program: it is not a saved table, so @file, @symbols and @eh_frame count
 * @file: its headers and code
 * @machine: its architecture
 * @symbols: its names
 * @conversion: the converted or the saved section
 * @converter_error: why nothing was converted, or empty
 * @own: the bytes of its own section
 * @own_fault: why they were refused
 * @sections: what @table is made of
 * @table: the table
 * @rows: the rows of @table that have a rule, each with it
 * @functions: the functions of @table, each with one of @sections
 * @eh_frame_bytes: the memory of @eh_frame
 * @eh_frame: its CFI
 * @fdes: the code that has CFI, each with its &struct eh_frame_fde
 * @malformed: the code whose CFA program has failed
 * @nr_malformed: entries of @eh_frame that cannot be read or run
 */
struct target {
	int fd;
	bool is_program;
	struct elf_file file;
	const struct machine *machine;
	struct symbols symbols;
	struct conversion conversion;
	struct error converter_error;
	struct buffer own;
	enum uw_fault own_fault;
	struct uw_section sections[NR_TARGET_SECTIONS];
	struct uw_table *table;
	struct spans rows;
	struct spans functions;
	struct buffer eh_frame_bytes;
	struct eh_frame eh_frame;
	struct spans fdes;
	struct spans malformed;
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
