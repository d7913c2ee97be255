// SPDX-License-Identifier: GPL-2.0
/* Searches what a file loads, for the tables that only section headers would name. */
#include "elf_file.h"

#define PART_SIZE	(1024 << 10)
#define ALIGNMENT	4
/* A file may repeat any pattern, or list one segment many times. */
#define MAX_MATCHES	4096
#define MAX_PASSES	2

struct search {
	const void *pattern;
	size_t size;
	match_visitor_t visit;
	void *context;
	unsigned int nr_matches;
	struct buffer part;
};

static bool search_part(const struct elf_file *file, struct search *search, u64 address)
{
	const u8 *start = search->part.data, *end = start + search->part.size, *at = start;

	for (; (at = memmem(at, end - at, search->pattern, search->size)); at++) {
		u64 found = address + (at - start);

		if (at - start >= PART_SIZE || found % ALIGNMENT)
			continue;
		if (search->nr_matches++ >= MAX_MATCHES)
			break;
		if (search->visit(file, found, search->context))
			return true;
	}
	return false;
}

static bool search_segment(const struct elf_file *file, struct search *search,
			   const GElf_Phdr *segment)
{
	struct error ignored;

	for (u64 done = 0; done < segment->p_filesz; done += PART_SIZE) {
		u64 size = min_t(u64, segment->p_filesz - done, PART_SIZE + search->size);

		search->part.size = 0;
		if (!elf_file_read(file, segment->p_offset + done, size, &search->part, &ignored))
			break;
		if (search_part(file, search, segment->p_vaddr + done))
			return true;
	}
	return false;
}

/*
 * Calls @visit with each address of @pattern that is a multiple of four, until that returns true.
 * The last segments come first, since data follows code. Return: whether it did.
 */
bool elf_file_search(const struct elf_file *file, const void *pattern, size_t size,
		     match_visitor_t visit, void *context)
{
	struct search search = {
		.pattern = pattern, .size = size, .visit = visit, .context = context,
	};
	u64 left = MAX_PASSES * file->size;
	bool found = false;
	GElf_Phdr segment;

	for (size_t i = file->nr_segments; i-- && !found;) {
		if (!gelf_getphdr(file->elf, i, &segment) || segment.p_type != PT_LOAD ||
		    segment.p_filesz > left)
			continue;
		left -= segment.p_filesz;
		found = search_segment(file, &search, &segment);
	}
	buffer_free(&search.part);
	return found;
}
