// SPDX-License-Identifier: GPL-2.0
/* Loads the names of a file's sections and symbols, to look them up and to print addresses. */
#include <unistd.h>

#include "symbols.h"
#include "util/text.h"

static int compare_starts(const void *a, const void *b)
{
	const struct span *left = a, *right = b;

	return (left->start > right->start) - (left->start < right->start);
}

static void list_code_sections(const struct elf_file *file, struct buffer *sections)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names))
		return;

	while ((scn = elf_nextscn(file->elf, scn)) && gelf_getshdr(scn, &header)) {
		const struct code_segment *segment = code_map_find(&file->code, header.sh_addr);
		struct span span = { .start = header.sh_addr };

		if (!segment || !(header.sh_flags & SHF_EXECINSTR) ||
		    !(header.sh_flags & SHF_ALLOC))
			continue;
		span.end = span.start + min_t(u64, header.sh_size, segment->end - span.start);
		span.data = elf_strptr(file->elf, names, header.sh_name);
		buffer_append(sections, &span, sizeof(span));
	}
}

/* Some linkers put headers and constants in the executable segment, so sections say more. */
static void load_regions(struct spans *regions, const struct elf_file *file)
{
	struct buffer sections = {};
	const struct span *section;
	size_t nr;

	list_code_sections(file, &sections);
	section = sections.data;
	nr = sections.size / sizeof(*section);
	if (nr)
		qsort(sections.data, nr, sizeof(*section), compare_starts);
	for (size_t i = 0; i < nr; i++)
		spans_add(regions, section[i].start, section[i].end, section[i].data);
	for (size_t i = 0; !nr && i < file->code.nr; i++)
		spans_add(regions, file->code.segments[i].start, file->code.segments[i].end, NULL);

	regions->buffer.failed |= sections.failed;
	buffer_free(&sections);
}

/* A stripped file's symbols may be in /usr/lib/debug. No server is asked for them. */
static Dwfl_Module *open_module(struct symbols *symbols, const struct elf_file *file)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_build_id_find_debuginfo };
	Dwfl_Module *module;
	int fd;

	symbols->dwfl = dwfl_begin(&callbacks);
	if (!symbols->dwfl)
		return NULL;

	fd = dup(file->fd);
	if (fd < 0)
		return NULL;
	module = dwfl_report_elf(symbols->dwfl, "", "", fd, 0, true);
	if (!module)
		close(fd);
	dwfl_report_end(symbols->dwfl, NULL, NULL);
	return module;
}

static void list_symbols(struct symbols *symbols, Dwfl_Module *module)
{
	int nr = dwfl_module_getsymtab(module);

	for (int i = 0; i < nr; i++) {
		struct symbol symbol = {};
		GElf_Addr address;
		GElf_Sym entry;
		u8 type;

		symbol.name = dwfl_module_getsym_info(module, i, &entry, &address, NULL, NULL,
						      NULL);
		if (!symbol.name || !*symbol.name || entry.st_shndx == SHN_UNDEF ||
		    entry.st_shndx == SHN_ABS || !spans_find(&symbols->regions, address))
			continue;

		type = GELF_ST_TYPE(entry.st_info);
		symbol.address = address;
		symbol.size = entry.st_size;
		symbol.local = GELF_ST_BIND(entry.st_info) == STB_LOCAL;
		if (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE ||
		    type == STT_OBJECT)
			buffer_append(&symbols->all, &symbol, sizeof(symbol));
	}
}

/* Of several names for one address, the one that people know comes first. */
static int compare_symbols(const void *a, const void *b)
{
	const struct symbol *left = a, *right = b;

	if (left->address != right->address)
		return left->address < right->address ? -1 : 1;
	if (left->size != right->size)
		return left->size > right->size ? -1 : 1;
	return left->local - right->local ?:
	       (int)(strspn(left->name, "_") - strspn(right->name, "_")) ?:
	       strcmp(left->name, right->name);
}

/* A symbol without a size reaches to the next, unless it is a mere label within another. */
static void choose_functions(struct symbols *symbols)
{
	struct symbol *all = symbols->all.data;
	size_t nr = symbols->all.size / sizeof(*all), next = 0;
	u64 covered = 0;

	if (nr)
		qsort(all, nr, sizeof(*all), compare_symbols);

	for (size_t i = 0; i < nr; i++) {
		u64 start = all[i].address, end = spans_find(&symbols->regions, start)->end;

		while (next < nr && all[next].address <= start)
			next++;
		if (all[i].size)
			end = start + min(all[i].size, end - start);
		else if (start < covered)
			continue;
		else if (next < nr)
			end = min(end, all[next].address);

		spans_add(&symbols->functions, start, end, &all[i]);
		covered = max(covered, end);
	}
}

/* A program runs without symbols, so broken ones count as absent. Free them in any case. */
bool symbols_load(struct symbols *symbols, const struct elf_file *file, struct error *error)
{
	Dwfl_Module *module = open_module(symbols, file);

	load_regions(&symbols->regions, file);
	if (module)
		list_symbols(symbols, module);
	choose_functions(symbols);

	if (symbols->all.failed || symbols->functions.buffer.failed ||
	    symbols->regions.buffer.failed)
		return fail(error, "out of memory");
	return true;
}

void symbols_free(struct symbols *symbols)
{
	buffer_free(&symbols->all);
	buffer_free(&symbols->functions.buffer);
	buffer_free(&symbols->regions.buffer);
	dwfl_end(symbols->dwfl);
}

/* Only some tables spell out versions, as in memcpy@@GLIBC_2.14. A PLT stub is no version. */
static bool is_named(const char *name, const char *wanted)
{
	size_t length = strcspn(wanted, "@");
	const char *version = wanted + length;

	if (strncmp(name, wanted, length) || (name[length] && name[length] != '@'))
		return false;
	if (!strcmp(version, "@plt"))
		return !strcmp(name + length, version);

	name += length;
	return !*name || !*version ||
	       !strcmp(name + strspn(name, "@"), version + strspn(version, "@"));
}

/* Return: the first symbol called @name at an address above that of @previous, if any. */
const struct symbol *symbols_next_named(const struct symbols *symbols, const char *name,
					const struct symbol *previous)
{
	const struct symbol *all = symbols->all.data;
	size_t nr = symbols->all.size / sizeof(*all);

	for (size_t i = previous ? previous - all : 0; i < nr; i++) {
		if ((!previous || all[i].address > previous->address) &&
		    is_named(all[i].name, name))
			return &all[i];
	}
	return NULL;
}

/* Prints " <symbol+0x10>", or else " [.section]", or else nothing. */
void print_location(const struct symbols *symbols, u64 address)
{
	const struct span *function = spans_find(&symbols->functions, address);
	const struct span *region = spans_find(&symbols->regions, address);

	if (function) {
		const struct symbol *symbol = function->data;

		fputs(" <", stdout);
		print_text(stdout, symbol->name);
		if (address != symbol->address)
			printf("+0x%llx", address - symbol->address);
		putchar('>');
	} else if (region && region->data) {
		fputs(" [", stdout);
		print_text(stdout, region->data);
		putchar(']');
	}
}
