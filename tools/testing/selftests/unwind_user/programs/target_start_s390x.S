/* SPDX-License-Identifier: GPL-2.0 */
/* The two outermost frames of target.c. */
	.text

/* A null return address marks the outermost frame. */
	.globl _start
	.type _start, @function
_start:
	.cfi_startproc
	la	%r2, 8(%r15)
	aghi	%r15, -320
	xc	272(8, %r15), 272(%r15)
	.cfi_def_cfa_offset 480
	.cfi_offset %r14, -208
	brasl	%r14, enter_target
	.word	0
	.cfi_endproc
	.size _start, . - _start

	.type enter_target, @function
enter_target:
	.cfi_startproc
	lgr	%r3, %r14
	stg	%r14, 112(%r15)
	.cfi_offset %r14, -48
	aghi	%r15, -160
	.cfi_def_cfa_offset 320
	brasl	%r14, target_main
	.word	0
	.cfi_endproc
	.size enter_target, . - enter_target

	.section .note.GNU-stack, "", @progbits
