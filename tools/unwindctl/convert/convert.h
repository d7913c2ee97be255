/* SPDX-License-Identifier: GPL-2.0 */
/* A file's CFI to SFrame. */
#ifndef _UNWINDCTL_CONVERT_H
#define _UNWINDCTL_CONVERT_H

#include "elf/elf_file.h"
#include "infer/uncovered.h"
#include "sframe/writer.h"

struct conversion {
	struct buffer section;
	struct sframe_counts counts;
	size_t nr_malformed;	/* CIEs and FDEs */
	bool has_source;	/* there was CFI or a pclntab to convert */
	struct buffer *uncovered;	/* if the caller sets it, gets each struct uncovered */
	struct buffer *go_ranges;	/* likewise, a struct range for each function of Go */
};

bool convert(const struct elf_file *file, bool extended, struct conversion *result,
	     struct error *error);

#endif /* _UNWINDCTL_CONVERT_H */
