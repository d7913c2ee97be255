// SPDX-License-Identifier: GPL-2.0
/*
 * Describes 32-bit x86 to the converter. SFrame has no ABI for it, so its tables are those of
 * x86-64, with the numbers of that architecture's registers and words of four bytes.
 */
#include <elf.h>

#include "arch.h"

enum { EAX, EDX, ECX, EBX, ESI, EDI, EBP, ESP, EIP = 16 };

static const u8 columns[] = { EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI, EIP };

/* lea (%esp,%ebx,4),%esp; cmpl $0,(%esp): glibc drops the fiber's arguments, and finds uc_link. */
static bool is_fiber_base(const u8 *code, size_t size)
{
	static const u8 head[] = { 0x8d, 0x24, 0x9c, 0x83, 0x3c, 0x24, 0x00 };

	return size >= sizeof(head) && !memcmp(code, head, sizeof(head));
}

/* mov %ecx,%esp: what GCC makes of __builtin_eh_return(), given a CFA that is based on %ecx. */
static bool is_handler_jump(const u8 *code, size_t size)
{
	static const u8 load_sp[] = { 0x89, 0xcc };

	return size == sizeof(load_sp) && !memcmp(code, load_sp, size);
}

const struct arch arch_i386 = {
	.machine = EM_386,
	.abi = SFRAME_ABI_X86_64,
	.word = 4,
	.columns = columns,
	.nr_columns = ARRAY_SIZE(columns),
	.fixed_ra = -4,
	.sp = ESP,
	.fp = EBP,
	.ra = NO_REGISTER,
	.pc = EIP,
	.context = NO_REGISTER,
	.goroutine = NO_REGISTER,
	.registers = BIT(ESP + 1) - 1,
	.entry_cfa = 4,
	.entry_depth = 4,
	.call_alignment = 16,
	.decode = decode_i386,
	.is_fiber_base = is_fiber_base,
	.is_handler_jump = is_handler_jump,
};
