/* SPDX-License-Identifier: GPL-2.0 */
/* The two outermost frames of target.c. */
#ifdef START_WITHOUT_EH_FRAME
	.cfi_sections .sframe
#endif
	.text

/* Before version 3, SFrame cannot mark the outermost frame. A null return address does. */
	.globl _start
	.type _start, @function
_start:
	.cfi_startproc
	lea	8(%rsp), %rdi
	push	$0
	push	$0
	call	enter_target
	ud2
	.cfi_endproc
	.size _start, . - _start

	.type enter_target, @function
enter_target:
	.cfi_startproc
	/* This keeps the converter from inferring rules, so only CFI or SFrame can give them. */
	mov	%rsp, saved_sp(%rip)
	mov	saved_sp(%rip), %rsp
	mov	(%rsp), %rsi
	push	%rbp
	.cfi_adjust_cfa_offset 8
	.cfi_offset %rbp, -16
#ifdef START_WITH_FRAME_POINTER
	mov	%rsp, %rbp
#endif
	call	target_main
	ud2
	.cfi_endproc
	.size enter_target, . - enter_target

	.lcomm saved_sp, 8

	.section .note.GNU-stack, "", @progbits
