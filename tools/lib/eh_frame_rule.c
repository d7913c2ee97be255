// SPDX-License-Identifier: GPL-2.0
/* Converts one row of a loaded object's .eh_frame, with the converter's own interpreter. */
#include <dwarf.h>

#include "cfi/cfi.h"
#include "library.h"

#define HDR_VERSION	1
/* The only encoding of the search table that linkers write. */
#define TABLE_ENCODING	(DW_EH_PE_datarel | DW_EH_PE_sdata4)

/* Both are relative to .eh_frame_hdr. */
struct hdr_entry {
	s32 start;
	s32 fde;
} __packed;

/* Return: the address of the last FDE that starts at or before @address, or 0. */
static u64 search_hdr(u64 base, u64 address)
{
	struct reader hdr = reader_at(base);
	u8 version = read_byte(&hdr);
	u8 section_encoding = read_byte(&hdr);
	u8 count_encoding = read_byte(&hdr);
	const struct hdr_entry *entry;
	u64 nr;

	if (version != HDR_VERSION || read_byte(&hdr) != TABLE_ENCODING)
		return 0;

	read_pointer(&hdr, section_encoding, base);
	nr = read_pointer(&hdr, count_encoding, base);
	if (hdr.failed || !nr)
		return 0;

	for (entry = (const void *)hdr.next; nr > 1; nr -= nr / 2)
		entry += base + entry[nr / 2].start <= address ? nr / 2 : 0;
	return base + entry->start <= address ? base + entry->fde : 0;
}

/* Parses a CIE. The converter uses libdw for this, which a signal handler cannot call. */
static bool read_cie(u64 address, struct cfi_cie *cie)
{
	struct reader section = reader_at(address), body, data = {};
	unsigned int id_size;
	const char *letters;
	u8 version;

	body = cfi_take_entry(&section, &id_size);
	if (read_unsigned(&body, id_size))
		return false;

	version = read_byte(&body);
	letters = (const char *)body.next;
	if ((version != 1 && version != 3) ||
	    !reader_skip(&body, strnlen(letters, reader_left(&body)) + 1))
		return false;

	*cie = (struct cfi_cie){ .arch = own_arch };
	cie->code_factor = read_uleb128(&body);
	cie->data_factor = read_sleb128(&body);
	cie->ra_column = version == 1 ? read_byte(&body) : read_uleb128(&body);
	if (*letters == 'z')
		data = read_block(&body);
	return cfi_read_augmentation(cie, letters, data) && cfi_prepare_cie(cie, body);
}

static struct uw_rule rule_in_row(const struct cfi_row *row, u64 address)
{
	struct uw_rule rule = row->rule;

	if (row->stubs.size && address % row->stubs.size >= row->stubs.push_end)
		rule.cfa.offset += row->stubs.pushed;

	/* Where a leaf for s390x keeps SP in another register, GCC's CFA may be wrong. */
	if (row->saved_sp.op == UW_OP_VALUE && row->saved_sp.base != UW_BASE_CFA)
		rule.cfa = UW_VALUE(row->saved_sp.base, row->saved_sp.offset + own_arch->entry_cfa);
	return rule;
}

bool eh_frame_rule(const struct dl_find_object *object, u64 address, struct uw_rule *rule)
{
	u64 fde = object->dlfo_eh_frame ? search_hdr((u64)object->dlfo_eh_frame, address) : 0;
	struct reader section = reader_at(fde), body;
	u64 id_address, start, size;
	unsigned int id_size;
	struct cfi_cie cie;
	struct cfi_run run;
	struct cfi_row row;

	if (!fde)
		return false;

	body = cfi_take_entry(&section, &id_size);
	id_address = reader_address(&body);
	if (!read_cie(id_address - read_unsigned(&body, id_size), &cie) ||
	    !cfi_read_fde_head(&cie, &body, &start, &size) || address - start >= size)
		return false;

	cfi_start(&run, &cie, body, start, start + size);
	while (cfi_next_row(&run, &row)) {
		if (address < row.end) {
			*rule = rule_in_row(&row, address);
			return true;
		}
	}
	return false;
}
