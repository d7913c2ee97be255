/* SPDX-License-Identifier: GPL-2.0 */
/* The code of pclntab.S. It has only the instructions that the converter learns from. */
	.macro	framed name, flags=0
	function \name, \flags
	str	x30, [sp, -32]!
	was_at	0
	stur	x29, [sp, -8]
	sub	x29, sp, 8
	.endm

	.macro	leave_frame
	ldur	x29, [sp, -8]
	ldr	x30, [sp], 32
	was_at	32
	ret
	was_at	0
	.endm

	.irp	name, runtime.mstart, main.main, runtime.asyncPreempt
	framed	\name
	blr	x0
	leave_frame
	.endr

	framed	runtime.systemstack, WRITES_SP
	bl	_start
	mov	sp, x3
	blr	x0
	ldr	x3, [x28, 48]
	ldr	x28, [x3, 192]
	mov	sp, x0
	leave_frame

	function runtime.morestack, WRITES_SP
	str	x29, [x28, 104]
	str	x30, [x28, 64]
	bl	_start
	mov	sp, x0
	blr	x1
	was_at	0
