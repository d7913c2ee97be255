/* SPDX-License-Identifier: GPL-2.0 */
/* Rules for code that has no CFI, from its instructions. */
#ifndef _UNWINDCTL_INFER_H
#define _UNWINDCTL_INFER_H

#include "gaps.h"
#include "sframe/writer.h"

void infer(struct gaps *gaps);

/* roots.c */
void mark_roots(struct gaps *gaps);

/* gap_output.c */
struct gap_output {
	const struct gaps *gaps;
	struct sframe_writer *writer;
	struct buffer *uncovered;	/* or NULL */
	size_t next;			/* starts at 0 */
};

void gap_output_until(struct gap_output *output, u64 address);

#endif /* _UNWINDCTL_INFER_H */
