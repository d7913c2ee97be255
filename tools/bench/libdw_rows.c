// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: libdw_rows FILE
 *
 * The converter's peer: has libdw evaluate, in each row of .eh_frame, the CFA and the
 * registers that a rule has. It writes nothing but the number of rows.
 */
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include <asm/unwind_user_regs.h>

#include "bench.h"

/* Padding ends at a multiple of this, so libdw is not asked about each byte of it. */
#define ALIGNMENT	16

static long count_rows(Dwarf_CFI *cfi, Dwarf_Addr address, Dwarf_Addr end)
{
	static const int saved[] = UW_SAVED_REGS;
	long rows = 0;

	while (address < end) {
		Dwarf_Op room[3], *operations;
		Dwarf_Frame *frame;
		int return_column;
		size_t nr;

		if (dwarf_cfi_addrframe(cfi, address, &frame)) {
			address = (address | (ALIGNMENT - 1)) + 1;
			continue;
		}
		return_column = dwarf_frame_info(frame, NULL, &address, NULL);
		dwarf_frame_cfa(frame, &operations, &nr);
		dwarf_frame_register(frame, return_column, room, &operations, &nr);
		dwarf_frame_register(frame, UW_REG_SP, room, &operations, &nr);
		dwarf_frame_register(frame, UW_REG_FP, room, &operations, &nr);
		for (size_t i = 0; i < sizeof(saved) / sizeof(*saved); i++)
			dwarf_frame_register(frame, saved[i], room, &operations, &nr);
		free(frame);
		rows++;
	}
	return rows;
}

int main(int argc, char **argv)
{
	Elf_Scn *section = NULL;
	Dwarf_CFI *cfi;
	long rows = 0;
	Elf *elf;

	if (argc != 2)
		errx(2, "usage: libdw_rows FILE");

	elf_version(EV_CURRENT);
	elf = elf_begin(open(argv[1], O_RDONLY), ELF_C_READ_MMAP, NULL);
	cfi = dwarf_getcfi_elf(elf);
	if (!cfi)
		errx(1, "%s: libdw finds no CFI", argv[1]);

	while ((section = elf_nextscn(elf, section))) {
		GElf_Shdr header;

		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
			rows += count_rows(cfi, header.sh_addr, header.sh_addr + header.sh_size);
	}
	printf("%ld\n", rows);
	return 0;
}
