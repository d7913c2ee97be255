/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the table by which Go's runtime walks its own stacks. */
#ifndef _UNWINDCTL_GO_PCLNTAB_H
#define _UNWINDCTL_GO_PCLNTAB_H

#include "elf/elf_file.h"

struct go_function {
	u64 start;
	u32 size;		/* up to the next function */
	u32 depths;		/* offset in the table of its depths of SP */
	const char *name;
	bool writes_sp;		/* in a way that the depths do not tell */
};

/* All is empty for a file that has no such table, or one of Go 1.17 or earlier. */
struct pclntab {
	struct buffer bytes;
	struct go_function *functions;	/* ascending, disjoint, and within the code */
	size_t nr_functions;
	u8 instruction_unit;
};

/* A stretch of a function in which SP is @depth below what it was at the entry. */
struct go_row {
	u64 start;
	u64 end;
	s32 depth;
	/* private: */
	struct reader rest;
};

bool pclntab_load(struct pclntab *table, const struct elf_file *file, struct error *error);
void pclntab_free(struct pclntab *table);
struct go_row pclntab_before_rows(const struct pclntab *table, const struct go_function *function);
bool pclntab_next_row(const struct pclntab *table, const struct go_function *function,
		      struct go_row *row);

#endif /* _UNWINDCTL_GO_PCLNTAB_H */
