// SPDX-License-Identifier: GPL-2.0
/* Finds and reads the pclntab of Go 1.18 and later, which strip leaves in the file. */
#include <unwind_user/table.h>

#include "pclntab.h"

#define MAGIC_1_18	0xfffffff0
#define MAGIC_1_20	0xfffffff1
#define WORD		8
#define MAX_NUMBER_SIZE	5

/* The words of the header, after the one with the magic. */
enum {
	HEADER_NR_FUNCTIONS = 1, HEADER_NR_FILES, HEADER_TEXT, HEADER_NAMES, HEADER_UNITS,
	HEADER_FILES, HEADER_DEPTHS, HEADER_FUNCTIONS, HEADER_WORDS
};

/* Offsets in the runtime's moduledata, and in a function's record. */
enum { MODULE_NAMES = 8, MODULE_TEXT = 176 };
enum { FUNCTION_NAME = 4, FUNCTION_DEPTHS = 16 };
enum { FUNCTION_FLAGS_1_18 = 37, FUNCTION_FLAGS_1_20 = 41 };

#define FLAG_WRITES_SP	0x2

struct header {
	u64 address;
	u32 magic;
	u8 instruction_unit;
	u64 words[HEADER_WORDS];
	u64 module;		/* the address of the moduledata, once that is found */
};

static u64 read_word(const struct elf_file *file, u64 address)
{
	u8 bytes[WORD] = {};
	struct reader reader = elf_file_reader(file, bytes, sizeof(bytes), 0);

	if (!elf_file_read_at(file, address, sizeof(bytes), bytes))
		return 0;
	return read_unsigned(&reader, WORD);
}

static bool search_word(const struct elf_file *file, u64 word, match_visitor_t visit, void *context)
{
	word = file->big_endian ? htobe64(word) : htole64(word);
	return elf_file_search(file, &word, sizeof(word), visit, context);
}

/* A relocation has three words: its place, its type and its addend. */
static bool take_addend(const struct elf_file *file, u64 place, void *addend)
{
	u64 type = read_word(file, place + WORD);

	if (type != R_X86_64_RELATIVE && type != R_AARCH64_RELATIVE && type != R_390_RELATIVE)
		return false;
	*(u64 *)addend = read_word(file, place + 2 * WORD);
	return true;
}

/* lld leaves a pointer's place empty, where other linkers repeat the addend. */
static u64 read_address(const struct elf_file *file, u64 place)
{
	u64 address = read_word(file, place);

	if (!address)
		search_word(file, place, take_addend, &address);
	return address;
}

static bool read_header(const struct elf_file *file, u64 address, void *context)
{
	u8 bytes[HEADER_WORDS * WORD] = {};
	struct reader reader = elf_file_reader(file, bytes, sizeof(bytes), 0);
	struct header *header = context;
	u64 *words = header->words;

	if (!elf_file_read_at(file, address, sizeof(bytes), bytes))
		return false;

	header->address = address;
	header->magic = read_unsigned(&reader, sizeof(u32));
	reader_skip(&reader, 2);
	header->instruction_unit = read_byte(&reader);
	if ((header->magic != MAGIC_1_18 && header->magic != MAGIC_1_20) ||
	    read_byte(&reader) != WORD || !header->instruction_unit)
		return false;

	for (int i = 1; i < HEADER_WORDS; i++)
		words[i] = read_unsigned(&reader, WORD);
	return words[HEADER_NAMES] >= sizeof(bytes) && words[HEADER_NAMES] < words[HEADER_UNITS] &&
	       words[HEADER_UNITS] <= words[HEADER_DEPTHS] &&
	       words[HEADER_DEPTHS] <= words[HEADER_FUNCTIONS] &&
	       words[HEADER_FUNCTIONS] < UW_MAX_SECTION_SIZE && words[HEADER_NR_FUNCTIONS];
}

static bool search_header(const struct elf_file *file, u32 magic, struct header *header)
{
	u32 pattern[] = { file->big_endian ? htobe32(magic) : htole32(magic), 0 };

	return elf_file_search(file, pattern, sizeof(magic) + 2, read_header, header);
}

/* Return: whether there is a table. @size gets the most that it can take. */
static bool find_header(const struct elf_file *file, struct header *header, u64 *size)
{
	GElf_Shdr section;
	GElf_Phdr segment;

	if (elf_file_section(file, ".gopclntab", &section) ||
	    elf_file_section(file, ".data.rel.ro.gopclntab", &section)) {
		*size = section.sh_size;
		return read_header(file, section.sh_addr, header);
	}

	/* An external linker merges the section of a position-independent file with others. */
	if (file->is_generated ||
	    (elf_file_has_sections(file) && !elf_file_section(file, ".go.buildinfo", &section)) ||
	    !(search_header(file, MAGIC_1_20, header) || search_header(file, MAGIC_1_18, header)) ||
	    !elf_file_load_segment(file, header->address, &segment))
		return false;

	*size = segment.p_filesz - (header->address - segment.p_vaddr);
	return true;
}

/* The moduledata begins with the header's address, which is at @place or is an addend there. */
static bool take_module(const struct elf_file *file, u64 place, void *context)
{
	struct header *header = context;
	u64 names = header->address + header->words[HEADER_NAMES], addend;

	if (read_word(file, place + MODULE_NAMES) == names)
		header->module = place;
	else if (take_addend(file, place - 2 * WORD, &addend))
		header->module = read_word(file, place - 2 * WORD);
	return header->module;
}

/* Return: the address that the functions are relative to. From Go 1.26 on the header lacks it. */
static u64 find_text(const struct elf_file *file, struct header *header)
{
	GElf_Shdr section;
	u64 text;

	if (elf_file_section(file, ".go.module", &section))
		return read_address(file, section.sh_addr + MODULE_TEXT);

	text = read_address(file, header->address + HEADER_TEXT * WORD);
	if (!text && search_word(file, header->address, take_module, header))
		text = read_address(file, header->module + MODULE_TEXT);
	return text;
}

static struct reader reader_at(const struct pclntab *table, const struct elf_file *file, u64 offset)
{
	struct reader reader = elf_file_reader(file, table->bytes.data, table->bytes.size, 0);

	reader_skip(&reader, offset);
	return reader;
}

static u32 field_at(const struct pclntab *table, const struct elf_file *file, u64 offset, u8 size)
{
	struct reader reader = reader_at(table, file, offset);

	return read_unsigned(&reader, size);
}

/* Return: false for a function that Go knows nothing of, such as one in C. */
static bool read_function(const struct pclntab *table, const struct elf_file *file,
			  const struct header *header, u64 record, struct go_function *function)
{
	u64 flags = header->magic == MAGIC_1_18 ? FUNCTION_FLAGS_1_18 : FUNCTION_FLAGS_1_20;
	u64 name = header->words[HEADER_NAMES] + field_at(table, file, record + FUNCTION_NAME, 4);
	u64 depths = field_at(table, file, record + FUNCTION_DEPTHS, 4);

	if (!depths || header->words[HEADER_DEPTHS] + depths >= table->bytes.size ||
	    name >= header->words[HEADER_UNITS])
		return false;

	function->depths = header->words[HEADER_DEPTHS] + depths;
	function->name = table->bytes.data + name;
	function->writes_sp = field_at(table, file, record + flags, 1) & FLAG_WRITES_SP;
	return true;
}

static bool list_functions(struct pclntab *table, const struct elf_file *file,
			   const struct header *header, u64 text)
{
	u64 base = header->words[HEADER_FUNCTIONS], end = 0;
	struct reader index = reader_at(table, file, base);
	u64 offset = read_unsigned(&index, sizeof(u32));
	struct buffer list = {};

	for (u64 left = header->words[HEADER_NR_FUNCTIONS]; left; left--) {
		u64 record = base + read_unsigned(&index, sizeof(u32));
		u64 next = read_unsigned(&index, sizeof(u32));
		struct go_function function = { .start = text + offset };
		const struct code_segment *segment = code_map_find(&file->code, function.start);

		if (index.failed)
			break;
		if (segment && function.start >= end && next > offset &&
		    read_function(table, file, header, record, &function)) {
			function.size = min(next - offset, segment->end - function.start);
			end = function.start + function.size;
			buffer_append(&list, &function, sizeof(function));
		}
		offset = next;
	}
	table->functions = list.data;
	table->nr_functions = list.size / sizeof(*table->functions);
	return !list.failed;
}

/* Free @table whatever the result. Return: false if it is there, and cannot be read. */
bool pclntab_load(struct pclntab *table, const struct elf_file *file, struct error *error)
{
	struct header header = {};
	u64 size, text;
	char *bytes;

	*table = (struct pclntab){};
	if (file->arch->word != WORD || !find_header(file, &header, &size))
		return true;

	size = min_t(u64, size, UW_MAX_SECTION_SIZE);
	text = find_text(file, &header);
	if (!text || size <= header.words[HEADER_FUNCTIONS] || size > file->size)
		return fail(error, "malformed Go pclntab");

	bytes = buffer_extend(&table->bytes, size);
	if (bytes && !elf_file_read_at(file, header.address, size, bytes))
		return fail(error, "truncated: the Go pclntab ends after its segment does");
	if (!bytes)
		return fail(error, "out of memory");

	/* So that each name ends. */
	bytes[header.words[HEADER_UNITS] - 1] = '\0';
	table->instruction_unit = header.instruction_unit;
	return list_functions(table, file, &header, text) || fail(error, "out of memory");
}

void pclntab_free(struct pclntab *table)
{
	buffer_free(&table->bytes);
	free(table->functions);
}

/* Return: what pclntab_next_row() turns into the first row of @function. */
struct go_row pclntab_before_rows(const struct pclntab *table, const struct go_function *function)
{
	return (struct go_row){
		.end = function->start,
		.depth = -1,
		.rest = reader_of(table->bytes.data + function->depths,
				  table->bytes.size - function->depths, 0, false),
	};
}

/* Each row is the change of the depth, with its sign in the lowest bit, and then its length. */
bool pclntab_next_row(const struct pclntab *table, const struct go_function *function,
		      struct go_row *row)
{
	struct reader pair = row->rest;
	u64 left = function->start + function->size - row->end, length;
	u32 change;

	/* Padded numbers would let many functions share one long run of bytes. */
	pair = reader_take(&pair, min_t(size_t, reader_left(&pair), 2 * MAX_NUMBER_SIZE));
	change = read_uleb128(&pair);
	length = (u64)(u32)read_uleb128(&pair) * table->instruction_unit;
	if (!change || !length || !left || pair.failed)
		return false;

	row->rest.next = pair.next;
	row->start = row->end;
	row->end += min(length, left);
	row->depth = (u32)row->depth + (change & 1 ? ~(change >> 1) : change >> 1);
	return true;
}
