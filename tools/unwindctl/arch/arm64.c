// SPDX-License-Identifier: GPL-2.0
/* Describes arm64 to the converter: its registers, and the glibc code whose CFI is wrong. */
#include <elf.h>

#include "arch.h"
#include "decode_arm64.h"

#define MOV_X0_X19	0xaa1303e0
#define MOV_X0_ZERO	0xd2800000
#define MOV_X0_TWO	0xd2800040
#define MOV_X9_X0	0xaa0003e9
#define BL		0x94000000
#define CBNZ_X0		0xb5000000
#define ADR_X30		0x1000001e
#define MOV_X8_CLONE	0xd2801b88
#define MOV_X8_CLONE3	0xd2803668
#define CMP_X0_ZERO	0xf100001f

/*
 * In glibc, mov x0, x19; cbnz x0, setcontext; b exit: x19 is uc_link. In Boost,
 * mov x0, #0; bl _exit. A landing pad may lead.
 */
static bool is_fiber_base(const u8 *code, size_t size)
{
	size_t at = is_hint(word_at(code, size, 0));

	if (word_at(code, size, at) == MOV_X0_ZERO)
		return IS(word_at(code, size, at + 1), 0xfc000000, BL);
	return size <= (at + 3) * INSTRUCTION_SIZE && word_at(code, size, at) == MOV_X0_X19 &&
	       IS(word_at(code, size, at + 1), 0xff00001f, CBNZ_X0);
}

/* swapcontext() puts its own end in x30, and clone()'s child has its parent's x30 at first. */
static bool find_override(const u8 *code, size_t size, struct rule_override *found)
{
	for (size_t at = 0; at < size / INSTRUCTION_SIZE; at++) {
		u32 word = word_at(code, size, at), after = (at + 1) * INSTRUCTION_SIZE;

		if (IS(word, 0x9f00001f, ADR_X30)) {
			*found = (struct rule_override){
				after, size, { .kind = UW_RULE_CLOBBERED }
			};
			return true;
		}
		if ((word == MOV_X8_CLONE || word == MOV_X8_CLONE3) &&
		    word_at(code, size, at + 1) == SVC &&
		    word_at(code, size, at + 2) == CMP_X0_ZERO && word_at(code, size, at + 3)) {
			arch_stop_in_child(&arch_arm64, after + INSTRUCTION_SIZE,
					   after + 3 * INSTRUCTION_SIZE, found);
			return true;
		}
	}
	return false;
}

/* mov x9, x0; mov x0, #SIG_SETMASK, after a landing pad */
static bool is_set_context(const u8 *code, size_t size)
{
	size_t at = is_hint(word_at(code, size, 0));

	return word_at(code, size, at) == MOV_X9_X0 && word_at(code, size, at + 1) == MOV_X0_TWO;
}

const struct arch arch_arm64 = {
	.machine = EM_AARCH64,
	.abi = SFRAME_ABI_ARM64,
	.word = 8,
	.sp = SP,
	.fp = FP,
	.ra = LR,
	.pc = 32,
	.context = 0,
	.goroutine = 28,
	.arguments = 0xf,
	.registers = BIT_ULL(SP + 1) - 1,
	.saved = { 28 },
	.nr_saved = 1,
	.entry_depth = ENTRY_DEPTH,
	.call_alignment = 16,
	.signs_ra = true,
	.decode = decode_arm64,
	.is_fiber_base = is_fiber_base,
	.find_override = find_override,
	.is_set_context = is_set_context,
};
