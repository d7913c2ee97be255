// SPDX-License-Identifier: GPL-2.0
/* Describes x86-64 to the converter: its registers, and the glibc code whose CFI is wrong. */
#include <elf.h>

#include "arch.h"

enum { RDX = 1, RCX, RBX, RSI, RDI, RBP, RSP, R12 = 12, R13, R14, R15, RIP };

/* Offsets in a ucontext_t. */
enum { CONTEXT_RBP = 120, CONTEXT_RSP = 160, CONTEXT_RIP = 168 };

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

/*
 * In glibc, mov %rbx,%rsp; mov (%rsp),%rdi; test %rdi,%rdi: it fetches uc_link. In Boost,
 * xor %rdi,%rdi; call _exit; hlt. An endbr64 may lead.
 */
static bool is_fiber_base(const u8 *code, size_t size)
{
	static const u8 head[] = { 0x48, 0x89, 0xdc, 0x48, 0x8b, 0x3c, 0x24, 0x48, 0x85, 0xff };
	static const u8 exit[] = { 0x48, 0x31, 0xff, 0xe8 };
	const u8 *found = memmem(code, min(size, sizeof(exit) + 4), exit, sizeof(exit));

	if (found)
		return (size_t)(found - code) + sizeof(exit) + 4 < size &&
		       found[sizeof(exit) + 4] == 0xf4;
	return memmem(code, min(size, sizeof(head) + 4), head, sizeof(head));
}

/* From "mov 160(%rdx),%rsp" to "mov 168(%rdx),%rcx; push %rcx". %rdx is the new ucontext_t. */
static bool find_fiber_switch(const u8 *code, size_t size, struct rule_override *found)
{
	static const u8 load_sp[] = { 0x48, 0x8b, 0xa2, CONTEXT_RSP, 0, 0, 0 };
	static const u8 push_ip[] = { 0x48, 0x8b, 0x8a, CONTEXT_RIP, 0, 0, 0, 0x51 };
	const u8 *load = memmem(code, size, load_sp, sizeof(load_sp));
	const u8 *push = load ? memmem(load, code + size - load, push_ip, sizeof(push_ip)) : NULL;

	if (!push)
		return false;
	found->start = load + sizeof(load_sp) - code;
	found->end = push + sizeof(push_ip) - code;
	found->rule = (struct uw_rule){
		.kind = UW_RULE_STEP,
		.flags = UW_RULE_INFERRED,
		.cfa = UW_VALUE(RSP, 0),
		.ra = UW_LOAD(RDX, CONTEXT_RIP),
		.fp = UW_LOAD(RDX, CONTEXT_RBP),
		.sp = UW_VALUE(UW_BASE_CFA, 0),
	};
	return true;
}

/* mov %rcx,%rsp: what GCC makes of __builtin_eh_return(), given a CFA that is based on %rcx. */
static bool is_handler_jump(const u8 *code, size_t size)
{
	static const u8 load_sp[] = { 0x48, 0x89, 0xcc };

	return size == sizeof(load_sp) && !memcmp(code, load_sp, size);
}

const struct arch arch_x86_64 = {
	.machine = EM_X86_64,
	.abi = SFRAME_ABI_X86_64,
	.word = 8,
	.fixed_ra = -8,
	.sp = RSP,
	.fp = RBP,
	.ra = NO_REGISTER,
	.pc = RIP,
	.context = NO_REGISTER,
	.goroutine = R14,
	.arguments = BIT(RDI) | BIT(RSI) | BIT(RDX) | BIT(RCX),
	.registers = BIT(R15 + 1) - 1,
	.saved = { RBX, R12, R13, R14, R15 },
	.nr_saved = 5,
	.entry_cfa = 8,
	.entry_depth = 8,
	.call_alignment = 16,
	.red_zone = 128,
	.decode = decode_x86_64,
	.is_fiber_base = is_fiber_base,
	.find_override = find_fiber_switch,
	.is_handler_jump = is_handler_jump,
	.is_clone_gap = is_clone_gap,
};
