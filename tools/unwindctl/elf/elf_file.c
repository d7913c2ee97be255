// SPDX-License-Identifier: GPL-2.0
/* Opens an untrusted ELF file, checks its headers, and reads its segments and sections. */
#include <sys/stat.h>
#include <unistd.h>

#include <unwind_user/helper.h>

#include "elf_file.h"

static bool holds(const struct elf_file *file, u64 offset, u64 size)
{
	return offset <= file->size && size <= file->size - offset;
}

static bool check_type(u16 type, struct error *error)
{
	switch (type) {
	case ET_EXEC:
	case ET_DYN:
		return true;
	case ET_REL:
		return fail(error, "a relocatable object: link it first");
	case ET_CORE:
		return fail(error, "a core dump, not an executable or a library");
	default:
		return fail(error, "not an executable or a library (ELF type %u)", type);
	}
}

static bool read_header(struct elf_file *file, struct error *error)
{
	elf_version(EV_CURRENT);
	file->elf = elf_begin(file->fd, ELF_C_READ, NULL);
	if (!file->elf)
		return fail(error, "cannot read the ELF header: %s", elf_errmsg(-1));
	if (elf_kind(file->elf) != ELF_K_ELF)
		return fail(error, "not an ELF file");
	if (!gelf_getehdr(file->elf, &file->header))
		return fail(error, "malformed ELF header: %s", elf_errmsg(-1));
	if (!check_type(file->header.e_type, error))
		return false;

	file->big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
	file->is_generated = file->header.e_ident[EI_OSABI] == UW_GENERATED_OSABI;
	file->arch = arch_find(file->header.e_machine,
			       gelf_fsize(file->elf, ELF_T_ADDR, 1, EV_CURRENT), file->big_endian,
			       error);
	return file->arch;
}

static bool map_code(struct elf_file *file, struct error *error)
{
	struct code_map *code = &file->code;
	u64 end = 0;

	if (elf_getphdrnum(file->elf, &file->nr_segments))
		return fail(error, "malformed program headers: %s", elf_errmsg(-1));
	if (!file->nr_segments)
		return fail(error, "no program headers");

	code->segments = calloc(file->nr_segments, sizeof(*code->segments));
	if (!code->segments)
		return fail(error, "out of memory");

	for (size_t i = 0; i < file->nr_segments; i++) {
		GElf_Phdr segment;

		if (!gelf_getphdr(file->elf, i, &segment))
			return fail(error, "malformed program headers: %s", elf_errmsg(-1));
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) || !segment.p_filesz)
			continue;
		if (!holds(file, segment.p_offset, segment.p_filesz))
			return fail(error, "truncated: the code ends after the file does");
		if (segment.p_vaddr < end ||
		    __builtin_add_overflow(segment.p_vaddr, segment.p_filesz, &end))
			return fail(error, "malformed program headers: code segments overlap");

		code->segments[code->nr++] = (struct code_segment){
			.start = segment.p_vaddr,
			.end = end,
			.offset = segment.p_offset,
		};
	}
	return true;
}

/* @fd need not be a regular file, and stays the caller's. Close @file only after success. */
bool elf_file_open(struct elf_file *file, int fd, struct error *error)
{
	struct stat status;

	if (fstat(fd, &status))
		return fail(error, "cannot read: %s", strerror(errno));

	*file = (struct elf_file){ .fd = fd, .size = status.st_size };
	if (file->size < sizeof(Elf32_Ehdr))
		return fail(error, "not an ELF file");
	if (read_header(file, error) && map_code(file, error))
		return true;

	elf_file_close(file);
	return false;
}

void elf_file_close(struct elf_file *file)
{
	free(file->code.segments);
	elf_end(file->elf);
}

static bool read_exactly(const struct elf_file *file, u64 offset, u64 size, u8 *room,
			 struct error *error)
{
	for (u64 done = 0; done < size;) {
		ssize_t got = pread(file->fd, room + done, size - done, offset + done);

		if (got <= 0)
			return fail(error, "cannot read: %s",
				    got ? strerror(errno) : "the file has shrunk");
		done += got;
	}
	return true;
}

/* Appends @size bytes of the file to @bytes. */
bool elf_file_read(const struct elf_file *file, u64 offset, u64 size, struct buffer *bytes,
		   struct error *error)
{
	u8 *room;

	if (!holds(file, offset, size))
		return fail(error, "truncated: the headers point past the end of the file");
	room = buffer_extend(bytes, size);
	if (!room)
		return fail(error, "out of memory");
	return read_exactly(file, offset, size, room, error);
}

/* Return: whether the bytes are in one executable segment, and could be read. */
bool elf_file_read_code(const struct elf_file *file, u64 address, size_t size, u8 *code)
{
	const struct code_segment *segment = code_map_find(&file->code, address);
	struct error ignored;

	return segment && size <= segment->end - address &&
	       read_exactly(file, segment->offset + (address - segment->start), size, code,
			    &ignored);
}

/* Finds the first segment of a type. */
bool elf_file_segment(const struct elf_file *file, u32 type, GElf_Phdr *segment)
{
	for (size_t i = 0; i < file->nr_segments; i++) {
		if (gelf_getphdr(file->elf, i, segment) && segment->p_type == type)
			return true;
	}
	return false;
}

/* Finds the segment that loads @address from the file. */
bool elf_file_load_segment(const struct elf_file *file, u64 address, GElf_Phdr *segment)
{
	for (size_t i = 0; i < file->nr_segments; i++) {
		if (gelf_getphdr(file->elf, i, segment) && segment->p_type == PT_LOAD &&
		    address - segment->p_vaddr < segment->p_filesz)
			return true;
	}
	return false;
}

/* Return: whether the bytes at @address are in the file, and could be read. */
bool elf_file_read_at(const struct elf_file *file, u64 address, size_t size, void *bytes)
{
	struct error ignored;
	GElf_Phdr segment;

	return elf_file_load_segment(file, address, &segment) &&
	       size <= segment.p_filesz - (address - segment.p_vaddr) &&
	       holds(file, segment.p_offset, segment.p_filesz) &&
	       read_exactly(file, segment.p_offset + (address - segment.p_vaddr), size, bytes,
			    &ignored);
}

/* A program runs without section headers, so broken ones count as absent. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *section)
{
	size_t size = strlen(name) + 1, names_index;
	Elf_Scn *scn = NULL;
	Elf_Data *names;

	if (elf_getshdrstrndx(file->elf, &names_index))
		return NULL;

	/* Not elf_strptr(), which may search the whole table for a terminator on each call. */
	names = elf_rawdata(elf_getscn(file->elf, names_index), NULL);
	if (!names || !names->d_buf || names->d_size < size)
		return NULL;

	while ((scn = elf_nextscn(file->elf, scn)) && gelf_getshdr(scn, section)) {
		if (section->sh_name <= names->d_size - size &&
		    !memcmp(names->d_buf + section->sh_name, name, size))
			return scn;
	}
	return NULL;
}
