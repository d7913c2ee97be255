/* SPDX-License-Identifier: GPL-2.0 */
/* An untrusted executable or library. It is read in parts and never mapped. */
#ifndef _UNWINDCTL_ELF_FILE_H
#define _UNWINDCTL_ELF_FILE_H

#include <gelf.h>

#include "arch/arch.h"
#include "code_map.h"
#include "util/buffer.h"
#include "util/reader.h"

struct elf_file {
	int fd;
	u64 size;
	Elf *elf;
	GElf_Ehdr header;
	size_t nr_segments;
	bool big_endian;
	bool is_generated;	/* see %UW_GENERATED_OSABI */
	const struct arch *arch;
	struct code_map code;
};

bool elf_file_open(struct elf_file *file, int fd, struct error *error);
void elf_file_close(struct elf_file *file);
bool elf_file_read(const struct elf_file *file, u64 offset, u64 size, struct buffer *bytes,
		   struct error *error);
bool elf_file_read_code(const struct elf_file *file, u64 address, size_t size, u8 *code);
bool elf_file_segment(const struct elf_file *file, u32 type, GElf_Phdr *segment);
bool elf_file_load_segment(const struct elf_file *file, u64 address, GElf_Phdr *segment);
bool elf_file_read_at(const struct elf_file *file, u64 address, size_t size, void *bytes);
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *section);

static inline bool elf_file_has_sections(const struct elf_file *file)
{
	GElf_Shdr ignored;

	return elf_file_section(file, ".text", &ignored) ||
	       elf_file_section(file, ".shstrtab", &ignored);
}

static inline struct reader elf_file_reader(const struct elf_file *file, const void *data,
					    size_t size, u64 address)
{
	struct reader reader = reader_of(data, size, address, file->big_endian);

	reader.narrow = file->arch->word == sizeof(u32);
	return reader;
}

/* search.c */
typedef bool (*match_visitor_t)(const struct elf_file *file, u64 address, void *context);

bool elf_file_search(const struct elf_file *file, const void *pattern, size_t size,
		     match_visitor_t visit, void *context);

/* debug_section.c */
bool elf_file_read_debug(const struct elf_file *file, const char *name, size_t max_size,
			 struct buffer *bytes);

/* elf_wrap.c */
bool elf_wrap(const struct elf_file *model, struct buffer *section, struct error *error);

/* exports.c */
bool elf_file_export(const struct elf_file *file, const char *name, GElf_Sym *symbol);

/* symbols.c */
typedef void (*symbol_visitor_t)(GElf_Sym const *symbol, void *context);

void visit_symbols(const struct elf_file *file, symbol_visitor_t visit, void *context);

#endif /* _UNWINDCTL_ELF_FILE_H */
