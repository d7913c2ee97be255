// SPDX-License-Identifier: GPL-2.0
/*
 * Replaces the x86-64 decoder on hosts without Zydis. x86-64 files still convert, but their code
 * without CFI gets no rules.
 */
#include "arch.h"

bool decode_x86_64(const u8 *code, size_t size, u64 address, struct instruction *out)
{
	return false;
}

bool decode_i386(const u8 *code, size_t size, u64 address, struct instruction *out)
{
	return false;
}

size_t measure_x86_64(const u8 *code, size_t size, bool *is_padding)
{
	*is_padding = !*code;
	return 1;
}
