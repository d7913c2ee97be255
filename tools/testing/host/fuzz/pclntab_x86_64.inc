/* SPDX-License-Identifier: GPL-2.0 */
/* The code of pclntab.S. It has only the instructions that the converter learns from. */
	.macro	framed name, flags=0
	function \name, \flags
	push	%rbp
	was_at	0
	mov	%rsp, %rbp
	.endm

	.macro	leave_frame
	pop	%rbp
	was_at	8
	ret
	was_at	0
	.endm

	.irp	name, runtime.goexit, _rt0_amd64_lib, crosscall2, runtime.execute, runtime.sigpanic
	framed	\name
	call	*%rax
	leave_frame
	.endr

	framed	runtime.stoplockedm
	mov	48(%r14), %rax
	mov	360(%rax), %rcx
	leave_frame

	framed	runtime.systemstack, WRITES_SP
	call	_start
	mov	56(%rdx), %rsp
	call	*%rdi
	mov	48(%r14), %rbx
	mov	192(%rbx), %r14
	mov	56(%r14), %rsp
	leave_frame

	function runtime.mcall, WRITES_SP
	mov	%rbx, 64(%r14)
	mov	%rbp, 104(%r14)
	mov	56(%rsi), %rsp
	call	*%rdx
	ret
	was_at	0

	framed	runtime.asmcgocall, WRITES_SP
	mov	%rsp, %rdx
	call	_start
	mov	56(%rsi), %rsp
	mov	%rdi, 8(%rsp)
	mov	%rdx, (%rsp)
	call	*%rax
	mov	%rsi, %rsp
	leave_frame

	function runtime.clone, WRITES_SP
	syscall
	test	%eax, %eax
	.byte	0x74, 1		/* jz over the ret; a label would leave the size open */
	ret
	mov	%rsi, %rsp
	call	*%r12
	was_at	0

	framed	runtime.nanotime1, WRITES_SP
	and	$-16, %rsp
	call	*%rax
	mov	%rbp, %rsp
	leave_frame
