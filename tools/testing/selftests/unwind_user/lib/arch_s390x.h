/* SPDX-License-Identifier: GPL-2.0 */
/* See arch.h. */

#define INLINE_SYSCALL(after, number, first, second, third) ({			\
	long __values[] = { number, first, second, third };			\
	register long __r1 asm("1") = __values[0];				\
	register long __r2 asm("2") = __values[1];				\
	register long __r3 asm("3") = __values[2];				\
	register long __r4 asm("4") = __values[3];				\
										\
	asm volatile("svc 0\n" after : "+d" (__r2)				\
		     : "d" (__r1), "d" (__r3), "d" (__r4) : "memory");		\
	__r2;									\
})

#define SYSCALL_FUNCTION(name)	"__s390x_sys_" name
#define HAS_NMI_BREAKPOINTS	0
#define SAVES_BELOW_LOCALS	0
#define START_TO_RETURN		20
#define GAS_WRITES_SFRAME	0

#define OWN_SFRAME_ABI		SFRAME_ABI_S390X
#define OTHER_SFRAME_ABI	SFRAME_ABI_X86_64
#define DWARF_SP		15
#define FIXED_RA_FROM_CFA	0
#define SFRAME_CFA_WORD(offset)	(((offset) - ENTRY_CFA) / 8)
#define ENTRY_CFA		160

#define ASM_OPEN_FRAME		"stmg %r14, %r15, 112(%r15)\n" \
				".cfi_offset 14, -48; .cfi_offset 15, -40\n" \
				"aghi %r15, -168; .cfi_def_cfa_offset 328\n"
#define ASM_CLOSE_FRAME		"lmg %r14, %r15, 280(%r15); .cfi_def_cfa_offset 160\n" \
				".cfi_restore 14; .cfi_restore 15\n"
#define ASM_CALL_BACK		"lgr %r1, %r2; lgr %r2, %r3; basr %r14, %r1\n"
#define ASM_MISLEAD		"stg %r3, 160(%r15); .cfi_offset 14, -168\n"
#define ASM_SYSCALL_ON_STACK	"lgr %r1, %r3; lgr %r5, %r15; lgr %r15, %r2; svc 0\n"
#define ASM_RESTORE_STACK	"lgr %r15, %r5\n"
#define ASM_RETURN		"br %r14\n"
#define ASM_UNDEFINED		".short 0\n"

#define ASM_FRAMELESS_HOP	"stmg %r11, %r15, 88(%r15); aghi %r15, -168\n" \
				"xc 0(8, %r15), 0(%r15); lghi %r11, 0; agr %r15, %r11\n" \
				ASM_CALL_BACK "lmg %r11, %r15, 256(%r15); br %r14\n"
#define FRAMELESS_ROWS		{ 0, 160 }, { 10, 328, -72, -48 }, { 40, 160 }
#define ASM_CHAINED_HOP		"stmg %r14, %r15, 112(%r15); lgr %r1, %r15; aghi %r15, -168\n" \
				"stg %r1, 0(%r15)\n" ASM_CALL_BACK \
				"lmg %r14, %r15, 280(%r15); br %r14\n"
