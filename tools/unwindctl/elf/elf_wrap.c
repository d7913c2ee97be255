// SPDX-License-Identifier: GPL-2.0
/*
 * Wraps a table in a small ELF file, for tools that read nothing else. The file is laid out by
 * hand, because elf_update() cannot write to a pipe.
 */
#include "elf_file.h"

#define SFRAME_SECTION_TYPE	0x6ffffff4	/* SHT_GNU_SFRAME */
#define SFRAME_NAME		".sframe"
#define NAMES			"\0" SFRAME_NAME "\0.shstrtab"

enum { SECTION_SFRAME = 1, SECTION_NAMES, NR_SECTIONS };

/* All that comes before the table. */
struct front {
	Elf64_Ehdr header;
	Elf64_Shdr sections[NR_SECTIONS];
	char names[ALIGN(sizeof(NAMES), SFRAME_ALIGNMENT)];
};

static bool to_file_order(const struct elf_file *model, void *data, size_t size, Elf_Type type)
{
	Elf_Data chunk = { .d_buf = data, .d_size = size, .d_type = type, .d_version = EV_CURRENT };

	return elf64_xlatetof(&chunk, &chunk, model->header.e_ident[EI_DATA]);
}

/* Replaces the bytes of @section by a file of @model's architecture that holds them. */
bool elf_wrap(const struct elf_file *model, struct buffer *section, struct error *error)
{
	struct front front = {
		.header = {
			.e_type = model->header.e_type,
			.e_machine = model->header.e_machine,
			.e_version = EV_CURRENT,
			.e_shoff = offsetof(struct front, sections),
			.e_ehsize = sizeof(Elf64_Ehdr),
			.e_shentsize = sizeof(Elf64_Shdr),
			.e_shnum = NR_SECTIONS,
			.e_shstrndx = SECTION_NAMES,
		},
		.sections[SECTION_SFRAME] = {
			.sh_name = 1,
			.sh_type = SFRAME_SECTION_TYPE,
			.sh_flags = SHF_ALLOC,
			.sh_offset = sizeof(front),
			.sh_size = section->size,
			.sh_addralign = SFRAME_ALIGNMENT,
		},
		.sections[SECTION_NAMES] = {
			.sh_name = 1 + sizeof(SFRAME_NAME),
			.sh_type = SHT_STRTAB,
			.sh_offset = offsetof(struct front, names),
			.sh_size = sizeof(NAMES),
			.sh_addralign = 1,
		},
		.names = NAMES,
	};

	memcpy(front.header.e_ident, model->header.e_ident, EI_NIDENT);
	if (!to_file_order(model, &front.header, sizeof(front.header), ELF_T_EHDR) ||
	    !to_file_order(model, front.sections, sizeof(front.sections), ELF_T_SHDR))
		return fail(error, "cannot make ELF headers: %s", elf_errmsg(-1));
	if (!buffer_extend(section, sizeof(front)))
		return fail(error, "out of memory");

	memmove(section->data + sizeof(front), section->data, section->size - sizeof(front));
	memcpy(section->data, &front, sizeof(front));
	return true;
}
