// SPDX-License-Identifier: GPL-2.0
#include "roots.h"

/* Enough for the entry code of glibc's ld.so, which has no symbol once it is stripped. */
#define MAX_ENTRY_SIZE	96

/* Older linkers give a library an entry point too: whatever comes first in its text. */
static bool is_plain_library(const struct elf_file *file)
{
	GElf_Phdr segment;
	Elf_Data *data;
	GElf_Dyn tag;

	if (elf_file_segment(file, PT_INTERP, &segment) ||
	    !elf_file_segment(file, PT_DYNAMIC, &segment))
		return false;

	data = elf_getdata_rawchunk(file->elf, segment.p_offset, segment.p_filesz, ELF_T_DYN);
	for (int i = 0; gelf_getdyn(data, i, &tag) && tag.d_tag != DT_NULL; i++) {
		if (tag.d_tag == DT_NEEDED)
			return true;
	}
	return false;
}

/* Return: @size, or less if a symbol says that the code at @start ends sooner. */
static u64 bound_by_symbols(const struct elf_file *file, u32 table_type, u64 start, u64 size)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr section;
	GElf_Sym symbol;
	Elf_Data *data;

	do {
		scn = elf_nextscn(file->elf, scn);
		if (!scn || !gelf_getshdr(scn, &section))
			return size;
	} while (section.sh_type != table_type);

	data = elf_getdata(scn, NULL);
	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		u8 type = GELF_ST_TYPE(symbol.st_info);

		/* A mere label does not end it: ld.so has one halfway. */
		if (symbol.st_value > start && type == STT_FUNC)
			size = min(size, symbol.st_value - start);
		else if (symbol.st_value == start && symbol.st_size && type != STT_TLS)
			size = min(size, symbol.st_size);
	}
	return size;
}

/* Return: whether the program's entry point is in this gap between FDEs; then @row is its. */
bool root_at_entry(const struct elf_file *file, u64 gap_start, u64 gap_end, struct cfi_row *row)
{
	u64 entry = file->header.e_entry, size;
	const struct code_segment *segment;

	if (!entry || entry < gap_start || entry >= gap_end)
		return false;
	segment = code_map_find(&file->code, entry);
	if (!segment || is_plain_library(file))
		return false;

	size = min(gap_end, segment->end) - entry;
	size = min_t(u64, size, MAX_ENTRY_SIZE);
	size = bound_by_symbols(file, SHT_SYMTAB, entry, size);
	size = bound_by_symbols(file, SHT_DYNSYM, entry, size);

	*row = (struct cfi_row){ .start = entry, .end = entry + size, .rule.kind = UW_RULE_ROOT };
	return true;
}

/*
 * Parent and child run the same few instructions after clone's system call, so
 * glibc gives them no CFI. The child's own code follows, and is marked as a root.
 *
 * Return: whether this gap between FDEs is those instructions; then @row is theirs.
 */
bool root_in_clone(const struct elf_file *file, u64 gap_start, u64 gap_end, struct cfi_row *row)
{
	const struct code_segment *segment = code_map_find(&file->code, gap_start);
	u64 size = gap_end - gap_start;
	struct buffer code = {};
	struct error ignored;
	bool found;

	if (!size || size > ARCH_MAX_CLONE_GAP || !segment || gap_end > segment->end)
		return false;

	found = elf_file_read(file, segment->offset + (gap_start - segment->start), size, &code,
			      &ignored) && file->arch->is_clone_gap(code.data, size);
	buffer_free(&code);
	if (!found)
		return false;

	*row = (struct cfi_row){
		.start = gap_start,
		.end = gap_end,
		.rule = arch_entry_rule(file->arch),
	};
	row->rule.flags = UW_RULE_ROOT_IN_CHILD;
	return true;
}
