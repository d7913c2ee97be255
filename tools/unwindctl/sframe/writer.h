/* SPDX-License-Identifier: GPL-2.0 */
/* The encoder: rules in ascending order of address in, SFrame version 3 out. */
#ifndef _UNWINDCTL_SFRAME_WRITER_H
#define _UNWINDCTL_SFRAME_WRITER_H

#include "arch/arch.h"
#include "util/buffer.h"

struct sframe_writer;

struct sframe_counts {
	size_t functions;
	size_t rows;
	size_t unexpressed;	/* ranges that became a gap, or %UW_RULE_STOP if extended */
};

struct sframe_writer *sframe_writer_new(const struct arch *arch, bool extended);
void sframe_writer_free(struct sframe_writer *writer);
void sframe_add_range(struct sframe_writer *writer, u64 start, u64 end, const struct uw_rule *rule);
void sframe_add_stubs(struct sframe_writer *writer, u64 start, u64 end,
		      const struct uw_rule *rules, u8 stub_size);
void sframe_choose_key(struct sframe_writer *writer, bool key_b);
void sframe_end_function(struct sframe_writer *writer);
bool sframe_finish(struct sframe_writer *writer, struct buffer *section,
		   struct sframe_counts *counts, struct error *error);

#endif /* _UNWINDCTL_SFRAME_WRITER_H */
