// SPDX-License-Identifier: GPL-2.0
/* Opens the files that users name: ELF files, the vDSO and saved tables. */
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <unwind_user/table.h>

#include "elf/elf_file.h"
#include "input.h"

#define DELETED	" (deleted)"

/*
 * Copies the vDSO, which all 64-bit processes share, to a memfd. It ends with its section
 * headers.
 */
static int copy_vdso(void)
{
	const Elf64_Ehdr *header = (void *)getauxval(AT_SYSINFO_EHDR);
	struct buffer image = { .data = (void *)header };
	int fd;

	if (!header || header->e_ident[EI_CLASS] != ELFCLASS64) {
		errno = ENOENT;
		return -1;
	}

	image.size = header->e_shoff + header->e_shnum * header->e_shentsize;
	fd = memfd_create("vdso", 0);
	if (fd >= 0 && !buffer_write(&image, fd)) {
		close(fd);
		return -1;
	}
	return fd;
}

static bool is_regular(int fd, struct error *error)
{
	struct stat status;

	if (fstat(fd, &status))
		return fail(error, "%s", strerror(errno));
	if (S_ISDIR(status.st_mode))
		return fail(error, "is a directory");
	return S_ISREG(status.st_mode) || fail(error, "not a regular file");
}

/* Return: a descriptor of a regular file, or -1. */
int input_open(const char *path, struct error *error)
{
	/* Without O_NONBLOCK, a FIFO would hang before it could be refused. */
	int fd = strcmp(path, VDSO_PATH) ? open(path, O_RDONLY | O_NONBLOCK) : copy_vdso();

	if (fd >= 0 && is_regular(fd, error))
		return fd;

	if (fd >= 0)
		close(fd);
	else if (errno == ENOENT && strstr(path, DELETED))
		fail(error, "it was deleted or replaced while in use: name a copy of it");
	else
		fail(error, "%s", strerror(errno));
	return -1;
}

static bool has_sframe_magic(int fd)
{
	u16 magic;

	return pread(fd, &magic, sizeof(magic), 0) == sizeof(magic) &&
	       (le16toh(magic) == SFRAME_MAGIC || be16toh(magic) == SFRAME_MAGIC);
}

/* Recognises the output of "convert --elf": it is not relocatable and has no segments. */
static bool find_wrapped_table(struct elf_file *file, GElf_Shdr *section)
{
	GElf_Ehdr header;
	bool found;

	elf_version(EV_CURRENT);
	file->elf = elf_begin(file->fd, ELF_C_READ, NULL);
	found = file->elf && gelf_getehdr(file->elf, &header) && header.e_type != ET_REL &&
		!header.e_phnum && elf_file_section(file, ".sframe", section) && !section->sh_addr;
	elf_end(file->elf);
	return found;
}

/* Reads the section if the file is one that "convert" wrote, and else leaves @bytes empty. */
bool input_read_saved_table(int fd, struct buffer *bytes, struct error *error)
{
	struct elf_file file = { .fd = fd };
	GElf_Shdr section = {};
	struct stat status;

	if (fstat(fd, &status))
		return fail(error, "%s", strerror(errno));

	file.size = status.st_size;
	if (has_sframe_magic(fd))
		section.sh_size = file.size;
	else if (!find_wrapped_table(&file, &section))
		return true;

	if (section.sh_size > UW_MAX_SECTION_SIZE)
		return fail(error, "the table is larger than %u MiB", UW_MAX_SECTION_SIZE >> 20);
	return elf_file_read(&file, section.sh_offset, section.sh_size, bytes, error);
}
