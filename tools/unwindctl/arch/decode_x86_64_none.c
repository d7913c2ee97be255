// SPDX-License-Identifier: GPL-2.0
/* For hosts that have no Zydis. x86-64 files convert, but their code without CFI gets no rules. */
#include "arch.h"

bool decode_x86_64(const u8 *code, size_t size, u64 address, struct instruction *out)
{
	return false;
}

size_t measure_x86_64(const u8 *code, size_t size, bool *is_padding)
{
	*is_padding = !*code;
	return 1;
}
