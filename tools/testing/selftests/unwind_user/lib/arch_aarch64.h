/* SPDX-License-Identifier: GPL-2.0 */
/* See arch.h. */

#define INLINE_SYSCALL(after, number, first, second, third) ({			\
	long __values[] = { number, first, second, third };			\
	register long __x8 asm("x8") = __values[0];				\
	register long __x0 asm("x0") = __values[1];				\
	register long __x1 asm("x1") = __values[2];				\
	register long __x2 asm("x2") = __values[3];				\
										\
	asm volatile("svc #0\n" after : "+r" (__x0)				\
		     : "r" (__x8), "r" (__x1), "r" (__x2) : "memory");		\
	__x0;									\
})

#define SYSCALL_FUNCTION(name)	"__arm64_sys_" name
#define HAS_NMI_BREAKPOINTS	0
#define SAVES_BELOW_LOCALS	1
#define START_TO_RETURN		16
#define GAS_WRITES_SFRAME	1

#define OWN_SFRAME_ABI		SFRAME_ABI_ARM64
#define OTHER_SFRAME_ABI	SFRAME_ABI_S390X
#define DWARF_SP		31
#define FIXED_RA_FROM_CFA	0
#define SFRAME_CFA_WORD(offset)	(offset)
#define ENTRY_CFA		0

#define ASM_OPEN_FRAME		"str x30, [sp, #-48]!; .cfi_def_cfa_offset 48; .cfi_offset 30, -48\n"
#define ASM_CLOSE_FRAME		"ldr x30, [sp], #48; .cfi_def_cfa_offset 0; .cfi_restore 30\n"
#define ASM_CALL_BACK		"mov x2, x0; mov x0, x1; blr x2\n"
#define ASM_MISLEAD		"str x1, [sp, #8]; .cfi_offset 30, -40\n"
#define ASM_SYSCALL_ON_STACK	"mov x8, x1; mov x9, sp; mov sp, x0; svc #0\n"
#define ASM_RESTORE_STACK	"mov sp, x9\n"
#define ASM_RETURN		"ret\n"
#define ASM_UNDEFINED		"udf #0\n"

#define ASM_FRAMELESS_HOP	"sub sp, sp, #48; str x29, [sp, #16]; str x30, [sp, #32]\n" \
				"mov x29, #0; add sp, sp, x29\n" ASM_CALL_BACK "add sp, sp, x29\n" \
				"ldr x29, [sp, #16]; ldr x30, [sp, #32]; add sp, sp, #48; ret\n"
#define FRAMELESS_ROWS		{ 0, 0 }, { 4, 48 }, { 12, 48, -32, -16 }, { 48, 0 }
#define ASM_CHAINED_HOP		"stp x29, x30, [sp, #-48]!; mov x29, sp\n" ASM_CALL_BACK \
				"ldp x29, x30, [sp], #48; ret\n"
