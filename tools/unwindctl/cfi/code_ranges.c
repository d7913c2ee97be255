// SPDX-License-Identifier: GPL-2.0
/* Lists the address ranges of a file's code, and those that .eh_frame or .sframe describes. */
#include <unwind_user/table.h>

#include "code_ranges.h"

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

static bool add_table(const struct uw_sframe *sframe, const struct eh_frame *eh_frame,
		      struct buffer *ranges)
{
	struct uw_sframe_function function;

	for (u32 i = 0; i < sframe->nr_functions; i++) {
		if (uw_sframe_function(sframe, i, &function))
			return false;
		if (function.start && !eh_frame_find(eh_frame, function.start))
			add_range(ranges, function.start, function.start + function.size);
	}
	return true;
}

/*
 * Reads .sframe as the module does. It holds either one sorted table, after which anything is
 * ignored, or one table for each object file.
 */
static bool add_tables(const struct buffer *section, u64 address, const struct eh_frame *eh_frame,
		       struct buffer *ranges)
{
	const u8 *data = section->data;
	struct uw_sframe sframe;

	for (size_t at = 0; at < section->size && data[at];
	     at = ALIGN(at + sframe.size, SFRAME_ALIGNMENT)) {
		if (uw_sframe_open(&sframe, data + at, section->size - at, address + at))
			return false;
		if (!(sframe.flags & SFRAME_F_SORTED))
			sframe.flags |= SFRAME_F_PCREL;
		if (!add_table(&sframe, eh_frame, ranges))
			return false;
		if (!at && sframe.flags & SFRAME_F_SORTED)
			break;
	}
	return true;
}

/* Lists the functions that only the file's own SFrame has; none if that is malformed. */
void list_own_sframe(const struct elf_file *file, const struct eh_frame *eh_frame,
		     struct buffer *ranges)
{
	struct buffer section = {};
	struct error ignored;
	GElf_Phdr segment;
	GElf_Shdr header;
	u64 size;

	if (elf_file_segment(file, SFRAME_PROGRAM_HEADER, &segment) && segment.p_filesz) {
		header.sh_addr = segment.p_vaddr;
		header.sh_offset = segment.p_offset;
		header.sh_size = segment.p_filesz;
	} else if (!elf_file_section(file, ".sframe", &header)) {
		return;
	}

	/* GNU ld overstates the size, and strip may cut the file short of it. */
	size = min(header.sh_size, file->size - min(header.sh_offset, file->size));
	if (size > UW_MAX_SECTION_SIZE ||
	    !elf_file_read(file, header.sh_offset, size, &section, &ignored) ||
	    !add_tables(&section, header.sh_addr, eh_frame, ranges))
		ranges->size = 0;
	buffer_free(&section);
}

/* Adds the FDEs to @ranges, and leaves it ascending and disjoint. */
void add_fde_ranges(const struct eh_frame *eh_frame, struct buffer *ranges)
{
	bool mixed = ranges->size;

	for (size_t i = 0; i < eh_frame->nr_fdes; i++) {
		const struct eh_frame_fde *fde = &eh_frame->fdes[i];

		add_range(ranges, fde->start, fde->start + fde->size);
	}
	if (mixed)
		make_ascending_and_disjoint(ranges);
}
