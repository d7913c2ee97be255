/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A cursor over untrusted DWARF bytes. Failure is sticky, and reads then give
 * 0, so a parser may check once after a run of them.
 */
#ifndef _UNWINDCTL_UTIL_READER_H
#define _UNWINDCTL_UTIL_READER_H

#include <unwind_user/port.h>

struct reader {
	const u8 *next;
	const u8 *end;
	u64 end_address;	/* in the program, for pointers relative to themselves */
	bool big_endian;
	bool narrow;		/* a pointer has four bytes */
	bool failed;
};

static inline struct reader reader_of(const void *data, size_t size, u64 address, bool big_endian)
{
	return (struct reader){
		.next = data,
		.end = data + size,
		.end_address = address + size,
		.big_endian = big_endian,
	};
}

static inline size_t reader_left(const struct reader *reader)
{
	return reader->end - reader->next;
}

static inline u64 reader_address(const struct reader *reader)
{
	return reader->end_address - reader_left(reader);
}

static inline void reader_fail(struct reader *reader)
{
	reader->next = reader->end;
	reader->failed = true;
}

static inline bool reader_skip(struct reader *reader, u64 size)
{
	if (size > reader_left(reader)) {
		reader_fail(reader);
		return false;
	}
	reader->next += size;
	return true;
}

/* Splits off the next @size bytes. */
static inline struct reader reader_take(struct reader *reader, u64 size)
{
	struct reader part = *reader;

	if (reader_skip(reader, size)) {
		part.end = reader->next;
		part.end_address = reader_address(reader);
	} else {
		reader_fail(&part);
	}
	return part;
}

static inline u64 read_unsigned(struct reader *reader, unsigned int width)
{
	const u8 *bytes = reader->next;
	u64 value = 0;

	if (!reader_skip(reader, width))
		return 0;
	for (unsigned int i = 0; i < width; i++)
		value = value << 8 | bytes[reader->big_endian ? i : width - 1 - i];
	return value;
}

static inline s64 read_signed(struct reader *reader, unsigned int width)
{
	return sign_extend64(read_unsigned(reader, width), 8 * width - 1);
}

static inline u8 read_byte(struct reader *reader)
{
	return read_unsigned(reader, 1);
}

/* Hand-written assembly pads these, so any length is accepted. */
static inline u64 read_leb128(struct reader *reader, bool is_signed)
{
	unsigned int bits = 0;
	u64 value = 0;
	u8 byte;

	if (!is_signed && reader_left(reader) && *reader->next < 0x80)
		return *reader->next++;

	do {
		byte = read_byte(reader);
		if (bits < 64) {
			value |= (u64)(byte & 0x7f) << bits;
			bits += 7;
		}
	} while (byte & 0x80);

	return is_signed && bits < 64 ? (u64)sign_extend64(value, bits - 1) : value;
}

static inline u64 read_uleb128(struct reader *reader)
{
	return read_leb128(reader, false);
}

static inline s64 read_sleb128(struct reader *reader)
{
	return read_leb128(reader, true);
}

/* A length, and that many bytes. */
static inline struct reader read_block(struct reader *reader)
{
	u64 size = read_uleb128(reader);

	return reader_take(reader, size);
}

u64 read_pointer(struct reader *reader, u8 encoding, u64 data_base);

#endif /* _UNWINDCTL_UTIL_READER_H */
