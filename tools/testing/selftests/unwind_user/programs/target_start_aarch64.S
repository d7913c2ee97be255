/* SPDX-License-Identifier: GPL-2.0 */
/* The two outermost frames of subject.c. */
	.text

/* Before version 3, SFrame cannot mark the outermost frame. A null return address does. */
	.globl _start
	.type _start, %function
_start:
	.cfi_startproc
	add	x0, sp, #8
	stp	xzr, xzr, [sp, #-16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x29, -16
	.cfi_offset x30, -8
	/* The few frame records above must not pass for a whole chain. */
	mov	x29, #1
	bl	enter_subject
	udf	#1
	.cfi_endproc
	.size _start, . - _start

/* It has no frame record, and keeps the converter from inferring rules. */
	.type enter_subject, %function
enter_subject:
	.cfi_startproc
	add	sp, sp, xzr
	mov	x1, x30
	str	x30, [sp, #-16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x30, -16
	bl	subject_main
	udf	#1
	.cfi_endproc
	.size enter_subject, . - enter_subject

	.section .note.GNU-stack, "", %progbits
