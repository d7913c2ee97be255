/* SPDX-License-Identifier: GPL-2.0 */
/* The layout of a copy of a stack, for copy.c, which makes one, and copy_read.c. */
#ifndef _UNWIND_USER_CHUNK_H
#define _UNWIND_USER_CHUNK_H

#include "copy.h"
#include "regions.h"

#define CHUNK_SIZE	SZ_1K
#define CHUNK_WORDS	(CHUNK_SIZE / sizeof(long))

/**
 * struct chunk - some words, and the sites that they point to; immutable once a copy has it
 * @refs: one for each copy
 * @nr_sites: the number of @sites
 * @address: where the words were
 * @bytes: what it counts as
 * @data: the words, or %NULL if all are zero
 * @shareable: the same words would give the same sites and leads again
 * @has_call: one of the sites follows a call
 * @leads: the words that lead to other stacks
 * @sites: the sites
 */
struct chunk {
	refcount_t refs;
	unsigned int nr_sites;
	unsigned long address;
	size_t bytes;
	void *data;
	bool shareable;
	bool has_call;
	DECLARE_BITMAP(leads, CHUNK_WORDS);
	struct uw_site sites[];
};

/**
 * struct uw_copy - immutable
 * @refs: its owner's, and one while the task's next copy is made
 * @share: the bytes of its user's copies, or %NULL for root
 * @bytes: what it counts as, without its chunks
 * @salt: that of the address space, which would change with a site
 * @complete: each word that points to code has its site
 * @nr_frames: how many frames @head begins with
 * @head: the frames so far and the registers
 * @stack: the one that the walk was paused on; only its absent pages have no chunks
 * @nr_chunks: the number of @chunks
 * @chunks: in the order of their addresses
 */
struct uw_copy {
	refcount_t refs;
	atomic_long_t *share;
	size_t bytes;
	u64 salt;
	bool complete;
	unsigned int nr_frames;
	struct chunk *head;
	struct uw_region stack;
	unsigned int nr_chunks;
	struct chunk *chunks[];
};

static inline unsigned long code_start(const struct uw_site *site)
{
	return round_down(site->address + 1, sizeof(long)) - sizeof(site->code) / 2;
}

static inline bool read_code(const struct uw_site *site, unsigned long address,
			     unsigned long *value)
{
	unsigned long offset = address - code_start(site);

	if (offset > sizeof(site->code) - sizeof(*value) ||
	    !(site->readable & BIT(offset / sizeof(long))) ||
	    !(site->readable & BIT(DIV_ROUND_UP(offset, sizeof(long)))))
		return false;

	memcpy(value, (const void *)site->code + offset, sizeof(*value));
	return true;
}

/* Return: the index of the first chunk that ends above @address. */
static inline unsigned int index_above(const struct uw_copy *copy, unsigned long address)
{
	unsigned int low = 0, high = copy->nr_chunks;

	while (low < high) {
		unsigned int middle = (low + high) / 2;

		if (copy->chunks[middle]->address + CHUNK_SIZE <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static inline struct chunk *chunk_at(const struct uw_copy *copy, unsigned long address)
{
	unsigned int index = index_above(copy, address);

	return index < copy->nr_chunks && copy->chunks[index]->address <= address ?
	       copy->chunks[index] : NULL;
}

#endif /* _UNWIND_USER_CHUNK_H */
