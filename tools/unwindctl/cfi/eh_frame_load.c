// SPDX-License-Identifier: GPL-2.0
/* Finds a file's .eh_frame, by its section header or by .eh_frame_hdr, and reads it. */
#include <dwarf.h>

#include <unwind_user/table.h>

#include "eh_frame.h"

#define HDR_VERSION	1

struct extent {
	u64 address;
	u64 offset;
	u64 size;
};

static bool read_extent(const struct elf_file *file, const char *name, struct extent extent,
			struct buffer *bytes, struct reader *reader, struct error *error)
{
	void *slack;

	if (extent.size > UW_MAX_SECTION_SIZE)
		return fail(error, "%s is larger than %u MiB", name, UW_MAX_SECTION_SIZE >> 20);
	if (!elf_file_read(file, extent.offset, extent.size, bytes, error))
		return false;

	slack = buffer_extend(bytes, EH_FRAME_SLACK);
	if (!slack)
		return fail(error, "out of memory");
	memset(slack, 0, EH_FRAME_SLACK);

	*reader = reader_of(bytes->data, extent.size, extent.address, file->big_endian);
	return true;
}

/* Gives the section's address, and that of its last FDE or 0 if the header has no table. */
static bool parse_hdr(struct reader hdr, u64 *address, u64 *last_fde)
{
	u64 base = reader_address(&hdr), count = 0;
	u8 version = read_byte(&hdr);
	u8 address_encoding = read_byte(&hdr);
	u8 count_encoding = read_byte(&hdr);
	u8 table_encoding = read_byte(&hdr);

	*address = read_pointer(&hdr, address_encoding, base);
	if (count_encoding != DW_EH_PE_omit && table_encoding != DW_EH_PE_omit)
		count = read_pointer(&hdr, count_encoding, base);

	for (*last_fde = 0; count && !hdr.failed; count--) {
		read_pointer(&hdr, table_encoding, base);
		*last_fde = max(*last_fde, read_pointer(&hdr, table_encoding, base));
	}
	return version == HDR_VERSION && !hdr.failed;
}

/* Ends @extent after the last FDE: .eh_frame_hdr gives no size, and ld.so has no terminator. */
static bool end_after_fde(const struct elf_file *file, struct extent *extent, u64 fde_address,
			  struct error *error)
{
	u64 position = fde_address - extent->address;
	struct buffer bytes = {};
	bool ok;

	if (position >= extent->size)
		return fail(error, "malformed .eh_frame_hdr: an FDE lies outside .eh_frame");

	ok = elf_file_read(file, extent->offset + position, sizeof(u32), &bytes, error);
	if (ok) {
		struct reader fde = reader_of(bytes.data, bytes.size, 0, file->big_endian);
		u64 length = read_unsigned(&fde, sizeof(u32));

		extent->size = min(extent->size, position + sizeof(u32) + length);
	}
	buffer_free(&bytes);
	return ok;
}

static bool locate_by_hdr(const struct elf_file *file, const GElf_Phdr *segment,
			  struct extent *extent, struct error *error)
{
	struct extent hdr_extent = { segment->p_vaddr, segment->p_offset, segment->p_filesz };
	struct buffer bytes = {};
	struct reader hdr;
	u64 last_fde = 0;
	GElf_Phdr load;
	bool ok;

	ok = read_extent(file, ".eh_frame_hdr", hdr_extent, &bytes, &hdr, error);
	if (ok && !parse_hdr(hdr, &extent->address, &last_fde))
		ok = fail(error, "malformed .eh_frame_hdr");
	buffer_free(&bytes);
	if (!ok)
		return false;

	if (!elf_file_load_segment(file, extent->address, &load))
		return fail(error, "malformed .eh_frame_hdr: .eh_frame is in no segment");
	extent->offset = load.p_offset + (extent->address - load.p_vaddr);
	extent->size = load.p_filesz - (extent->address - load.p_vaddr);
	return !last_fde || end_after_fde(file, extent, last_fde, error);
}

/*
 * Reads @file's .eh_frame into @bytes, which starts empty and which the caller frees whatever the
 * result. @section is set for &struct eh_frame, and is empty if the file has no .eh_frame.
 */
bool eh_frame_load(const struct elf_file *file, struct buffer *bytes, struct reader *section,
		   struct error *error)
{
	struct extent extent = {};
	GElf_Phdr segment;
	GElf_Shdr header;

	if (elf_file_section(file, ".eh_frame", &header)) {
		if (header.sh_type == SHT_NOBITS)
			return fail(error, "a separate debug file: its .eh_frame has no contents");
		extent = (struct extent){ header.sh_addr, header.sh_offset, header.sh_size };
	} else if (elf_file_segment(file, PT_GNU_EH_FRAME, &segment) && segment.p_filesz) {
		if (!locate_by_hdr(file, &segment, &extent, error))
			return false;
	}
	return read_extent(file, ".eh_frame", extent, bytes, section, error);
}
