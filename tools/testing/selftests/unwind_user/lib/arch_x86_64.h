/* SPDX-License-Identifier: GPL-2.0 */
/* See arch.h. */

#define INLINE_SYSCALL(after, number, first, second, third) ({			\
	long __result = (number);						\
										\
	asm volatile("syscall\n" after : "+a" (__result)			\
		     : "D" (first), "S" (second), "d" (third) : "rcx", "r11", "memory"); \
	__result;								\
})

#define SYSCALL_FUNCTION(name)	"__x64_sys_" name
#define HAS_NMI_BREAKPOINTS	1
#define SAVES_BELOW_LOCALS	0
#define START_TO_RETURN		14
#define GAS_WRITES_SFRAME	1

#define OWN_SFRAME_ABI		SFRAME_ABI_X86_64
#define OTHER_SFRAME_ABI	SFRAME_ABI_ARM64
#define DWARF_SP		7
#define FIXED_RA_FROM_CFA	(-8)
#define SFRAME_CFA_WORD(offset)	(offset)
#define ENTRY_CFA		8

#define ASM_OPEN_FRAME		"sub $40, %rsp; .cfi_adjust_cfa_offset 40\n"
#define ASM_CLOSE_FRAME		"add $40, %rsp; .cfi_adjust_cfa_offset -40\n"
#define ASM_CALL_BACK		"xchg %rsi, %rdi; call *%rsi\n"
#define ASM_MISLEAD		"mov %rsi, 8(%rsp); .cfi_adjust_cfa_offset -32\n"
#define ASM_SYSCALL_ON_STACK	"mov %rsi, %rax; xchg %rdi, %rsp; syscall\n"
#define ASM_RESTORE_STACK	"xchg %rdi, %rsp\n"
#define ASM_RETURN		"ret\n"
#define ASM_UNDEFINED		"ud2\n"

#define ASM_FRAMELESS_HOP	"push %rbp; sub $32, %rsp; xor %ebp, %ebp; add %rbp, %rsp\n" \
				ASM_CALL_BACK "add %rbp, %rsp; add $32, %rsp; pop %rbp; ret\n"
#define FRAMELESS_ROWS		{ 0, 8 }, { 1, 16, -16 }, { 5, 48, -16 }, { 22, 16, -16 }, { 23, 8 }
#define ASM_CHAINED_HOP		"push %rbp; mov %rsp, %rbp; sub $32, %rsp\n" ASM_CALL_BACK \
				"leave; ret\n"
