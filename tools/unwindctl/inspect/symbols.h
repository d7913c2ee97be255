/* SPDX-License-Identifier: GPL-2.0 */
/* The names of a file's code: its sections and its symbols. */
#ifndef _UNWINDCTL_INSPECT_SYMBOLS_H
#define _UNWINDCTL_INSPECT_SYMBOLS_H

#include <elfutils/libdwfl.h>

#include "elf/elf_file.h"
#include "spans.h"

struct symbol {
	const char *name;
	u64 address;
	u64 size;
	bool local;
};

/* The names of a file's code; all zero if it has none. */
struct symbols {
	Dwfl *dwfl;		/* owns the names */
	struct buffer all;	/* each &struct symbol in the code, by address */
	struct spans functions;	/* the symbol that best names each address */
	/* the executable sections with their names; if there is none, the segments */
	struct spans regions;
};

bool symbols_load(struct symbols *symbols, const struct elf_file *file, struct error *error);
void symbols_free(struct symbols *symbols);
const struct symbol *symbols_next_named(const struct symbols *symbols, const char *name,
					const struct symbol *previous);
void print_location(const struct symbols *symbols, u64 address);

#endif /* _UNWINDCTL_INSPECT_SYMBOLS_H */
