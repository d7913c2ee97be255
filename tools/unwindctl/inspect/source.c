// SPDX-License-Identifier: GPL-2.0
/* Lets the module's ELF reader read a file that unwindctl has opened. */
#include <unistd.h>

#include "asm/unwind_user_regs.h"
#include "target.h"

u16 inspected_machine;

static Elf_Type type_of_read(const GElf_Ehdr *header, u64 offset, size_t size)
{
	if (size == sizeof(Elf64_Ehdr) && !offset)
		return ELF_T_EHDR;
	if (size == sizeof(Elf64_Phdr) && offset - header->e_phoff < header->e_phnum * size)
		return ELF_T_PHDR;
	if (size == sizeof(Elf64_Shdr) && offset - header->e_shoff < header->e_shnum * size)
		return ELF_T_SHDR;
	return ELF_T_BYTE;
}

/* The module only meets files of its own byte order, so it is given headers in the host's. */
bool uw_source_read(const struct uw_source *source, u64 offset, void *buffer, size_t size)
{
	const struct elf_file *file = source->file;
	Elf_Data data = {
		.d_buf = buffer,
		.d_size = size,
		.d_type = type_of_read(&file->header, offset, size),
		.d_version = EV_CURRENT,
	};

	return pread(file->fd, buffer, size, offset) == (ssize_t)size &&
	       elf64_xlatetom(&data, &data, file->header.e_ident[EI_DATA]);
}

enum uw_fault source_read_layout(const struct uw_source *source, struct uw_elf *layout)
{
	inspected_machine = source->file->arch->machine;
	return uw_elf_read(source, source->file->size, layout);
}
