/* SPDX-License-Identifier: GPL-2.0 */
/* Being a root, this lets a scenario begin with an empty shadow stack. */

	.text
	.globl	play_marked
	.type	play_marked, %function
play_marked:
	.cfi_startproc
	.cfi_undefined x30
	stp	x29, x30, [sp, #-16]!
	mov	x29, #0
	brk	#0
	blr	x0
	ldp	x29, x30, [sp], #16
	ret
	.cfi_endproc
	.size	play_marked, . - play_marked

	.section .note.GNU-stack, "", %progbits
