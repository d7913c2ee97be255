/* SPDX-License-Identifier: GPL-2.0 */
/* Being a root, this lets a scenario begin with an empty shadow stack. */

	.text
	.globl	play_marked
	.type	play_marked, @function
play_marked:
	.cfi_startproc
	.cfi_undefined rip
	push	%rbp
	xor	%ebp, %ebp
	int3
	call	*%rdi
	pop	%rbp
	ret
	.cfi_endproc
	.size	play_marked, . - play_marked

	.section .note.GNU-stack, "", @progbits
