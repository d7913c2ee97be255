// SPDX-License-Identifier: GPL-2.0
/* Finds an instruction's line. A table can only be read from its start. */
#include "cpython.h"

/* An instruction that lies further into its table gets no line. */
#define MAX_TABLE_SIZE	(32UL << 10)
/* Decoding a word takes about as long as this many reads. */
#define DECODING_COST	4
#define NO_LINE		S32_MIN

/* The first byte of a location is 1, its form in four bits, and its length less one in three. */
#define LOCATION_START	0x80
enum { FORM_SAME_LINE = 10, FORM_NO_COLUMNS = 13, FORM_LONG, FORM_NONE };

/* A number has six bits in each byte, the lowest first. Its own lowest bit is the sign. */
#define VARINT_BITS	6
#define VARINT_MORE	BIT(VARINT_BITS)

struct table {
	struct uw_walk *walk;
	unsigned long data;
	unsigned long size;
	unsigned long at;
	unsigned long word;	/* what is left of the last */
	bool failed;
};

/* Return: the next byte, or -1. */
static __always_inline int next_byte(struct table *table)
{
	if (table->at == table->size)
		return -1;

	table->word >>= 8;
	if (table->at % sizeof(long) == 0) {
		unsigned long word;

		table->walk->budget -= DECODING_COST;
		if (!uw_read_heap(table->walk, table->data + table->at, &word)) {
			table->failed = true;
			return -1;
		}
		table->word = word;
	}
	table->at++;
	return (u8)table->word;
}

/* Pairs of the distance in bytes to the next line's start, and the change of line there. */
static s32 decode_lnotab(struct table *table, u32 index)
{
	int distance, change;
	u32 start = 0;
	s32 delta = 0;

	while ((distance = next_byte(table)) >= 0 && (change = next_byte(table)) >= 0) {
		start += distance;
		if (start > index)
			return delta;
		delta += (s8)change;
	}
	return table->size < MAX_TABLE_SIZE ? delta : NO_LINE;
}

/* Pairs of a range's size in bytes and its change of line, which is -128 if it has no line. */
static s32 decode_linetable(struct table *table, u32 index)
{
	int size, change;
	s32 delta = 0;
	u32 end = 0;

	while ((size = next_byte(table)) >= 0 && (change = next_byte(table)) >= 0) {
		bool has_line = (s8)change != -128;

		end += size;
		delta += has_line ? (s8)change : 0;
		if (end / 2 > index)
			return has_line ? delta : NO_LINE;
	}
	return NO_LINE;
}

static __always_inline u32 next_signed(struct table *table)
{
	unsigned int shift;
	u32 value = 0;
	int byte;

	for (shift = 0; shift < 32 && (byte = next_byte(table)) >= 0; shift += VARINT_BITS) {
		value |= (u32)(byte & (VARINT_MORE - 1)) << shift;
		if (!(byte & VARINT_MORE))
			break;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

static s32 decode_locations(struct table *table, u32 index)
{
	u32 delta = 0, end = 0;
	int byte;

	while ((byte = next_byte(table)) >= 0) {
		unsigned int form = byte >> 3 & 15;

		/* The other bytes are columns. */
		if (!(byte & LOCATION_START))
			continue;

		if (form == FORM_NO_COLUMNS || form == FORM_LONG)
			delta += next_signed(table);
		else if (form > FORM_SAME_LINE && form < FORM_NO_COLUMNS)
			delta += form - FORM_SAME_LINE;
		end += (byte & 7) + 1;
		if (end > index)
			return form == FORM_NONE ? NO_LINE : delta;
	}
	return NO_LINE;
}

/**
 * uw_py_find_line() - find the line of an instruction
 * @reader: the collection
 * @object: the bytes object with the code's lines
 * @index: of the instruction, in the table's own unit
 * @line: the code's first line; gets the instruction's, or 0 if that has none
 *
 * Return: how many of the table's bytes that depends on; or -1 if they could not be read.
 */
long uw_py_find_line(struct uw_py_reader *reader, unsigned long object, u32 index, u32 *line)
{
	struct table table = { reader->walk, object + reader->py->bytes_data };
	unsigned long size;
	s32 delta;

	if (!uw_py_read(reader->walk, object, &reader->py->bytes_size, &size, 1))
		return -1;

	table.size = min(size, MAX_TABLE_SIZE);
	if (reader->py->lines == UW_PY_LINES_LOCATIONS)
		delta = decode_locations(&table, index);
	else if (reader->py->lines == UW_PY_LINES_LINETABLE)
		delta = decode_linetable(&table, index);
	else
		delta = decode_lnotab(&table, index);

	*line += delta;
	if (delta == NO_LINE || (s32)*line < 0)
		*line = 0;
	return table.failed ? -1 : table.at;
}
