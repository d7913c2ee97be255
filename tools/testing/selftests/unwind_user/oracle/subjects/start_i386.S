/* SPDX-License-Identifier: GPL-2.0 */
/* A 32-bit program without the C library, which has no frame pointers. */

#define SYS_EXIT	1

	.text
	.globl	_start
	.type	_start, @function
_start:
	xor	%ebp, %ebp
	int3
	call	play_frames
	mov	$SYS_EXIT, %eax
	xor	%ebx, %ebx
	int	$0x80
	.size	_start, . - _start

	.section .note.GNU-stack, "", @progbits
