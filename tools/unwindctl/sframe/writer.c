// SPDX-License-Identifier: GPL-2.0
/*
 * Writes an SFrame version 3 section. A function's type and widths depend on all its rows, so
 * they are held back until it ends. Everything else is encoded as it comes.
 */
#include <endian.h>

#include "rule_set.h"
#include "words.h"
#include "writer.h"

#define MAX_FUNCTION_ROWS	U16_MAX
#define MAX_ROW_SIZE		(sizeof(u32) + 1 + SFRAME_MAX_WORDS * sizeof(u32))

/* Numbered first, so that they are there however many rules follow. */
enum { STOP, ROOT, SIGNAL };
#define GAP	(-1)

struct index_entry {
	u64 start;
	u32 size;
	u32 data;	/* offset in sframe_writer.rows */
};

struct open_function {
	u64 start;
	u64 end;
	u32 nr_rows;
	u8 type;
	u8 repeat;
};

struct sframe_writer {
	const struct arch *arch;
	bool big_endian;
	bool extended;
	bool needs_records;
	bool key_b;
	struct sframe_counts counts;
	struct buffer index;
	struct buffer rows;
	struct open_function function;
	struct uw_table_row open_rows[MAX_FUNCTION_ROWS];
	u8 types[RULE_SET_MAX];		/* sframe_type_for() each rule */
	struct rule_set set;
};

static u8 *put(const struct sframe_writer *writer, u8 *bytes, u64 value, unsigned int width)
{
	value = writer->big_endian ? htobe64(value << (64 - 8 * width)) : htole64(value);
	memcpy(bytes, &value, width);
	return bytes + width;
}

/* Always stores four bytes, clobbering those after the value, to avoid a branch on the width. */
static u8 *put_varying(const struct sframe_writer *writer, u8 *bytes, u32 value, u8 width_log2)
{
	unsigned int width = 1 << width_log2;

	put(writer, bytes, writer->big_endian ? value << (32 - 8 * width) : value, sizeof(value));
	return bytes + width;
}

static int number_rule(struct sframe_writer *writer, const struct uw_rule *rule)
{
	u32 known = writer->set.nr;
	int number = rule_set_add(&writer->set, rule);

	if (writer->set.nr > known)
		writer->types[number] = sframe_type_for(writer->arch, rule);
	return number < 0 ? STOP : number;
}

static int number_standard(struct sframe_writer *writer, struct uw_rule rule)
{
	int number;

	rule.saved = 0;
	number = number_rule(writer, &rule);
	return writer->types[number] == SFRAME_FDE_EXTENDED ? GAP : number;
}

/* Return: the number of what the output will say for @rule, or %GAP. */
static int admit_rule(struct sframe_writer *writer, const struct uw_rule *rule)
{
	int number = writer->extended ? number_rule(writer, rule) : number_standard(writer, *rule);

	if (number == GAP || writer->set.rules[number].kind >= UW_RULE_STOP)
		writer->counts.unexpressed++;
	return number;
}

/* Return: a writer of standard SFrame, or with @extended of what the module reads; or NULL. */
struct sframe_writer *sframe_writer_new(const struct arch *arch, bool extended)
{
	struct sframe_writer *writer = calloc(1, sizeof(*writer));

	if (!writer)
		return NULL;

	writer->arch = arch;
	writer->big_endian = uw_sframe_abi(arch->abi)->big_endian;
	writer->extended = extended;
	rule_set_init(&writer->set);
	number_rule(writer, &(struct uw_rule){ .kind = UW_RULE_STOP });
	number_rule(writer, &(struct uw_rule){ .kind = UW_RULE_ROOT });
	number_rule(writer, &(struct uw_rule){ .kind = UW_RULE_SIGNAL });
	return writer;
}

void sframe_writer_free(struct sframe_writer *writer)
{
	buffer_free(&writer->index);
	buffer_free(&writer->rows);
	free(writer);
}

static u8 *put_row(const struct sframe_writer *writer, u8 *bytes, struct uw_table_row row,
		   u8 start_width_log2)
{
	struct sframe_words words;

	sframe_words_for(writer->arch, writer->function.type, &writer->set.rules[row.rule],
			 row.rule, &words);
	bytes = put_varying(writer, bytes, row.offset, start_width_log2);
	*bytes++ = words.info | words.nr << SFRAME_ROW_COUNT_SHIFT |
		   words.width_log2 << SFRAME_ROW_WIDTH_SHIFT;
	for (unsigned int i = 0; i < words.nr; i++)
		bytes = put_varying(writer, bytes, words.words[i], words.width_log2);
	return bytes;
}

static void put_function(struct sframe_writer *writer)
{
	const struct open_function *function = &writer->function;
	struct index_entry entry = {
		.start = function->start,
		.size = function->end - function->start,
		.data = writer->rows.size,
	};
	u8 width_log2 = sframe_width_log2(writer->open_rows[function->nr_rows - 1].offset);
	bool signal = writer->open_rows[0].rule == SIGNAL;
	u32 nr_rows = signal ? 0 : function->nr_rows;
	u8 *bytes = buffer_extend(&writer->rows, SFRAME_V3_ATTR_SIZE + nr_rows * MAX_ROW_SIZE);

	if (!bytes)
		return;

	put(writer, bytes + SFRAME_V3_ATTR_NR_ROWS, nr_rows, 2);
	bytes[SFRAME_V3_ATTR_INFO] = width_log2 | (function->repeat ? SFRAME_FDE_PCMASK : 0) |
				     (signal ? SFRAME_FDE_SIGNAL : 0) |
				     (writer->key_b ? SFRAME_FDE_KEY_B : 0);
	bytes[SFRAME_V3_ATTR_TYPE] = function->type;
	bytes[SFRAME_V3_ATTR_REPEAT] = function->repeat;
	bytes += SFRAME_V3_ATTR_SIZE;
	for (u32 i = 0; i < nr_rows; i++)
		bytes = put_row(writer, bytes, writer->open_rows[i], width_log2);

	/* Give back the room that the rows did not need. */
	writer->rows.size = bytes - (u8 *)writer->rows.data;
	buffer_append(&writer->index, &entry, sizeof(entry));
	writer->needs_records |= function->type == SFRAME_FDE_EXTENDED;
	writer->counts.functions++;
	writer->counts.rows += nr_rows;
}

/* Says which key the coming functions sign their return addresses with. */
void sframe_choose_key(struct sframe_writer *writer, bool key_b)
{
	writer->key_b = key_b;
}

/* The next range begins a new function. */
void sframe_end_function(struct sframe_writer *writer)
{
	if (writer->function.nr_rows)
		put_function(writer);
	writer->function = (struct open_function){};
}

static void add_row(struct sframe_writer *writer, u64 start, int number)
{
	struct open_function *function = &writer->function;

	if (!function->nr_rows)
		function->start = start;
	else if (writer->open_rows[function->nr_rows - 1].rule == (u32)number)
		return;

	writer->open_rows[function->nr_rows++] = (struct uw_table_row){
		.offset = start - function->start,
		.rule = number,
	};
	function->type = max(function->type, writer->types[number]);
}

/*
 * Gives [@start, @end) a @rule, which is not %UW_RULE_NONE, and is %UW_RULE_SIGNAL only for a
 * whole function. @start is the end of the last range, or above it if the function was ended. A
 * function must be smaller than 4 GiB.
 */
void sframe_add_range(struct sframe_writer *writer, u64 start, u64 end, const struct uw_rule *rule)
{
	int number = admit_rule(writer, rule);

	if (number == GAP || writer->function.nr_rows == MAX_FUNCTION_ROWS)
		sframe_end_function(writer);
	if (number == GAP)
		return;

	add_row(writer, start, number);
	writer->function.end = end;
}

/*
 * Adds [@start, @end) as one function of repeating stubs. @rules has one for each byte of a stub.
 */
void sframe_add_stubs(struct sframe_writer *writer, u64 start, u64 end,
		      const struct uw_rule *rules, u8 stub_size)
{
	sframe_end_function(writer);
	for (unsigned int i = 0; i < stub_size && i < end - start; i++) {
		int number = admit_rule(writer, &rules[i]);

		if (number == GAP) {
			writer->function = (struct open_function){};
			return;
		}
		add_row(writer, start + i, number);
	}
	writer->function.end = end;
	writer->function.repeat = stub_size;
	sframe_end_function(writer);
}

static void put_formula(const struct sframe_writer *writer, u8 *bytes, struct uw_formula formula)
{
	put(writer, bytes + SFRAME_FORMULA_OFFSET, formula.offset, 4);
	bytes[SFRAME_FORMULA_OP] = formula.op;
	bytes[SFRAME_FORMULA_BASE] = formula.base;
}

static void put_record(const struct sframe_writer *writer, u8 *bytes, const struct uw_rule *rule)
{
	put_formula(writer, bytes + SFRAME_EXT_CFA, rule->cfa);
	put_formula(writer, bytes + SFRAME_EXT_RA, rule->ra);
	put_formula(writer, bytes + SFRAME_EXT_FP, rule->fp);
	put_formula(writer, bytes + SFRAME_EXT_SP, rule->sp);
	put(writer, bytes + SFRAME_EXT_CFA_ADDEND, rule->cfa_addend, 4);
	put(writer, bytes + SFRAME_EXT_SAVED, rule->saved, 4);
	bytes[SFRAME_EXT_CFA_INDEX] = rule->cfa_index;
	bytes[SFRAME_EXT_CFA_SCALE] = rule->cfa_scale;
	bytes[SFRAME_EXT_KIND] = rule->kind;
	bytes[SFRAME_EXT_FLAGS] = rule->flags;
}

static void put_header(const struct sframe_writer *writer, u8 *bytes, u32 records_size)
{
	u32 index_size = writer->counts.functions * SFRAME_V3_FDE_SIZE;

	memset(bytes, 0, SFRAME_HDR_SIZE);
	put(writer, bytes + SFRAME_HDR_MAGIC, SFRAME_MAGIC, 2);
	bytes[SFRAME_HDR_VERSION] = 3;
	bytes[SFRAME_HDR_FLAGS] = SFRAME_F_SORTED | SFRAME_F_PCREL;
	bytes[SFRAME_HDR_ABI] = writer->arch->abi;
	bytes[SFRAME_HDR_FIXED_RA] = writer->arch->fixed_ra;
	put(writer, bytes + SFRAME_HDR_NR_FDES, writer->counts.functions, 4);
	put(writer, bytes + SFRAME_HDR_NR_ROWS, writer->counts.rows, 4);
	put(writer, bytes + SFRAME_HDR_ROWS_SIZE, records_size + writer->rows.size, 4);
	put(writer, bytes + SFRAME_HDR_ROWS_OFFSET, index_size, 4);
}

/* The section's address is 0, so a field's address is its offset. */
static void put_index(const struct sframe_writer *writer, u8 *section, u32 records_size)
{
	const struct index_entry *entries = writer->index.data;

	for (size_t i = 0; i < writer->counts.functions; i++) {
		size_t offset = SFRAME_HDR_SIZE + i * SFRAME_V3_FDE_SIZE;
		u8 *fde = section + offset;

		put(writer, fde + SFRAME_V3_FDE_START, entries[i].start - offset, 8);
		put(writer, fde + SFRAME_V3_FDE_LENGTH, entries[i].size, 4);
		put(writer, fde + SFRAME_V3_FDE_DATA, records_size + entries[i].data, 4);
	}
}

/* Appends the whole table, for section address 0, to @section. */
bool sframe_finish(struct sframe_writer *writer, struct buffer *section,
		   struct sframe_counts *counts, struct error *error)
{
	size_t nr_records, records, rows;
	u8 *bytes;

	sframe_end_function(writer);
	nr_records = writer->needs_records ? writer->set.nr : 0;
	records = SFRAME_HDR_SIZE + writer->counts.functions * SFRAME_V3_FDE_SIZE;
	rows = records + nr_records * SFRAME_EXT_SIZE;
	if (rows + writer->rows.size > UW_MAX_SECTION_SIZE)
		return fail(error, "the table would exceed %u MiB", UW_MAX_SECTION_SIZE >> 20);

	bytes = buffer_extend(section, rows + writer->rows.size);
	if (!bytes || writer->index.failed || writer->rows.failed)
		return fail(error, "out of memory");

	put_header(writer, bytes, rows - records);
	put_index(writer, bytes, rows - records);
	for (size_t i = 0; i < nr_records; i++)
		put_record(writer, bytes + records + i * SFRAME_EXT_SIZE, &writer->set.rules[i]);
	if (writer->rows.size)
		memcpy(bytes + rows, writer->rows.data, writer->rows.size);

	*counts = writer->counts;
	return true;
}
