/* SPDX-License-Identifier: GPL-2.0 */
/* Being a root, this lets a scenario begin with an empty shadow stack. */

	.text
	.globl	play_marked
	.type	play_marked, @function
play_marked:
	.cfi_startproc
	.cfi_undefined %r14
	stmg	%r14, %r15, 112(%r15)
	aghi	%r15, -160
	xc	0(8, %r15), 0(%r15)
	.word	1	/* a breakpoint */
	basr	%r14, %r2
	lmg	%r14, %r15, 272(%r15)
	br	%r14
	.cfi_endproc
	.size	play_marked, . - play_marked

	.section .note.GNU-stack, "", @progbits
