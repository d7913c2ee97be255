/* SPDX-License-Identifier: GPL-2.0 */
/* A seed of generated code like LuaJIT's: traces that loop, extend the frame, and jump on. */
	.macro	trace number
	movl	$\number, -0xf00(%r14)
	.endm

	.section .note.GNU-stack, "", @progbits
	.text
	.globl	_start
_start:
	trace	1
	add	$-32, %rsp
1:	call	*%rax
	dec	%ebx
	jnz	1b
	jmp	2f

	add	$-256, %rsp
2:	trace	2
3:	inc	%ebx
	jmp	3b

	trace	3
	add	$32, %rsp
	jmp	_start
