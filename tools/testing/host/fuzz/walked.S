/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A seed for the walker: code with each kind of frame, and each sequence that the
 * walker recognises. seeds.py makes stacks of its labels.
 */
	.section .note.GNU-stack, "", @progbits
	.text
	.globl	_start
_start:
	.cfi_startproc
	.cfi_undefined %rip
	.skip	8, 0x90
	call	plain
in_root:
	hlt
	.cfi_endproc

plain:
	.cfi_startproc
	push	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	call	framed
in_plain:
	ret
	.cfi_endproc

framed:
	.cfi_startproc
	.cfi_def_cfa %rbp, 16
	.cfi_offset %rbp, -16
	call	*8(%rax, %rbx)
in_framed:
	.cfi_def_cfa %rbx, 16
	call	*%rax
in_bx_based:
	ret
	.cfi_endproc

bare:
	endbr64
	push	%rbp
	xor	%eax, %eax
	jmp	1f
1:	mov	%rsp, %rbp
	call	plain
in_bare:
	pop	%rbp
	movzbl	(%rdi), %eax
	ret

outer:
	push	%rbp
	mov	%rsp, %rbp
	call	owner
in_outer:
	call	stub
in_stub_caller:
	ret
owner:
	push	%rbp
	mov	%rsp, %rbp
	call	frameless
in_owner:
	ret
frameless:
	nop
	ret
stub:
	endbr64
	jmp	*1f(%rip)
1:	.quad	owner

restorer:
	mov	$15, %rax
	syscall
short_restorer:
	mov	$15, %eax
	syscall

	.code32
compat_restorer:
	pop	%eax
	mov	$119, %eax
	int	$0x80
compat_rt_restorer:
	mov	$173, %eax
	int	$0x80
	nop
compat_main:
	lea	4(%esp), %ecx
compat_realigning:
	and	$-16, %esp
	push	-4(%ecx)
	push	%ebp
	mov	%esp, %ebp
	call	pc_thunk
in_compat_main:
	lea	-4(%ecx), %esp
	ret
pc_thunk:
	mov	(%esp), %ebx
	ret
	.skip	8, 0x90
