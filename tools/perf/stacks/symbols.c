// SPDX-License-Identifier: GPL-2.0
/* libdw finds the best symbol table that there is, but would search all of it for each address. */
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "set.h"
#include "symbols.h"

struct function {
	u64 start;
	u64 end;	/* for a label, that of its section */
	char *name;
	bool is_label;	/* it has no size */
	bool is_local;
};

struct segment {
	u64 offset;
	u64 size;
	u64 address;
};

struct symbols {
	struct function *functions;
	size_t nr_functions;
	struct segment *segments;
	size_t nr_segments;
};

static void read_segments(struct symbols *symbols, Elf *elf, u64 bias)
{
	size_t nr = 0;
	GElf_Phdr header;

	elf_getphdrnum(elf, &nr);
	symbols->segments = checked(calloc(nr + 1, sizeof(*symbols->segments)));
	for (size_t i = 0; i < nr && gelf_getphdr(elf, i, &header); i++) {
		if (header.p_type == PT_LOAD && header.p_flags & PF_X)
			symbols->segments[symbols->nr_segments++] = (struct segment){
				header.p_offset, header.p_filesz, header.p_vaddr + bias
			};
	}
}

/* The stubs have no symbols. */
static void read_plts(struct symbols *symbols, Elf *elf, u64 bias)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
		const char *name = elf_strptr(elf, names, header.sh_name);

		if (name && !strncmp(name, ".plt", 4) && header.sh_flags & SHF_EXECINSTR)
			symbols->functions[symbols->nr_functions++] = (struct function){
				.start = header.sh_addr + bias,
				.end = header.sh_addr + bias + header.sh_size,
				.name = checked(strdup("[plt]")),
				.is_local = true,
			};
	}
}

static bool read_function(Dwfl_Module *module, int index, struct function *function)
{
	GElf_Addr address, bias;
	GElf_Word section;
	GElf_Shdr header;
	const char *name;
	GElf_Sym symbol;
	int type;
	Elf *elf;

	name = dwfl_module_getsym_info(module, index, &symbol, &address, &section, &elf, &bias);
	/* The second kind marks instructions and data on Arm. */
	if (!name || !*name || name[0] == '$' || !strncmp(name, ".L", 2))
		return false;

	type = GELF_ST_TYPE(symbol.st_info);
	if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
	    section == SHN_UNDEF || !gelf_getshdr(elf_getscn(elf, section), &header) ||
	    !(header.sh_flags & SHF_EXECINSTR))
		return false;

	*function = (struct function){
		.start = address,
		.end = symbol.st_size ? address + symbol.st_size :
					header.sh_addr + bias + header.sh_size,
		/* A version follows as @VERSION or @@VERSION. */
		.name = checked(strndup(name, strcspn(name + 1, "@") + 1)),
		.is_label = !symbol.st_size,
		.is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL,
	};
	return true;
}

/* Of the names for one address, the one that its callers would use comes first. */
static int compare_functions(const void *first, const void *second)
{
	const struct function *a = first, *b = second;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return a->is_label - b->is_label ?:
	       a->is_local - b->is_local ?:
	       (int)strspn(a->name, "_") - (int)strspn(b->name, "_") ?:
	       (int)strlen(a->name) - (int)strlen(b->name) ?:
	       strcmp(a->name, b->name);
}

/* A label names what follows it only if the table is whole, so that the next function is in it. */
static void drop_aliases_and_labels(struct symbols *symbols, bool table_is_whole)
{
	struct function *functions = symbols->functions, *last = NULL;
	size_t nr = 0;

	for (size_t i = 0; i < symbols->nr_functions; i++) {
		struct function *next = &functions[i];
		bool is_inside = last && !last->is_label && next->start < last->end;

		if ((last && next->start == last->start) || (is_inside && next->end <= last->end) ||
		    (next->is_label && (is_inside || !table_is_whole))) {
			free(next->name);
			continue;
		}
		last = &functions[nr++];
		*last = *next;
	}
	symbols->nr_functions = nr;
}

struct symbols *symbols__read(Dwfl_Module *module)
{
	struct symbols *symbols = checked(calloc(1, sizeof(*symbols)));
	int nr = max(dwfl_module_getsymtab(module), 0);
	bool table_is_whole = false;
	size_t nr_sections = 0;
	GElf_Addr bias = 0;
	Elf *elf = dwfl_module_getelf(module, &bias);

	elf_getshdrnum(elf, &nr_sections);
	symbols->functions = checked(calloc(nr + nr_sections + 1, sizeof(*symbols->functions)));
	for (int i = 0; i < nr; i++) {
		struct function *function = &symbols->functions[symbols->nr_functions];

		if (read_function(module, i, function)) {
			table_is_whole |= function->is_local;
			symbols->nr_functions++;
		}
	}
	read_plts(symbols, elf, bias);
	read_segments(symbols, elf, bias);

	qsort(symbols->functions, symbols->nr_functions, sizeof(*symbols->functions),
	      compare_functions);
	drop_aliases_and_labels(symbols, table_is_whole);
	symbols->functions = checked(reallocarray(symbols->functions, symbols->nr_functions + 1,
						  sizeof(*symbols->functions)));
	return symbols;
}

u64 symbols__address(const struct symbols *symbols, u64 offset)
{
	for (size_t i = 0; i < symbols->nr_segments; i++) {
		const struct segment *segment = &symbols->segments[i];

		if (offset - segment->offset < segment->size)
			return segment->address + (offset - segment->offset);
	}
	return 0;
}

const char *symbols__name(const struct symbols *symbols, u64 address)
{
	size_t low = 0, high = symbols->nr_functions;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symbols->functions[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < symbols->functions[low - 1].end ? symbols->functions[low - 1].name :
								  NULL;
}
