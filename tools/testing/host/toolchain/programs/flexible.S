/* SPDX-License-Identifier: GPL-2.0 */
/* CFI that only version 3 can express. run_flexible() can be run. */
#include "function.inc"

	begin	return_address_in_register
	pop	%rdi
	.cfi_def_cfa_offset 0
	.cfi_register %rip, %rdi
	nop
	jmp	*%rdi
	finish	return_address_in_register

	begin	frame_pointer_in_register
	mov	%rbp, %r9
	.cfi_register %rbp, %r9
	xor	%ebp, %ebp
	mov	%r9, %rbp
	.cfi_restore %rbp
	ret
	finish	frame_pointer_in_register

	begin	cfa_in_scratch_register
	lea	8(%rsp), %r11
	.cfi_def_cfa %r11, 0
	and	$-256, %rsp
	lea	-8(%r11), %rsp
	.cfi_def_cfa %rsp, 8
	ret
	finish	cfa_in_scratch_register

	.globl	run_flexible
	begin	run_flexible
	push	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	call	return_address_in_register
	call	frame_pointer_in_register
	call	cfa_in_scratch_register
	pop	%rbp
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	ret
	finish	run_flexible

	begin	outermost
	nop
	.cfi_undefined %rip
	hlt
	finish	outermost

	begin	trampoline
	.cfi_signal_frame
	mov	$15, %eax
	syscall
	finish	trampoline

/* Versions 1 and 2 allow this too, but ld 2.40 and 2.44 abort on it. */
	begin	row_at_the_end
	push	%rbx
	.cfi_def_cfa_offset 16
	finish	row_at_the_end
