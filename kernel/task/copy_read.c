// SPDX-License-Identifier: GPL-2.0
/* Answers a resumed walk from a copy of its stack. A copy is immutable, so this takes no lock. */
#include <linux/cleanup.h>

#include "chunk.h"

/* A site also answers for the word itself, unless that is on the next page. */
static bool covers(const struct uw_site *site, unsigned long address)
{
	return address == site->address ||
	       (address == site->address + 1 && offset_in_page(address));
}

static const struct uw_site *find_in(struct uw_copy_reader *reader, const struct chunk *chunk,
				     unsigned long address)
{
	unsigned int i;

	for (i = 0; chunk && i < chunk->nr_sites && reader->budget-- > 0; i++) {
		if (covers(&chunk->sites[i], address))
			return &chunk->sites[i];
	}
	return NULL;
}

/**
 * uw_copy_find() - what was mapped at an address
 * @reader: the walk's view of the copy
 * @address: the current frame's IP, or the byte before it
 * @sp: that frame's stack pointer, below which the IP was most likely read
 *
 * Return: the site, or %NULL if there was no code.
 */
const struct uw_site *uw_copy_find(struct uw_copy_reader *reader, unsigned long address,
				   unsigned long sp)
{
	const struct uw_copy *copy = reader->copy;
	unsigned int i, nr = copy->nr_chunks, index = index_above(copy, sp + UW_AROUND_SP);
	const struct uw_site *site = NULL;

	if (reader->site && covers(reader->site, address))
		return reader->site;

	/* Downwards, and then round to the other stacks. */
	for (i = 0; i < nr && !site; i++)
		site = find_in(reader, copy->chunks[(index + nr - i) % nr], address);
	site = site ?: find_in(reader, copy->head, address);
	if (site)
		reader->site = site;
	return site;
}

/* As uw_copy_find(), for the @word that was read from @slot; that is 0 for a register. */
const struct uw_site *uw_copy_find_at(struct uw_copy_reader *reader, unsigned long slot,
				      unsigned long word)
{
	const struct chunk *chunk = slot ? chunk_at(reader->copy, slot) : reader->copy->head;
	const struct uw_site *site = find_in(reader, chunk, word - 1);

	if (site)
		reader->site = site;
	return site;
}

/* Return: the file or the snapshot whose table has the rule for @site, or %NULL. */
struct uw_file *uw_site_file(const struct uw_site *site)
{
	const struct uw_rule *rule = NULL;

	guard(rcu)();
	if (uw_mapping_rule(site->mapping, site->address, false, &rule) != UW_CODE_GENERATED)
		return site->mapping->file;
	return site->snapshot ? site->snapshot->file : NULL;
}

static bool read_stack(const struct uw_copy *copy, unsigned long address, void *to, size_t size)
{
	while (size) {
		const struct chunk *chunk = chunk_at(copy, address);
		size_t offset = address % CHUNK_SIZE, part = min(size, CHUNK_SIZE - offset);

		if (!chunk)
			return false;
		if (chunk->data)
			memcpy(to, chunk->data + offset, part);
		else
			memset(to, 0, part);
		to += part;
		address += part;
		size -= part;
	}
	return true;
}

/* As uw_read_memory(), for the stacks, and for the code around the last site or @frame's IP. */
bool uw_copy_read(struct uw_copy_reader *reader, const struct uw_frame *frame,
		  unsigned long address, unsigned long *value)
{
	const struct uw_region *stack = &reader->copy->stack;
	const struct uw_site *site;

	if (read_stack(reader->copy, address, value, sizeof(*value)) ||
	    (reader->site && read_code(reader->site, address, value)))
		return true;

	reader->absent = address >= stack->start && address < stack->end;
	site = uw_copy_find(reader, frame->ip - !frame->exact, frame->sp) ?:
	       uw_copy_find(reader, frame->ip, frame->sp);
	return site && read_code(site, address, value);
}

/* Gives the frames that the walk had when it was paused, and their mappings. */
void uw_copy_resume(const struct uw_copy *copy, u64 *frames, const struct uw_mapping **mappings)
{
	struct uw_copy_reader reader = UW_COPY_READER(copy);
	unsigned int i;

	for (i = 0; i < copy->nr_frames; i++) {
		const struct uw_site *site;

		frames[i] = copy->head->data ? ((u64 *)copy->head->data)[i] : 0;
		site = find_in(&reader, copy->head, frames[i] - 1) ?:
		       find_in(&reader, copy->head, frames[i]);
		mappings[i] = site ? site->mapping : NULL;
	}
}

/* Whether a word without a site surely pointed to no code. */
bool uw_copy_is_complete(const struct uw_copy *copy)
{
	return copy->complete;
}
