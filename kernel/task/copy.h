/* SPDX-License-Identifier: GPL-2.0 */
/* Copies of user stacks. copy.c makes them, and copy_read.c reads them. */
#ifndef _UNWIND_USER_COPY_H
#define _UNWIND_USER_COPY_H

#include "mm/space.h"

/* A walk that gets further than this before it lacks a table is left cut. */
#define UW_COPY_MAX_FRAMES	200
#define UW_SITE_WORDS		4

/**
 * struct uw_site - a word of a copy that may be a return address, and what was mapped there
 * @address: the last byte of the call, or the word itself if there is no code before it
 * @mapping: a reference, or %NULL for anonymous memory
 * @registration: a reference, or %NULL if no section is registered there
 * @snapshot: a reference, or %NULL unless it is generated code that the converter gets to see
 * @code: the code around @address
 * @readable: a bit for each word of @code that could be read
 */
struct uw_site {
	unsigned long address;
	struct uw_mapping *mapping;
	struct uw_registration *registration;
	struct uw_mapping *snapshot;
	unsigned long code[UW_SITE_WORDS];
	unsigned long readable;
};

struct uw_copy;

/**
 * struct uw_copy_reader - one walk's view of a copy
 * @copy: the copy
 * @site: the last that was found
 * @absent: the last read that failed was of a page of the stack that was not present
 * @budget: how many more sites may be compared; the task has chosen the stack's content
 */
struct uw_copy_reader {
	const struct uw_copy *copy;
	const struct uw_site *site;
	bool absent;
	long budget;
};

#define UW_COPY_READER(of)	((struct uw_copy_reader){ .copy = (of), .budget = SZ_1M })

struct uw_copy *uw_copy_stack(const struct uw_walk *walk, struct task_struct *task,
			      const struct uw_copy *previous, size_t extra_bytes);
struct uw_copy *uw_copy_get(struct uw_copy *copy);
void uw_copy_put(struct uw_copy *copy);
size_t uw_copies_bytes(void);

const struct uw_site *uw_copy_find(struct uw_copy_reader *reader, unsigned long address,
				   unsigned long sp);
const struct uw_site *uw_copy_find_at(struct uw_copy_reader *reader, unsigned long slot,
				      unsigned long word);
struct uw_file *uw_site_file(const struct uw_site *site);
bool uw_copy_read(struct uw_copy_reader *reader, const struct uw_frame *frame,
		  unsigned long address, unsigned long *value);
void uw_copy_resume(const struct uw_copy *copy, u64 *frames, const struct uw_mapping **mappings);
bool uw_copy_is_complete(const struct uw_copy *copy);

#endif /* _UNWIND_USER_COPY_H */
