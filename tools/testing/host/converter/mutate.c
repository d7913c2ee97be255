// SPDX-License-Identifier: GPL-2.0
/*
 * mutate FILE SEED ROUNDS: damage the file and convert it, again and again. The
 * converter must name a cause, or write a table that the module would accept.
 */
#include <err.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "convert/convert.h"
#include "load_table.h"

#define MAX_CHANGES	6

struct span {
	size_t offset;
	size_t size;
};

/* The converter reads little of a file, so damage only the parts that it reads. */
static size_t find_targets(int fd, struct span *targets)
{
	struct elf_file file;
	struct error error;
	GElf_Phdr segment;
	GElf_Shdr section;
	size_t nr = 0;

	if (!elf_file_open(&file, fd, &error))
		errx(1, "%s", error.text);

	targets[nr++] = (struct span){ 0, file.size };
	targets[nr++] = (struct span){ 0, sizeof(GElf_Ehdr) + file.nr_segments * sizeof(segment) };
	if (file.header.e_shnum)
		targets[nr++] = (struct span){ file.header.e_shoff,
					       file.size - file.header.e_shoff };
	if (elf_file_section(&file, ".text", &section))
		targets[nr++] = (struct span){ section.sh_offset, section.sh_size };
	if (elf_file_section(&file, ".eh_frame", &section))
		targets[nr++] = (struct span){ section.sh_offset, section.sh_size };
	else if (elf_file_section(&file, ".gopclntab", &section))
		targets[nr++] = (struct span){ section.sh_offset, section.sh_size };
	else if (elf_file_segment(&file, PT_GNU_EH_FRAME, &segment))
		targets[nr++] = (struct span){ segment.p_offset, 4 * segment.p_filesz };
	if (elf_file_section(&file, ".debug_frame", &section))
		targets[nr++] = (struct span){ section.sh_offset, section.sh_size };
	elf_file_close(&file);
	return nr;
}

static void overwrite(int fd, const void *data, size_t size, size_t offset)
{
	if (pwrite(fd, data, size, offset) != (ssize_t)size)
		err(1, "pwrite");
}

static void damage(int fd, struct span target)
{
	static const u64 extremes[] = { 0, 1, 0x7fffffff, 0x8080808080808080, -16, -1 };
	size_t offset = target.offset + random() % target.size;
	u64 extreme = extremes[random() % ARRAY_SIZE(extremes)];
	u8 byte = random();

	if (random() % 4)
		overwrite(fd, &byte, 1, offset);
	else
		overwrite(fd, &extreme, 1 << random() % 4, offset);
}

/* Return: whether it was converted. */
static bool try_conversion(int fd, bool extended, long round)
{
	struct conversion result = {};
	struct uw_table *table = NULL;
	struct error error = {};
	struct elf_file file;
	enum uw_fault fault;
	bool ok;

	ok = elf_file_open(&file, fd, &error);
	if (ok) {
		ok = convert(&file, extended, &result, &error);
		elf_file_close(&file);
	}
	if (!ok && !error.text[0])
		errx(1, "round %ld: refused without a cause", round);

	/* Damaged segments may lie further apart than one table can span. */
	fault = ok ? build_table(&result.section, &table) : UW_OK;
	if (fault && fault != UW_FAULT_TOO_BIG)
		errx(1, "round %ld: %s", round, uw_faults[fault].text);

	uw_table_free(table);
	buffer_free(&result.section);
	return ok;
}

int main(int argc, char **argv)
{
	int fd = memfd_create("mutant", 0);
	long rounds, converted = 0;
	struct buffer original;
	struct span targets[6];
	size_t nr_targets;

	if (argc != 4)
		errx(2, "usage: mutate FILE SEED ROUNDS");
	original = read_file(argv[1]);
	srandom(strtoul(argv[2], NULL, 0));
	rounds = strtol(argv[3], NULL, 0);

	overwrite(fd, original.data, original.size, 0);
	nr_targets = find_targets(fd, targets);
	for (long round = 0; round < rounds; round++) {
		/* The last target, the CFI or else the code, gets every other round. */
		struct span target = targets[random() % 2 ? nr_targets - 1 : random() % nr_targets];

		overwrite(fd, original.data, original.size, 0);
		for (int i = random() % MAX_CHANGES; i >= 0; i--)
			damage(fd, target);
		if (ftruncate(fd, random() % 32 ? original.size : random() % original.size))
			err(1, "ftruncate");
		converted += try_conversion(fd, round % 2, round);
	}
	printf("converted=%ld refused=%ld\n", converted, rounds - converted);
	buffer_free(&original);
	return 0;
}
