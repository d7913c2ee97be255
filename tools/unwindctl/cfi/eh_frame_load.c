// SPDX-License-Identifier: GPL-2.0
/* Finds a file's .eh_frame by its section header, .eh_frame_hdr or its content, and reads it. */
#include <dwarf.h>

#include <unwind_user/table.h>

#include "eh_frame.h"

#define HDR_VERSION	1
/* How much is read at first, to see whether .eh_frame begins somewhere. */
#define FIRST_TRY	(64 << 10)

struct extent {
	u64 address;
	u64 offset;
	u64 size;
};

static bool add_slack(struct buffer *bytes, struct error *error)
{
	void *slack = buffer_extend(bytes, EH_FRAME_SLACK);

	if (!slack)
		return fail(error, "out of memory");
	memset(slack, 0, EH_FRAME_SLACK);
	return true;
}

static bool read_extent(const struct elf_file *file, const char *name, struct extent extent,
			struct buffer *bytes, struct reader *reader, struct error *error)
{
	if (extent.size > UW_MAX_SECTION_SIZE)
		return fail(error, "%s is larger than %u MiB", name, UW_MAX_SECTION_SIZE >> 20);
	if (!elf_file_read(file, extent.offset, extent.size, bytes, error) ||
	    !add_slack(bytes, error))
		return false;

	*reader = elf_file_reader(file, bytes->data, extent.size, extent.address);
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

/* Return: the size of the entries that @section begins with, up to the first that is no entry. */
static u64 measure_entries(struct reader section)
{
	u64 start = reader_address(&section), end = start;

	for (;;) {
		u64 id_offset = reader_address(&section) + sizeof(u32) - start;
		unsigned int id_size;
		struct reader entry = cfi_take_entry(&section, &id_size);

		/* An FDE's ID is the distance back to its CIE. */
		if (id_size != sizeof(u32) || reader_left(&entry) % sizeof(u32) ||
		    read_unsigned(&entry, id_size) > id_offset || entry.failed)
			return end - start;
		end = reader_address(&section);
	}
}

/* Keeps in @context the longest run of entries that begins with a CIE. This one's ID is at @id. */
static bool try_cie(const struct elf_file *file, u64 id, void *context)
{
	struct extent *best = context, found = { .address = id - sizeof(u32) };
	struct buffer bytes = {};
	struct error ignored;
	struct reader rest;
	GElf_Phdr load;

	if (found.address - best->address < best->size ||
	    !elf_file_load_segment(file, found.address, &load))
		return false;

	found.offset = load.p_offset + (found.address - load.p_vaddr);
	/* Twice as much each time, so that a false start costs little. */
	for (u64 size = FIRST_TRY, left = load.p_filesz - (found.address - load.p_vaddr), tried = 0;
	     tried < left && found.size >= tried / 2; size *= 2) {
		tried = min(size, left);
		bytes.size = 0;
		if (!read_extent(file, "", (struct extent){ found.address, found.offset, tried },
				 &bytes, &rest, &ignored))
			break;
		found.size = measure_entries(rest);
	}
	buffer_free(&bytes);

	if (found.size > best->size)
		*best = found;
	return false;
}

static bool locate(const struct elf_file *file, struct extent *extent, struct error *error)
{
	/* A CIE's ID, its version, and the first letter of its augmentation */
	static const u8 cie_head[] = { 0, 0, 0, 0, 1, 'z' };
	GElf_Phdr segment;
	GElf_Shdr header;

	if (elf_file_section(file, ".eh_frame", &header)) {
		if (header.sh_type == SHT_NOBITS)
			return fail(error, "a separate debug file: its .eh_frame has no contents");
		*extent = (struct extent){ header.sh_addr, header.sh_offset, header.sh_size };
	} else if (elf_file_segment(file, PT_GNU_EH_FRAME, &segment) && segment.p_filesz) {
		return locate_by_hdr(file, &segment, extent, error);
	} else if (!elf_file_has_sections(file) && !file->is_generated) {
		/* A static program has no .eh_frame_hdr. */
		elf_file_search(file, cie_head, sizeof(cie_head), try_cie, extent);
	}
	return true;
}

/*
 * Reads @file's CFI into @bytes, which starts empty and which the caller frees whatever the result.
 * It sets the architecture and the sections of @eh_frame; those that the file lacks are empty.
 */
bool eh_frame_load(const struct elf_file *file, struct buffer *bytes, struct eh_frame *eh_frame,
		   struct error *error)
{
	struct extent extent = {};
	size_t debug_start, debug_size;
	GElf_Shdr header;

	eh_frame->arch = file->arch;
	if (!locate(file, &extent, error) ||
	    !read_extent(file, ".eh_frame", extent, bytes, &eh_frame->section, error))
		return false;

	/* Go's .debug_frame does not know where stacks are switched, or where they end. */
	debug_start = bytes->size;
	if (!elf_file_section(file, ".go.buildinfo", &header))
		eh_frame->nr_malformed += !elf_file_read_debug(file, "debug_frame",
							       UW_MAX_SECTION_SIZE, bytes);
	debug_size = bytes->size - debug_start;
	if (!add_slack(bytes, error) || bytes->failed)
		return fail(error, "out of memory");

	eh_frame->section = elf_file_reader(file, bytes->data, extent.size, extent.address);
	eh_frame->debug_section = elf_file_reader(file, bytes->data + debug_start, debug_size, 0);
	return true;
}
