// SPDX-License-Identifier: GPL-2.0
/* Reads a debug section, which may be compressed in ELF's way or in GNU's older one. */
#include <stdio.h>

#include "elf_file.h"

/* The size follows, as a big-endian number. */
#define GNU_MAGIC	"ZLIB"

/* libelf keeps the result, so a second call finds no magic. */
static bool decompress_gnu(Elf_Scn *scn, size_t max_size)
{
	Elf_Data *data = elf_getdata(scn, NULL);
	struct reader head;

	if (!data || !data->d_buf)
		return false;
	if (data->d_size < strlen(GNU_MAGIC) || memcmp(data->d_buf, GNU_MAGIC, strlen(GNU_MAGIC)))
		return true;

	head = reader_of(data->d_buf, data->d_size, 0, true);
	reader_skip(&head, strlen(GNU_MAGIC));
	return read_unsigned(&head, sizeof(u64)) <= max_size && elf_compress_gnu(scn, 0, 0) >= 0;
}

static bool decompress(Elf_Scn *scn, size_t max_size)
{
	GElf_Chdr header;

	return gelf_getchdr(scn, &header) && header.ch_size <= max_size &&
	       elf_compress(scn, 0, 0) >= 0;
}

/*
 * Appends the section ".@name" to @bytes, if there is one.
 * Return: false if it is larger than @max_size, or cannot be read.
 */
bool elf_file_read_debug(const struct elf_file *file, const char *name, size_t max_size,
			 struct buffer *bytes)
{
	char plain_name[32], gnu_name[32];
	Elf_Scn *plain, *scn;
	GElf_Shdr header;
	Elf_Data *data;

	snprintf(plain_name, sizeof(plain_name), ".%s", name);
	snprintf(gnu_name, sizeof(gnu_name), ".z%s", name);
	plain = elf_file_section(file, plain_name, &header);
	scn = plain ?: elf_file_section(file, gnu_name, &header);
	if (!scn || header.sh_type == SHT_NOBITS || !header.sh_size)
		return true;
	if (header.sh_size > max_size)
		return false;

	if (header.sh_flags & SHF_COMPRESSED ? !decompress(scn, max_size) :
					       !plain && !decompress_gnu(scn, max_size))
		return false;

	data = elf_getdata(scn, NULL);
	if (data && data->d_buf)
		buffer_append(bytes, data->d_buf, data->d_size);
	return data;
}
