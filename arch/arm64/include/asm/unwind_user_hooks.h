/* SPDX-License-Identifier: GPL-2.0 */
/* Stubs that stand in for a hooked function. */
#ifndef _ASM_ARM64_UNWIND_USER_HOOKS_H
#define _ASM_ARM64_UNWIND_USER_HOOKS_H

#include <asm-generic/unwind_user_hooks.h>

#define UW_ARCH_INSN_ALIGN	4

/* Return: where the kernel's instruction at @address goes, if it is B or BL. */
static inline unsigned long uw_arch_call_target(unsigned long address)
{
	u32 insn = le32_to_cpup((const __le32 *)address);

	if ((insn & 0x7c000000) != 0x14000000)
		return 0;
	return address + 4L * sign_extend32(insn, 25);
}

#define __UW_ARCH_JUMP(call)							\
	"adrp x16, " __UW_TARGET_OF(call) "\n"					\
	"ldr x16, [x16, :lo12:" __UW_TARGET_OF(call) "]\n"			\
	"br x16\n"

/* Goes to @yes if @test() returns true, else to the static call @no. Either gets five arguments. */
#define UW_ARCH_BRANCH(name, test, yes, no) __UW_ARCH_STUB(name,		\
	"stp x29, x30, [sp, #-64]!\n"						\
	"mov x29, sp\n"								\
	"stp x0, x1, [sp, #16]\n"						\
	"stp x2, x3, [sp, #32]\n"						\
	"str x4, [sp, #48]\n"							\
	"bl " __stringify(test) "\n"						\
	"tst w0, #0xff\n"							\
	"ldr x4, [sp, #48]\n"							\
	"ldp x2, x3, [sp, #32]\n"						\
	"ldp x0, x1, [sp, #16]\n"						\
	"ldp x29, x30, [sp], #64\n"						\
	"b.eq 1f\n"								\
	"b " __stringify(yes) "\n"						\
	"1: " __UW_ARCH_JUMP(no))

#endif /* _ASM_ARM64_UNWIND_USER_HOOKS_H */
