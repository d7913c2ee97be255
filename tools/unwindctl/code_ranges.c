// SPDX-License-Identifier: GPL-2.0
#include <unwind_user/table.h>

#include "code_ranges.h"

#ifndef PT_GNU_SFRAME
#define PT_GNU_SFRAME	0x6474e554
#endif

static void add_range(struct buffer *ranges, u64 start, u64 end)
{
	if (start < end)
		buffer_append(ranges, &(struct range){ start, end }, sizeof(struct range));
}

static int compare_starts(const void *one, const void *other)
{
	const struct range *a = one, *b = other;

	return (a->start > b->start) - (a->start < b->start);
}

static void make_ascending_and_disjoint(struct buffer *buffer)
{
	struct range *ranges = buffer->data;
	size_t nr = buffer->size / sizeof(*ranges), kept = 1;

	if (!nr)
		return;
	qsort(ranges, nr, sizeof(*ranges), compare_starts);
	for (size_t i = 1; i < nr; i++) {
		if (ranges[i].start < ranges[kept - 1].end)
			ranges[kept - 1].end = max(ranges[kept - 1].end, ranges[i].end);
		else
			ranges[kept++] = ranges[i];
	}
	buffer->size = kept * sizeof(*ranges);
}

/* Each range lies in one segment. Sections are preferred, since a segment may hold data too. */
void list_code(const struct elf_file *file, struct buffer *ranges)
{
	const struct code_segment *segment;
	Elf_Scn *scn = NULL;
	GElf_Shdr section;

	while ((scn = elf_nextscn(file->elf, scn)) && gelf_getshdr(scn, &section)) {
		u64 start = section.sh_addr;

		segment = code_map_find(&file->code, start);
		if (!segment || !(section.sh_flags & SHF_EXECINSTR))
			continue;
		add_range(ranges, start, start + min(section.sh_size, segment->end - start));
	}
	make_ascending_and_disjoint(ranges);
	if (ranges->size)
		return;

	for (size_t i = 0; i < file->code.nr; i++)
		add_range(ranges, file->code.segments[i].start, file->code.segments[i].end);
}

/* Linkers that cannot merge SFrame put one table after another. */
static bool add_sframe_functions(const struct buffer *section, u64 address, struct buffer *ranges)
{
	struct uw_sframe_function function;
	struct uw_sframe sframe;

	for (size_t at = 0; at < section->size; at = ALIGN(at + sframe.size, SFRAME_ALIGNMENT)) {
		if (uw_sframe_open(&sframe, section->data + at, section->size - at, address + at))
			return false;
		/* Nobody has rewritten the assembler's addresses, which are relative. */
		if (!(sframe.flags & SFRAME_F_SORTED))
			sframe.flags |= SFRAME_F_PCREL;

		for (u32 i = 0; i < sframe.nr_functions; i++) {
			if (uw_sframe_function(&sframe, i, &function))
				return false;
			if (function.start)
				add_range(ranges, function.start, function.start + function.size);
		}
	}
	return true;
}

/* The module ignores a section that is malformed, so that covers nothing. */
static void add_own_sframe(const struct elf_file *file, struct buffer *ranges)
{
	size_t size_before = ranges->size;
	struct buffer section = {};
	struct error ignored;
	GElf_Phdr segment;
	GElf_Shdr header;

	if (elf_file_segment(file, PT_GNU_SFRAME, &segment) && segment.p_filesz) {
		header.sh_addr = segment.p_vaddr;
		header.sh_offset = segment.p_offset;
		header.sh_size = segment.p_filesz;
	} else if (!elf_file_section(file, ".sframe", &header)) {
		return;
	}

	if (header.sh_size <= UW_MAX_SECTION_SIZE &&
	    elf_file_read(file, header.sh_offset, header.sh_size, &section, &ignored) &&
	    add_sframe_functions(&section, header.sh_addr, ranges))
		make_ascending_and_disjoint(ranges);
	else
		ranges->size = size_before;
	buffer_free(&section);
}

/* Lists what .eh_frame or the file's own SFrame describes, in ascending order. */
void list_covered(const struct elf_file *file, const struct eh_frame *eh_frame,
		  struct buffer *ranges)
{
	for (size_t i = 0; i < eh_frame->nr_fdes; i++) {
		const struct eh_frame_fde *fde = &eh_frame->fdes[i];

		add_range(ranges, fde->start, fde->start + fde->size);
	}
	add_own_sframe(file, ranges);
}
