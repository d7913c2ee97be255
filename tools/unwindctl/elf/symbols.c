// SPDX-License-Identifier: GPL-2.0
/* Visits a file's symbols. The table may be very large, so it is read in parts. */
#include "elf_file.h"

/* Whole symbols, of either class. */
#define PART_SIZE	(2048 * sizeof(Elf64_Sym))
#define MAX_TABLE_SIZE	(256 << 20)

static bool read_part(const struct elf_file *file, u64 offset, size_t size, struct buffer *part)
{
	Elf_Data data = { .d_type = ELF_T_SYM, .d_version = EV_CURRENT, .d_size = size };
	struct error ignored;

	part->size = 0;
	if (!elf_file_read(file, offset, size, part, &ignored))
		return false;
	data.d_buf = part->data;
	return gelf_xlatetom(file->elf, &data, &data, file->header.e_ident[EI_DATA]);
}

static GElf_Sym symbol_at(const void *bytes, size_t size)
{
	const Elf32_Sym *narrow = bytes;

	if (size == sizeof(Elf64_Sym))
		return *(const Elf64_Sym *)bytes;
	return (GElf_Sym){
		.st_name = narrow->st_name,
		.st_info = narrow->st_info,
		.st_other = narrow->st_other,
		.st_shndx = narrow->st_shndx,
		.st_value = narrow->st_value,
		.st_size = narrow->st_size,
	};
}

static bool find_table(const struct elf_file *file, u32 type, GElf_Shdr *table)
{
	Elf_Scn *scn = NULL;

	while ((scn = elf_nextscn(file->elf, scn)) && gelf_getshdr(scn, table)) {
		if (table->sh_type == type)
			return true;
	}
	return false;
}

/* Visits the defined symbols. A program runs without them, so a broken table just ends. */
void visit_symbols(const struct elf_file *file, symbol_visitor_t visit, void *context)
{
	size_t symbol_size = gelf_fsize(file->elf, ELF_T_SYM, 1, EV_CURRENT);
	struct buffer part = {};
	GElf_Shdr table;
	u64 size;

	if (!find_table(file, SHT_SYMTAB, &table) && !find_table(file, SHT_DYNSYM, &table))
		return;
	size = min_t(u64, table.sh_size, MAX_TABLE_SIZE);
	size -= size % symbol_size;

	for (u64 done = 0; done < size; done += PART_SIZE) {
		if (!read_part(file, table.sh_offset + done, min(size - done, PART_SIZE), &part))
			break;
		for (size_t at = 0; at < part.size; at += symbol_size) {
			GElf_Sym symbol = symbol_at(part.data + at, symbol_size);

			if (symbol.st_shndx != SHN_UNDEF)
				visit(&symbol, context);
		}
	}
	buffer_free(&part);
}
