// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "arch.h"

enum { RBX = 3, RBP = 6, RSP, R12 = 12, R13, R14, R15, RIP };

/* syscall; test %rax,%rax; jl error; je child; ret. The error path may be far away. */
static bool is_clone_gap(const u8 *code, size_t size)
{
	static const u8 head[] = { 0x0f, 0x05, 0x48, 0x85, 0xc0 };
	static const u8 tail[] = { 0x74, 0x01, 0xc3 };
	const u8 *jump = code + sizeof(head);

	switch (size - sizeof(head) - sizeof(tail)) {
	case 2:
		if (jump[0] != 0x7c)
			return false;
		break;
	case 6:
		if (jump[0] != 0x0f || jump[1] != 0x8c)
			return false;
		break;
	default:
		return false;
	}
	return !memcmp(code, head, sizeof(head)) &&
	       !memcmp(code + size - sizeof(tail), tail, sizeof(tail));
}

/* mov %rbx,%rsp; mov (%rsp),%rdi; test %rdi,%rdi: it fetches uc_link. An endbr64 may lead. */
static bool is_fiber_base(const u8 *code, size_t size)
{
	static const u8 head[] = { 0x48, 0x89, 0xdc, 0x48, 0x8b, 0x3c, 0x24, 0x48, 0x85, 0xff };

	return memmem(code, min(size, sizeof(head) + 4), head, sizeof(head));
}

const struct arch arch_x86_64 = {
	.machine = EM_X86_64,
	.abi = SFRAME_ABI_X86_64,
	.fixed_ra = -8,
	.sp = RSP,
	.fp = RBP,
	.pc = RIP,
	.registers = BIT(R15 + 1) - 1,
	.saved = { RBX, R12, R13, R14, R15 },
	.nr_saved = 5,
	.entry_cfa = 8,
	.call_alignment = 16,
	.red_zone = 128,
	.decode = decode_x86_64,
	.is_fiber_base = is_fiber_base,
	.is_clone_gap = is_clone_gap,
};
