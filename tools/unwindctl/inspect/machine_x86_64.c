// SPDX-License-Identifier: GPL-2.0
#include <Zydis/Zydis.h>

#include "machine.h"

static size_t measure(const u8 *code, size_t size, bool *is_padding)
{
	ZydisDecodedInstruction instruction;
	ZydisDecoder decoder;

	/* Zeros come in any number, so they are not read as instructions of two bytes. */
	*is_padding = !*code;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (*is_padding ||
	    ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code, size, &instruction)))
		return 1;

	*is_padding = instruction.mnemonic == ZYDIS_MNEMONIC_NOP ||
		      instruction.mnemonic == ZYDIS_MNEMONIC_INT3;
	return instruction.length;
}

const struct machine machine_x86_64 = {
	.arch = &arch_x86_64,
	.registers = {
		"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp",
		"r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "rip",
	},
	.measure = measure,
};
