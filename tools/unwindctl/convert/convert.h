/* SPDX-License-Identifier: GPL-2.0 */
/* A file's .eh_frame to SFrame. */
#ifndef _UNWINDCTL_CONVERT_H
#define _UNWINDCTL_CONVERT_H

#include "elf/elf_file.h"
#include "infer/uncovered.h"
#include "sframe/writer.h"

struct conversion {
	struct buffer section;
	struct sframe_counts counts;
	size_t nr_malformed;	/* CIEs and FDEs */
	bool has_eh_frame;	/* without one, a standard table has no functions */
	struct buffer *uncovered;	/* if the caller sets it, gets each struct uncovered */
};

bool convert(const struct elf_file *file, bool extended, struct conversion *result,
	     struct error *error);

#endif /* _UNWINDCTL_CONVERT_H */
