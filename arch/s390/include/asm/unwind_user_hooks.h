/* SPDX-License-Identifier: GPL-2.0 */
/* Stubs that stand in for a hooked function. */
#ifndef _ASM_S390_UNWIND_USER_HOOKS_H
#define _ASM_S390_UNWIND_USER_HOOKS_H

#include <asm-generic/unwind_user_hooks.h>

/* The kernel's version of this accessor calls an unexported function. */
#define regs_get_kernel_argument(regs, n)	((regs)->gprs[2 + (n)])

#define UW_ARCH_INSN_ALIGN	2

/* Return: where the kernel's code at @address goes, if it can be read as "brasl %r14" or "jg". */
static inline unsigned long uw_arch_call_target(unsigned long address)
{
	u16 opcode = *(const u16 *)address;

	if (opcode != 0xc0e5 && opcode != 0xc0f4)
		return 0;
	return address + 2L * *(const s32 *)(address + 2);
}

/* A branch that is run by exrl is not predicted, so this needs no expoline. */
#define __UW_ARCH_JUMP(call)							\
	"lgrl %r1, " __UW_TARGET_OF(call) "\n"					\
	"exrl %r0, 1f\n"							\
	"j .\n"									\
	"1: br %r1\n"

/*
 * Goes to @yes if @test() returns true, else to the static call @no. Either gets five
 * arguments, the last in a register that @test() keeps. The frame is a packed one.
 */
#define UW_ARCH_BRANCH(name, test, yes, no) __UW_ARCH_STUB(name,		\
	"stmg %r2, %r5, 40(%r15)\n"						\
	"stmg %r14, %r15, 136(%r15)\n"						\
	"lgr %r1, %r15\n"							\
	"aghi %r15, -160\n"							\
	"stg %r1, 152(%r15)\n"							\
	"brasl %r14, " __stringify(test) "\n"					\
	"tmll %r2, 0xff\n"							\
	"lmg %r2, %r5, 200(%r15)\n"						\
	"lmg %r14, %r15, 296(%r15)\n"						\
	"jgne " __stringify(yes) "\n"						\
	__UW_ARCH_JUMP(no))

#endif /* _ASM_S390_UNWIND_USER_HOOKS_H */
