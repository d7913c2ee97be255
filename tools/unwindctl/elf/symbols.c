// SPDX-License-Identifier: GPL-2.0
/* Visits a file's symbols. The table may be very large, so it is read in parts. */
#include "elf_file.h"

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
	return elf64_xlatetom(&data, &data, file->header.e_ident[EI_DATA]);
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
	struct buffer part = {};
	GElf_Shdr table;
	u64 size;

	if (!find_table(file, SHT_SYMTAB, &table) && !find_table(file, SHT_DYNSYM, &table))
		return;
	size = min_t(u64, table.sh_size, MAX_TABLE_SIZE);
	size -= size % sizeof(Elf64_Sym);

	for (u64 done = 0; done < size; done += PART_SIZE) {
		const Elf64_Sym *symbols;

		if (!read_part(file, table.sh_offset + done, min(size - done, PART_SIZE), &part))
			break;
		symbols = part.data;
		for (size_t i = 0; i < part.size / sizeof(*symbols); i++) {
			if (symbols[i].st_shndx != SHN_UNDEF)
				visit(&symbols[i], context);
		}
	}
	buffer_free(&part);
}
