/* SPDX-License-Identifier: GPL-2.0 */
/* Writes what is known of the gaps, in step with the FDEs between them. */
#ifndef _UNWINDCTL_GAP_OUTPUT_H
#define _UNWINDCTL_GAP_OUTPUT_H

#include "gaps.h"
#include "sframe/writer.h"

struct gap_output {
	const struct gaps *gaps;
	struct sframe_writer *writer;
	struct buffer *uncovered;	/* or NULL */
	size_t next;			/* starts at 0 */
};

void gap_output_until(struct gap_output *output, u64 address);

#endif /* _UNWINDCTL_GAP_OUTPUT_H */
