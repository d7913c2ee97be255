/* SPDX-License-Identifier: GPL-2.0 */
/* The x86-64 registers as the walker sees them. */
#ifndef _ASM_X86_UNWIND_USER_REGS_H
#define _ASM_X86_UNWIND_USER_REGS_H

/* DWARF numbers */
enum {
	UW_X86_AX, UW_X86_DX, UW_X86_CX, UW_X86_BX, UW_X86_SI, UW_X86_DI, UW_X86_BP, UW_X86_SP,
	UW_X86_R8, UW_X86_R9, UW_X86_R10, UW_X86_R11, UW_X86_R12, UW_X86_R13, UW_X86_R14,
	UW_X86_R15, UW_NR_REGS
};

#define UW_REG_SP	UW_X86_SP
#define UW_REG_FP	UW_X86_BP
#define UW_REG_RESULT	UW_X86_AX	/* of a system call */

/* Whether rules say where callers' other registers are; and in which order. */
#define UW_FOLLOWS_REGS	true
#define UW_SAVED_REGS	{ UW_X86_BX, UW_X86_R12, UW_X86_R13, UW_X86_R14, UW_X86_R15 }

/* Offset of the return address from the caller's SP; 0 if it varies. */
#define UW_FIXED_RA_SLOT	(-8)

/* The CFA's distance from SP at a function's first instruction. */
#define UW_ENTRY_CFA		8
/* How far below SP the frame pointer of a live frame may point. */
#define UW_FP_BELOW_SP		0
/* Whether a step by frame pointer may give only a bound of the caller's SP. */
#define UW_MAY_LOSE_SP		false
/* Whether a frame pointer points at a record: the caller's, and then the return address. */
#define UW_HAS_FRAME_RECORDS	true

#define UW_SFRAME_ABI	SFRAME_ABI_X86_64
#define UW_ELF_MACHINE	EM_X86_64
/* That of the 32-bit files that get tables, or EM_NONE. */
#define UW_ELF_COMPAT_MACHINE	EM_386

/* The 32-bit word at the address that @word was read from. */
static inline unsigned long uw_arch_compat_word(unsigned long word)
{
	return (unsigned int)word;
}

/* The address in a pointer, without the bits that the CPU ignores or authenticates. */
static inline unsigned long uw_arch_untag(unsigned long pointer, unsigned long user_end)
{
	return pointer;
}

#endif /* _ASM_X86_UNWIND_USER_REGS_H */
