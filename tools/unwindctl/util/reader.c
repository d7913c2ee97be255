// SPDX-License-Identifier: GPL-2.0
/* Reads pointers in the DW_EH_PE_* encodings of .eh_frame. */
#include <dwarf.h>

#include "reader.h"

#define FORMAT_MASK	0x0f

static unsigned int pointer_size(const struct reader *reader)
{
	return reader->narrow ? sizeof(u32) : sizeof(u64);
}

static u64 read_number(struct reader *reader, u8 format)
{
	switch (format) {
	case DW_EH_PE_absptr:
	case DW_EH_PE_signed:
		return read_unsigned(reader, pointer_size(reader));
	case DW_EH_PE_uleb128:
		return read_uleb128(reader);
	case DW_EH_PE_sleb128:
		return read_sleb128(reader);
	case DW_EH_PE_udata2:
		return read_unsigned(reader, 2);
	case DW_EH_PE_sdata2:
		return read_signed(reader, 2);
	case DW_EH_PE_udata4:
		return read_unsigned(reader, 4);
	case DW_EH_PE_sdata4:
		return read_signed(reader, 4);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return read_unsigned(reader, 8);
	default:
		reader_fail(reader);
		return 0;
	}
}

/*
 * @data_base is what DW_EH_PE_datarel is relative to. @reader fails on an indirect pointer, which
 * only the loaded program can follow.
 * Return: the address. A stored 0 is a null pointer, whatever it is relative to.
 */
u64 read_pointer(struct reader *reader, u8 encoding, u64 data_base)
{
	u64 base = 0, value;

	switch (encoding & ~FORMAT_MASK) {
	case DW_EH_PE_absptr:
	case DW_EH_PE_textrel:	/* no ABI here gives these two a base */
	case DW_EH_PE_funcrel:
		break;
	case DW_EH_PE_pcrel:
		base = reader_address(reader);
		break;
	case DW_EH_PE_datarel:
		base = data_base;
		break;
	case DW_EH_PE_aligned:
		reader_skip(reader, -reader_address(reader) % pointer_size(reader));
		break;
	default:
		reader_fail(reader);
	}

	value = read_number(reader, encoding & FORMAT_MASK);
	if (!value)
		return 0;
	return reader->narrow ? (u32)(base + value) : base + value;
}
