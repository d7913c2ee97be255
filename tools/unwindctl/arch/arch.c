// SPDX-License-Identifier: GPL-2.0
/* Finds the description of the architecture that an ELF file is for. */
#include <elf.h>

#include "arch.h"

static const struct arch *const supported[] = {
	&arch_x86_64,
	&arch_i386,
	&arch_arm64,
	&arch_s390x,
};

static const char *machine_name(u16 machine)
{
	static const char *const names[] = {
		[EM_X86_64] = "x86-64", [EM_AARCH64] = "arm64", [EM_S390] = "s390x",
		[EM_PPC64] = "ppc64", [EM_RISCV] = "riscv", [EM_MIPS] = "mips",
		[EM_386] = "i386", [EM_ARM] = "arm",
	};

	return machine < ARRAY_SIZE(names) && names[machine] ? names[machine] : "unknown";
}

const struct arch *arch_find(u16 machine, u8 word, bool big_endian, struct error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(supported); i++) {
		const struct arch *arch = supported[i];

		if (arch->machine == machine && arch->word == word &&
		    uw_sframe_abi(arch->abi)->big_endian == big_endian)
			return arch;
	}
	fail(error, "unsupported architecture: %s (%u-bit %s-endian ELF machine %u)",
	     machine_name(machine), 8 * word, big_endian ? "big" : "little", machine);
	return NULL;
}
