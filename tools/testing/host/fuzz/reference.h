/* SPDX-License-Identifier: GPL-2.0 */
/* Looks rules up in the sections themselves, the slow way, to hold a table against. */
#ifndef _FUZZ_REFERENCE_H
#define _FUZZ_REFERENCE_H

#include "tables.h"

/* @table was built from @sections. */
void compare_with_sections(const struct uw_table *table, struct uw_section *sections,
			   unsigned int nr);

#endif /* _FUZZ_REFERENCE_H */
