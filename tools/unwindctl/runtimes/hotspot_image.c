// SPDX-License-Identifier: GPL-2.0
/* Reads libjvm's data and relocates it. */
#include "hotspot_image.h"

/* Each is several times what a real library needs. */
#define MAX_DATA_SIZE		(16 << 20)
#define MAX_RELOCATIONS		1000000
#define MAX_BLOCKS_READ		2048

static bool is_data(const struct elf_file *file, size_t index, GElf_Phdr *segment)
{
	return gelf_getphdr(file->elf, index, segment) && segment->p_type == PT_LOAD &&
	       segment->p_flags & PF_W && segment->p_filesz;
}

static bool read_data(struct image *image)
{
	const struct elf_file *file = image->file;
	u64 start = UINT64_MAX, end = 0, total = 0;
	GElf_Phdr segment;

	for (size_t i = 0; i < file->nr_segments; i++) {
		if (!is_data(file, i, &segment))
			continue;
		if (segment.p_filesz > MAX_DATA_SIZE || segment.p_vaddr > UINT64_MAX / 2)
			return false;
		start = min(start, segment.p_vaddr - segment.p_vaddr % sizeof(u64));
		end = max(end, segment.p_vaddr + segment.p_filesz);
		total += segment.p_filesz;
	}
	if (!total || total > MAX_DATA_SIZE || end - start > MAX_DATA_SIZE)
		return false;

	image->start = start;
	image->nr_words = DIV_ROUND_UP(end - start, sizeof(u64));
	image->words = calloc(image->nr_words, sizeof(*image->words));
	image->assigned = calloc(image->nr_words, sizeof(*image->assigned));
	if (!image->words || !image->assigned)
		return false;

	for (size_t i = 0; i < file->nr_segments; i++) {
		if (is_data(file, i, &segment) &&
		    !elf_file_read_at(file, segment.p_vaddr, segment.p_filesz,
				      (u8 *)image->words + (segment.p_vaddr - start)))
			return false;
	}
	for (size_t i = 0; i < image->nr_words; i++)
		image->words[i] = le64toh(image->words[i]);
	return true;
}

static u64 dynamic_entry(const struct image *image, u64 tag)
{
	GElf_Phdr segment;

	if (!elf_file_segment(image->file, PT_DYNAMIC, &segment))
		return 0;

	for (u64 at = segment.p_vaddr; image_word(image, at); at += sizeof(Elf64_Dyn)) {
		if (image_word(image, at) == tag)
			return image_word(image, at + sizeof(u64));
	}
	return 0;
}

/* Those of DT_RELR need nothing: their addends are in place. */
static bool relocate(struct image *image)
{
	u32 relative = image->file->header.e_machine == EM_X86_64 ? R_X86_64_RELATIVE :
								    R_AARCH64_RELATIVE;
	u64 address = dynamic_entry(image, DT_RELA);
	u64 left = dynamic_entry(image, DT_RELASZ) / sizeof(Elf64_Rela);
	Elf64_Rela entries[2048];

	if (left > MAX_RELOCATIONS)
		return false;

	for (size_t nr; left; left -= nr, address += sizeof(entries)) {
		nr = min_t(size_t, left, ARRAY_SIZE(entries));
		if (!elf_file_read_at(image->file, address, nr * sizeof(*entries), entries))
			return false;

		for (size_t i = 0; i < nr; i++) {
			u64 *slot = image_slot(image, le64toh(entries[i].r_offset));

			if (slot && le64toh(entries[i].r_info) == relative)
				*slot = le64toh(entries[i].r_addend);
		}
	}
	return true;
}

/* @image has to be freed even if this fails. */
bool image_load(struct image *image, const struct elf_file *file)
{
	*image = (struct image){
		.file = file,
		.blocks = calloc(IMAGE_NR_BLOCKS, sizeof(*image->blocks)),
	};
	if (!image->blocks || !read_data(image) || !relocate(image))
		return false;

	image->initialisers = dynamic_entry(image, DT_INIT_ARRAY);
	image->nr_initialisers = dynamic_entry(image, DT_INIT_ARRAYSZ) / sizeof(u64);
	return true;
}

void image_free(struct image *image)
{
	free(image->words);
	free(image->assigned);
	free(image->blocks);
}

static void fill_block(struct image *image, u64 address, struct image_block *block)
{
	GElf_Phdr segment;

	block->size = 0;
	if (image->nr_blocks_read++ >= MAX_BLOCKS_READ ||
	    !elf_file_load_segment(image->file, address, &segment))
		return;

	block->start = max(address - address % IMAGE_BLOCK_SIZE, segment.p_vaddr);
	block->size = min_t(u64, sizeof(block->bytes),
			    segment.p_filesz - (block->start - segment.p_vaddr));
	if (!elf_file_read_at(image->file, block->start, block->size, block->bytes))
		block->size = 0;
}

const char *image_string(struct image *image, u64 address)
{
	struct image_block *block = &image->blocks[address / IMAGE_BLOCK_SIZE % IMAGE_NR_BLOCKS];
	u64 offset;

	if (address - block->start >= block->size)
		fill_block(image, address, block);

	offset = address - block->start;
	if (offset >= block->size ||
	    !memchr(block->bytes + offset, 0, min_t(u64, block->size - offset, IMAGE_MAX_STRING)))
		return "";
	return block->bytes + offset;
}
