// SPDX-License-Identifier: GPL-2.0
/* Any bytes as a file whose headers the module reads. */
#include <elf.h>

#include <unwind_user/elf.h>

#include "fuzz.h"

/* The header, 1,024 segments, the section of names, and 1,024 sections with their names. */
#define MAX_READS	(1 + 1024 + 1 + 2 * 1024)

/* The input's header, as in seeds.py. The file's first bytes follow. */
struct header {
	u64 hole;		/* this many zeroes end the file, so that it can have any size */
	u16 failing_read;	/* counted from 1 */
} __packed;

struct uw_source {
	struct input start;
	u64 size;
	unsigned int failing_read;
};

static unsigned int nr_reads;

bool uw_source_read(const struct uw_source *source, u64 offset, void *buffer, size_t size)
{
	assert(offset <= source->size && size <= source->size - offset);
	assert(size <= sizeof(Elf64_Ehdr));
	assert(++nr_reads <= MAX_READS);
	if (nr_reads == source->failing_read)
		return false;

	memset(buffer, 0, size);
	if (offset < source->start.size)
		memcpy(buffer, source->start.data + offset, min(size, source->start.size - offset));
	return true;
}

/* Return: %false if the file has no such segment. */
static bool read_segment(const struct uw_source *source, unsigned int index, Elf64_Phdr *segment)
{
	Elf32_Phdr narrow;
	union {
		Elf64_Ehdr wide;
		Elf32_Ehdr narrow;
	} header;

	nr_reads = 0;
	uw_source_read(source, 0, &header, sizeof(header));
	if (header.wide.e_ident[EI_CLASS] == ELFCLASS64)
		return index < header.wide.e_phnum &&
		       uw_source_read(source, header.wide.e_phoff + index * sizeof(*segment),
				      segment, sizeof(*segment));
	if (index >= header.narrow.e_phnum)
		return false;

	uw_source_read(source, header.narrow.e_phoff + index * sizeof(narrow), &narrow,
		       sizeof(narrow));
	*segment = (Elf64_Phdr){
		narrow.p_type, narrow.p_flags, narrow.p_offset, narrow.p_vaddr,
		.p_filesz = narrow.p_filesz,
	};
	return true;
}

/*
 * The module never reads by these extents, so they may pass the end of the file.
 * They must be the file's executable segments, though: all of them, in order.
 */
static void check_code(const struct uw_source *source, const struct uw_elf *elf)
{
	struct uw_source reliable = { source->start, source->size };
	const struct uw_extent *code = elf->code;
	Elf64_Phdr segment;
	Elf64_Ehdr header;

	nr_reads = 0;
	uw_source_read(&reliable, 0, &header, sizeof(header));
	assert(!memcmp(header.e_ident, ELFMAG, SELFMAG));
	assert(header.e_ident[EI_CLASS] == (elf->is_32_bit ? ELFCLASS32 : ELFCLASS64));
	assert(header.e_machine == (elf->is_32_bit ? EM_386 : EM_X86_64));
	/* SFrame has no ABI for 32 bits. */
	assert(!elf->is_32_bit || !elf->sframe.size);
	for (unsigned int i = 0; read_segment(&reliable, i, &segment); i++) {
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
			continue;
		assert(code < elf->code + elf->nr_code);
		assert(code->offset == segment.p_offset && code->size == segment.p_filesz &&
		       code->address == segment.p_vaddr);
		code++;
	}
	assert(code == elf->code + elf->nr_code);
}

bool fuzz_one(struct input input)
{
	struct uw_source source;
	struct header header;
	enum uw_fault fault;
	struct uw_elf elf;

	if (!take(&input, &header, sizeof(header)))
		return false;

	source = (struct uw_source){
		.start = input,
		.size = input.size + min(header.hole, INT64_MAX - input.size),
		.failing_read = header.failing_read,
	};
	nr_reads = 0;
	memset(&elf, 0xa5, sizeof(elf));
	fault = uw_elf_read(&source, source.size, &elf);

	/* A failed read must be reported as such, not ignored or blamed on the file's contents. */
	assert((fault == UW_FAULT_READ) == (source.failing_read - 1 < nr_reads));
	/* The module keeps a file's layout even after a fault, so it must always be valid. */
	assert(elf.nr_code <= UW_MAX_CODE_SEGMENTS);
	assert(elf.sframe.offset <= source.size &&
	       elf.sframe.size <= source.size - elf.sframe.offset);
	if (fault)
		return false;

	check_code(&source, &elf);
	return elf.nr_code && (elf.sframe.size || elf.is_32_bit);
}
