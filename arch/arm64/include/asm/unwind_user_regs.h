/* SPDX-License-Identifier: GPL-2.0 */
/* The arm64 registers as the walker sees them. arch/x86 says what each name here means. */
#ifndef _ASM_ARM64_UNWIND_USER_REGS_H
#define _ASM_ARM64_UNWIND_USER_REGS_H

/* DWARF numbers */
#define UW_REG_RESULT	0
#define UW_REG_FP	29
#define UW_ARM64_LR	30
#define UW_REG_SP	31
#define UW_NR_REGS	32

/* Go finds its goroutine by x28, and has functions that call with the link register unsaved. */
#define UW_FOLLOWS_REGS	true
#define UW_SAVED_REGS	{ 28, UW_ARM64_LR }

#define UW_FIXED_RA_SLOT	0
#define UW_ENTRY_CFA		0
/* Go keeps its frame record there. */
#define UW_FP_BELOW_SP		8
#define UW_MAY_LOSE_SP		true
#define UW_HAS_FRAME_RECORDS	true

#define UW_SFRAME_ABI	SFRAME_ABI_ARM64
#define UW_ELF_MACHINE	EM_AARCH64
#define UW_ELF_COMPAT_MACHINE	EM_NONE

static inline unsigned long uw_arch_compat_word(unsigned long word)
{
	return (unsigned int)word;
}

/*
 * The top byte may hold a tag, and the rest above the address a signature. Frame records
 * do not say whether they have one, so it is always taken off. Bit 55 is set only in the
 * kernel's addresses; it stays, and makes them invalid. @user_end is a power of two.
 */
static inline unsigned long uw_arch_untag(unsigned long pointer, unsigned long user_end)
{
	return pointer & ((user_end - 1) | 1UL << 55);
}

#endif /* _ASM_ARM64_UNWIND_USER_REGS_H */
