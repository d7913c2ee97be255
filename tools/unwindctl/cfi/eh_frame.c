// SPDX-License-Identifier: GPL-2.0
/* Builds a sorted index of the FDEs in .eh_frame and .debug_frame. */
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "cfi.h"
#include "eh_frame.h"

#define MAX_AUGMENTATION	8

struct cie {
	u64 offset;	/* from the start of .eh_frame */
	struct cfi_cie cfi;
};

/* Return: a reader of [@start, @end), which has failed unless that lies in a section. */
static struct reader part_of(const struct eh_frame *eh_frame, const u8 *start, const u8 *end)
{
	struct reader section = start > eh_frame->section.end ? eh_frame->debug_section :
								eh_frame->section;

	reader_skip(&section, start - section.next);
	return reader_take(&section, end - start);
}

static bool add_cie(struct eh_frame *eh_frame, u64 offset, const Dwarf_CIE *entry)
{
	struct reader program = part_of(eh_frame, entry->initial_instructions,
					entry->initial_instructions_end);
	struct cie cie = {
		.offset = offset,
		.cfi = {
			.arch = eh_frame->arch,
			.code_factor = entry->code_alignment_factor,
			.data_factor = entry->data_alignment_factor,
			.ra_column = arch_register(eh_frame->arch, entry->return_address_register),
		},
	};
	struct reader data = {};

	if (*entry->augmentation == 'z')
		data = part_of(eh_frame, entry->augmentation_data,
			       entry->augmentation_data + entry->augmentation_data_size);
	if (!cfi_read_augmentation(&cie.cfi, entry->augmentation, data) ||
	    !cfi_prepare_cie(&cie.cfi, program))
		return false;
	buffer_append(&eh_frame->cies, &cie, sizeof(cie));
	return true;
}

static int compare_cie(const void *key, const void *element)
{
	u64 offset = *(const u64 *)key;
	const struct cie *cie = element;

	return (offset > cie->offset) - (offset < cie->offset);
}

/* Return: false if the FDE is malformed. One that describes no code is left out silently. */
static bool add_fde(const struct eh_frame *eh_frame, const Dwarf_FDE *entry, u64 cie_offset,
		    const struct code_map *code, struct buffer *fdes)
{
	struct reader body = part_of(eh_frame, entry->start, entry->end);
	const struct cie *cies = eh_frame->cies.data, *cie;
	const struct code_segment *segment;
	struct eh_frame_fde fde;
	u64 size;

	if (!cies)
		return false;
	cie = bsearch(&cie_offset, cies, eh_frame->cies.size / sizeof(*cie), sizeof(*cie),
		      compare_cie);
	if (!cie)
		return false;

	if (!cfi_read_fde_head(&cie->cfi, &body, &fde.start, &size) || size > U32_MAX)
		return false;

	/* Linkers move the FDE of a discarded function to 0, where a segment may begin. */
	segment = code_map_find(code, fde.start);
	if (!fde.start || !size || !segment)
		return true;

	fde.size = min(size, segment->end - fde.start);
	fde.cie = cie - cies;
	fde.program = body.next - eh_frame->section.next;
	fde.program_size = reader_left(&body);
	buffer_append(fdes, &fde, sizeof(fde));
	return true;
}

/* Guards libdw, which reads augmentation data for each letter without a bounds check. */
static bool has_long_augmentation(struct reader entry, unsigned int id_size, bool is_debug)
{
	if (read_signed(&entry, id_size) != (is_debug ? -1 : 0))
		return false;

	read_byte(&entry);	/* the version */
	return reader_left(&entry) > MAX_AUGMENTATION &&
	       !memchr(entry.next, 0, MAX_AUGMENTATION + 1);
}

static bool add_entry(struct eh_frame *eh_frame, const struct reader *section, Dwarf_Off offset,
		      const struct code_map *code, struct buffer *fdes)
{
	const unsigned char ident[EI_NIDENT] = {
		[EI_CLASS] = section->narrow ? ELFCLASS32 : ELFCLASS64,
		[EI_DATA] = section->big_endian ? ELFDATA2MSB : ELFDATA2LSB,
	};
	Elf_Data data = { .d_buf = (void *)section->next, .d_size = reader_left(section) };
	u64 base = section->next - eh_frame->section.next;
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (dwarf_next_cfi(ident, &data, section == &eh_frame->section, offset, &next, &entry))
		return false;
	if (dwarf_cfi_cie_p(&entry))
		return add_cie(eh_frame, base + offset, &entry.cie);
	return add_fde(eh_frame, &entry.fde, base + entry.fde.CIE_pointer, code, fdes);
}

/* Follows the length fields here, to get past entries that libdw refuses or stops at. */
static void add_entries(struct eh_frame *eh_frame, const struct reader *section,
			const struct code_map *code, struct buffer *fdes)
{
	struct reader rest = *section;

	while (reader_left(&rest) >= sizeof(u32)) {
		Dwarf_Off offset = rest.next - section->next;
		unsigned int id_size;
		struct reader entry = cfi_take_entry(&rest, &id_size);

		/* A terminator, but objects that were linked after crtend.o may follow. */
		if (!entry.failed && !reader_left(&entry) && id_size == sizeof(u32))
			continue;
		if (entry.failed ||
		    has_long_augmentation(entry, id_size, section != &eh_frame->section) ||
		    !add_entry(eh_frame, section, offset, code, fdes))
			eh_frame->nr_malformed++;
	}
}

/*
 * sort_and_trim() keeps the last of the FDEs that start at one address. So the longest sorts
 * last, and among equals the one that comes first in the section.
 */
static int compare_fdes(const void *a, const void *b)
{
	const struct eh_frame_fde *left = a, *right = b;

	if (left->start != right->start)
		return left->start < right->start ? -1 : 1;
	if (left->size != right->size)
		return left->size < right->size ? -1 : 1;
	return (left->program < right->program) - (left->program > right->program);
}

/* An FDE ends where the next begins, as it does for a search in .eh_frame_hdr. */
static void sort_and_trim(struct eh_frame *eh_frame)
{
	struct eh_frame_fde *fdes = eh_frame->fdes;
	size_t nr = 0;

	qsort(fdes, eh_frame->nr_fdes, sizeof(*fdes), compare_fdes);
	for (size_t i = 0; i < eh_frame->nr_fdes; i++) {
		if (i + 1 < eh_frame->nr_fdes)
			fdes[i].size = min_t(u64, fdes[i].size, fdes[i + 1].start - fdes[i].start);
		if (fdes[i].size)
			fdes[nr++] = fdes[i];
	}
	eh_frame->nr_fdes = nr;
}

/*
 * Lists the FDEs, cut to fit @code. The caller zeroes @eh_frame, sets its architecture and
 * sections, and frees it whatever the result.
 * Return: false only if memory runs out.
 */
bool eh_frame_index(struct eh_frame *eh_frame, const struct code_map *code, struct error *error)
{
	struct buffer fdes = {};

	add_entries(eh_frame, &eh_frame->section, code, &fdes);
	add_entries(eh_frame, &eh_frame->debug_section, code, &fdes);
	eh_frame->fdes = fdes.data;
	eh_frame->nr_fdes = fdes.size / sizeof(*eh_frame->fdes);
	if (fdes.failed || eh_frame->cies.failed)
		return fail(error, "out of memory");

	if (eh_frame->nr_fdes)
		sort_and_trim(eh_frame);
	return true;
}

/* Readies @run to give the rows of @fde. */
void eh_frame_start(const struct eh_frame *eh_frame, const struct eh_frame_fde *fde,
		    struct cfi_run *run)
{
	const u8 *program = eh_frame->section.next + fde->program;
	const struct cie *cies = eh_frame->cies.data;

	cfi_start(run, &cies[fde->cie].cfi, part_of(eh_frame, program, program + fde->program_size),
		  fde->start, fde->start + fde->size);
}

static int compare_with_fde(const void *key, const void *element)
{
	const struct eh_frame_fde *fde = element;
	u64 address = *(const u64 *)key;

	return address < fde->start ? -1 : address - fde->start >= fde->size;
}

/* Return: the FDE that holds @address, or NULL. */
const struct eh_frame_fde *eh_frame_find(const struct eh_frame *eh_frame, u64 address)
{
	if (!eh_frame->nr_fdes)
		return NULL;
	return bsearch(&address, eh_frame->fdes, eh_frame->nr_fdes, sizeof(*eh_frame->fdes),
		       compare_with_fde);
}

void eh_frame_free(struct eh_frame *eh_frame)
{
	free(eh_frame->fdes);
	buffer_free(&eh_frame->cies);
}
