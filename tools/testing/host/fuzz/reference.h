/* SPDX-License-Identifier: GPL-2.0 */
/* Checks a table against a linear search of the sections that it was built from. */
#ifndef _FUZZ_REFERENCE_H
#define _FUZZ_REFERENCE_H

#include "tables.h"

/* @table was built from @sections. */
void compare_with_sections(const struct uw_table *table, struct uw_section *sections,
			   unsigned int nr);

#endif /* _FUZZ_REFERENCE_H */
