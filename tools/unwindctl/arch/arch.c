// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "arch.h"

static const struct arch *const supported[] = {
	&arch_x86_64,
	&arch_arm64,
	&arch_s390x,
};

static const char *machine_name(u16 machine)
{
	switch (machine) {
	case EM_X86_64:
		return "x86-64";
	case EM_AARCH64:
		return "arm64";
	case EM_S390:
		return "s390x";
	case EM_PPC64:
		return "ppc64";
	case EM_RISCV:
		return "riscv64";
	case EM_MIPS:
		return "mips64";
	default:
		return "unknown";
	}
}

const struct arch *arch_find(u16 machine, bool big_endian, struct error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(supported); i++) {
		const struct arch *arch = supported[i];

		if (arch->machine == machine && uw_sframe_abi(arch->abi)->big_endian == big_endian)
			return arch;
	}
	fail(error, "unsupported architecture: %s (%s-endian ELF machine %u)",
	     machine_name(machine), big_endian ? "big" : "little", machine);
	return NULL;
}
