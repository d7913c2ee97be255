/* SPDX-License-Identifier: GPL-2.0 */
/* Its CFI says that it is a root, so a scenario can begin with an empty shadow stack. */

	.text
	.globl	play_marked
	.type	play_marked, @function
play_marked:
	.cfi_startproc
	.cfi_undefined %eip
	mov	4(%esp), %eax
	push	%ebp
	sub	$8, %esp
	xor	%ebp, %ebp
	int3
	call	*%eax
	add	$8, %esp
	pop	%ebp
	ret
	.cfi_endproc
	.size	play_marked, . - play_marked

	.section .note.GNU-stack, "", @progbits
