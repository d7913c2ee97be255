/* SPDX-License-Identifier: GPL-2.0 */
/* The two outermost frames of target.c. */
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
	bl	enter_target
	udf	#1
	.cfi_endproc
	.size _start, . - _start

/* It has no frame record, and keeps the converter from inferring rules. */
	.type enter_target, %function
enter_target:
	.cfi_startproc
	add	sp, sp, xzr
	mov	x1, x30
	str	x30, [sp, #-16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x30, -16
	bl	target_main
	udf	#1
	.cfi_endproc
	.size enter_target, . - enter_target

	.section .note.GNU-stack, "", %progbits
