// SPDX-License-Identifier: GPL-2.0
/* Reads the headers of a file that any user may have written. */
#include <linux/elf.h>

#include <asm/unwind_user_regs.h>
#include <unwind_user/elf.h>
#include <unwind_user/sframe_format.h>

/* Linked files have a few dozen segments and sections. */
#define MAX_SEGMENTS	1024
#define MAX_SECTIONS	1024

struct reader {
	const struct uw_source *source;
	u64 file_size;
	Elf64_Ehdr header;
};

static bool in_file(const struct reader *reader, u64 offset, u64 size)
{
	return offset <= reader->file_size && size <= reader->file_size - offset;
}

static enum uw_fault read_at(const struct reader *reader, u64 offset, void *buffer, size_t size)
{
	if (!in_file(reader, offset, size))
		return UW_FAULT_BAD_ELF;
	return uw_source_read(reader->source, offset, buffer, size) ? UW_OK : UW_FAULT_READ;
}

static bool is_32_bit(const struct reader *reader)
{
	return reader->header.e_ident[EI_CLASS] == ELFCLASS32;
}

/* Keeps the fields that are used here. SFrame has no 32-bit ABI, so sections are not. */
static void widen_header(Elf64_Ehdr *header)
{
	Elf32_Ehdr narrow;

	memcpy(&narrow, header, sizeof(narrow));
	header->e_phoff = narrow.e_phoff;
	header->e_phentsize = narrow.e_phentsize;
	header->e_phnum = narrow.e_phnum;
	header->e_shnum = 0;
}

static enum uw_fault read_segment(const struct reader *reader, unsigned int index,
				  Elf64_Phdr *segment)
{
	size_t size = reader->header.e_phentsize;
	enum uw_fault fault = read_at(reader, reader->header.e_phoff + index * size, segment, size);
	Elf32_Phdr narrow;

	if (fault || !is_32_bit(reader))
		return fault;

	memcpy(&narrow, segment, sizeof(narrow));
	*segment = (Elf64_Phdr){
		.p_type = narrow.p_type == PT_LOAD ? PT_LOAD : PT_NULL,
		.p_flags = narrow.p_flags,
		.p_offset = narrow.p_offset,
		.p_vaddr = narrow.p_vaddr,
		.p_filesz = narrow.p_filesz,
	};
	return UW_OK;
}

static enum uw_fault read_segments(const struct reader *reader, struct uw_elf *elf)
{
	const Elf64_Ehdr *header = &reader->header;
	bool first = true;
	unsigned int i;

	if (header->e_phentsize != (elf->is_32_bit ? sizeof(Elf32_Phdr) : sizeof(Elf64_Phdr)) ||
	    header->e_phnum > MAX_SEGMENTS)
		return UW_FAULT_BAD_ELF;

	for (i = 0; i < header->e_phnum; i++) {
		struct uw_extent extent;
		enum uw_fault fault;
		Elf64_Phdr segment;

		fault = read_segment(reader, i, &segment);
		if (fault)
			return fault;

		extent = (struct uw_extent){ segment.p_offset, segment.p_filesz, segment.p_vaddr };
		if (segment.p_type == SFRAME_PROGRAM_HEADER)
			elf->sframe = extent;
		if (segment.p_type != PT_LOAD)
			continue;

		if (first)
			elf->first_address = extent.address - extent.offset;
		first = false;

		if (segment.p_flags & PF_X) {
			if (elf->nr_code == UW_MAX_CODE_SEGMENTS)
				return UW_FAULT_TOO_BIG;
			elf->code[elf->nr_code++] = extent;
		}
	}
	return UW_OK;
}

static enum uw_fault read_section(const struct reader *reader, unsigned int index,
				  Elf64_Shdr *section)
{
	return read_at(reader, reader->header.e_shoff + index * sizeof(*section), section,
		       sizeof(*section));
}

/* Finds .sframe by name, since gold, lld and mold make no program header for it. */
static enum uw_fault find_sframe_section(const struct reader *reader, struct uw_elf *elf)
{
	const Elf64_Ehdr *header = &reader->header;
	static const char wanted[] = ".sframe";
	Elf64_Shdr names, section;
	char name[sizeof(wanted)];
	enum uw_fault fault;
	unsigned int i;

	if (header->e_shentsize != sizeof(section) || header->e_shnum > MAX_SECTIONS ||
	    header->e_shstrndx >= header->e_shnum)
		return UW_OK;

	fault = read_section(reader, header->e_shstrndx, &names);
	for (i = 0; i < header->e_shnum && !fault; i++) {
		fault = read_section(reader, i, &section);
		if (fault || !(section.sh_flags & SHF_ALLOC) || section.sh_type == SHT_NOBITS ||
		    (u64)section.sh_name + sizeof(name) > names.sh_size)
			continue;

		fault = read_at(reader, names.sh_offset + section.sh_name, name, sizeof(name));
		if (!fault && !memcmp(name, wanted, sizeof(wanted))) {
			elf->sframe = (struct uw_extent){
				section.sh_offset, section.sh_size, section.sh_addr
			};
			break;
		}
	}

	/* A program runs as well without section headers, or with broken ones. */
	return fault == UW_FAULT_BAD_ELF ? UW_OK : fault;
}

static bool has_known_machine(const Elf64_Ehdr *header)
{
	if (header->e_ident[EI_CLASS] == ELFCLASS64)
		return header->e_machine == UW_ELF_MACHINE;
	return header->e_ident[EI_CLASS] == ELFCLASS32 && header->e_machine != EM_NONE &&
	       header->e_machine == UW_ELF_COMPAT_MACHINE;
}

/**
 * uw_elf_read() - find a file's code and its own SFrame section
 * @source: passed on to uw_source_read()
 * @file_size: the size of the file
 * @elf: filled in; its section lies within the file
 *
 * Return: %UW_OK, or what is wrong.
 */
enum uw_fault uw_elf_read(const struct uw_source *source, u64 file_size, struct uw_elf *elf)
{
	struct reader reader = { .source = source, .file_size = file_size };
	const Elf64_Ehdr *header = &reader.header;
	enum uw_fault fault;

	*elf = (struct uw_elf){};
	if (file_size < sizeof(*header))
		return UW_FAULT_NOT_ELF;

	fault = read_at(&reader, 0, &reader.header, sizeof(*header));
	if (fault)
		return fault;
	if (memcmp(header->e_ident, ELFMAG, SELFMAG) || !has_known_machine(header))
		return UW_FAULT_NOT_ELF;

	elf->is_32_bit = is_32_bit(&reader);
	if (elf->is_32_bit)
		widen_header(&reader.header);
	fault = read_segments(&reader, elf);
	if (!fault && !elf->sframe.size)
		fault = find_sframe_section(&reader, elf);

	/* GNU ld overstates the size, and strip may cut the file short of it. */
	elf->sframe.offset = min(elf->sframe.offset, file_size);
	elf->sframe.size = min(elf->sframe.size, file_size - elf->sframe.offset);
	return fault;
}
