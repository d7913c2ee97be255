/* SPDX-License-Identifier: GPL-2.0 */
/* A seed with two segments of code, each with and without CFI. seeds.py links them apart. */
	.macro	functions callee
	.cfi_startproc
	push	%rbx
	.cfi_def_cfa_offset 16
	call	\callee
	pop	%rbx
	.cfi_def_cfa_offset 8
	ret
	.cfi_endproc

	push	%rbx
	call	\callee
	pop	%rbx
	ret
	.endm

	.section .note.GNU-stack, "", @progbits
	.text
	.globl	_start
_start:
	functions far

	.section .far, "ax"
far:
	functions _start
