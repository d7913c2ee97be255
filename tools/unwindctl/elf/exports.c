// SPDX-License-Identifier: GPL-2.0
/* Looks an exported symbol up as the dynamic loader does, in a few small reads. */
#include "elf_file.h"

#define MAX_NAME	128
/* A real chain has a handful. */
#define MAX_CHAIN	1024

struct exports {
	const struct elf_file *file;
	const char *name;
	u64 symbols;
	u64 strings;
	u64 gnu_hash;
	u64 hash;
};

static bool read_as(const struct elf_file *file, u64 address, Elf_Type type, void *to, size_t size)
{
	Elf_Data data = { .d_buf = to, .d_type = type, .d_version = EV_CURRENT, .d_size = size };

	return elf_file_read_at(file, address, size, to) &&
	       gelf_xlatetom(file->elf, &data, &data, file->header.e_ident[EI_DATA]);
}

static bool read_words(const struct elf_file *file, u64 address, u32 *words, size_t nr)
{
	return read_as(file, address, ELF_T_WORD, words, nr * sizeof(*words));
}

static void read_dynamic(struct exports *exports)
{
	Elf64_Dyn entries[256];
	GElf_Phdr segment;
	size_t nr;

	if (!elf_file_segment(exports->file, PT_DYNAMIC, &segment))
		return;

	nr = min(segment.p_filesz / sizeof(*entries), ARRAY_SIZE(entries));
	if (!read_as(exports->file, segment.p_vaddr, ELF_T_DYN, entries, nr * sizeof(*entries)))
		return;

	for (size_t i = 0; i < nr && entries[i].d_tag != DT_NULL; i++) {
		if (entries[i].d_tag == DT_SYMTAB)
			exports->symbols = entries[i].d_un.d_ptr;
		else if (entries[i].d_tag == DT_STRTAB)
			exports->strings = entries[i].d_un.d_ptr;
		else if (entries[i].d_tag == DT_GNU_HASH)
			exports->gnu_hash = entries[i].d_un.d_ptr;
		else if (entries[i].d_tag == DT_HASH)
			exports->hash = entries[i].d_un.d_ptr;
	}
}

static bool is_wanted(const struct exports *exports, u32 index, GElf_Sym *symbol)
{
	size_t size = strlen(exports->name) + 1;
	char name[MAX_NAME];

	return read_as(exports->file, exports->symbols + (u64)index * sizeof(*symbol), ELF_T_SYM,
		       symbol, sizeof(*symbol)) &&
	       symbol->st_shndx != SHN_UNDEF && size <= sizeof(name) &&
	       elf_file_read_at(exports->file, exports->strings + symbol->st_name, size, name) &&
	       !memcmp(name, exports->name, size);
}

static bool find_by_gnu_hash(const struct exports *exports, GElf_Sym *symbol)
{
	enum { NR_BUCKETS, FIRST_SYMBOL, NR_BLOOM_WORDS, BLOOM_SHIFT, NR_FIELDS };
	u32 hash = elf_gnu_hash(exports->name), head[NR_FIELDS], index, entry;
	u64 buckets, chains;

	if (!read_words(exports->file, exports->gnu_hash, head, NR_FIELDS) || !head[NR_BUCKETS])
		return false;

	buckets = exports->gnu_hash + sizeof(head) + head[NR_BLOOM_WORDS] * sizeof(u64);
	chains = buckets + ((u64)head[NR_BUCKETS] - head[FIRST_SYMBOL]) * sizeof(u32);
	if (!read_words(exports->file, buckets + hash % head[NR_BUCKETS] * sizeof(u32), &index, 1))
		return false;

	/* The lowest bit of an entry ends its chain. */
	for (int i = 0; index && i < MAX_CHAIN; i++, index++) {
		if (!read_words(exports->file, chains + index * sizeof(u32), &entry, 1))
			break;
		if ((entry | 1) == (hash | 1) && is_wanted(exports, index, symbol))
			return true;
		if (entry & 1)
			break;
	}
	return false;
}

static bool find_by_hash(const struct exports *exports, GElf_Sym *symbol)
{
	u64 buckets = exports->hash + 2 * sizeof(u32), link;
	u32 nr_buckets, index;

	if (!read_words(exports->file, exports->hash, &nr_buckets, 1) || !nr_buckets)
		return false;

	link = elf_hash(exports->name) % nr_buckets;
	for (int i = 0; i < MAX_CHAIN; i++, link = (u64)nr_buckets + index) {
		if (!read_words(exports->file, buckets + link * sizeof(u32), &index, 1) || !index)
			break;
		if (is_wanted(exports, index, symbol))
			return true;
	}
	return false;
}

/* Return: whether a 64-bit file defines and exports @name. */
bool elf_file_export(const struct elf_file *file, const char *name, GElf_Sym *symbol)
{
	struct exports exports = { .file = file, .name = name };

	if (file->header.e_ident[EI_CLASS] == ELFCLASS64)
		read_dynamic(&exports);
	if (exports.gnu_hash)
		return find_by_gnu_hash(&exports, symbol);
	return exports.hash && find_by_hash(&exports, symbol);
}
