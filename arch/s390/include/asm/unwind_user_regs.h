/* SPDX-License-Identifier: GPL-2.0 */
/* The s390x registers as the walker sees them. arch/x86 says what each name here means. */
#ifndef _ASM_S390_UNWIND_USER_REGS_H
#define _ASM_S390_UNWIND_USER_REGS_H

/* DWARF numbers. A leaf function may keep general registers in floating-point ones. */
#define UW_REG_RESULT	2
#define UW_REG_FP	11
#define UW_S390_RA	14
#define UW_REG_SP	15
#define UW_S390_NR_GPRS	16
#define UW_S390_NR_FPRS	16
#define UW_NR_REGS	(UW_S390_NR_GPRS + UW_S390_NR_FPRS)

/* DWARF numbers each group of eight FPRs with the even registers first. */
#define UW_S390_FPR(n)	(UW_S390_NR_GPRS + ((n) & 8) + ((n) & 6) / 2 + ((n) & 1) * 4)

/* No compiler bases a frame on another register across a call. */
#define UW_FOLLOWS_REGS	false
#define UW_SAVED_REGS	{ }

#define UW_FIXED_RA_SLOT	0
/* A caller leaves this much above its SP for the callee to save registers in. */
#define UW_ENTRY_CFA		160
#define UW_FP_BELOW_SP		0
#define UW_MAY_LOSE_SP		false
#define UW_HAS_FRAME_RECORDS	false

#define UW_SFRAME_ABI	SFRAME_ABI_S390X
#define UW_ELF_MACHINE	EM_S390
#define UW_ELF_COMPAT_MACHINE	EM_NONE

static inline unsigned long uw_arch_compat_word(unsigned long word)
{
	return word >> 32;
}

static inline unsigned long uw_arch_untag(unsigned long pointer, unsigned long user_end)
{
	return pointer;
}

#endif /* _ASM_S390_UNWIND_USER_REGS_H */
