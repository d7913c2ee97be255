// SPDX-License-Identifier: GPL-2.0
/*
 * print_gaps FILE TABLE: write the extended table, even for a file without CFI,
 * and print each uncovered stretch as "START END REASON".
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>

#include "convert/convert.h"

int main(int argc, char **argv)
{
	struct buffer list = {};
	struct conversion result = { .uncovered = &list };
	const struct uncovered *gaps;
	struct elf_file file;
	struct error error;

	if (argc != 3)
		errx(2, "usage: print_gaps FILE TABLE");
	if (!elf_file_open(&file, open(argv[1], O_RDONLY), &error) ||
	    !convert(&file, true, &result, &error))
		errx(1, "%s", error.text);
	if (!buffer_write(&result.section, creat(argv[2], 0644)))
		err(1, "%s", argv[2]);

	gaps = list.data;
	for (size_t i = 0; i < list.size / sizeof(*gaps); i++)
		printf("%llx %llx %s\n", gaps[i].start, gaps[i].end,
		       uncovered_text(gaps[i].reason));

	buffer_free(&list);
	buffer_free(&result.section);
	elf_file_close(&file);
	return 0;
}
