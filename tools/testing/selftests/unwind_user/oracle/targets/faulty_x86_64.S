/* SPDX-License-Identifier: GPL-2.0 */
/* Each has one instruction at which the CFI lies. */

.macro faulty name, lie:vararg
	.globl	\name
	.type	\name, @function
\name:
	.cfi_startproc
	call	1f
	ret
1:	push	$1
	.cfi_remember_state
	\lie
	pop	%rax
	.cfi_restore_state
	ret
	.cfi_endproc
	.size	\name, . - \name
.endm

	.text
	faulty	skips_its_caller, .cfi_def_cfa_offset 24
	faulty	loses_its_caller, .cfi_def_cfa_offset 8
	faulty	claims_to_be_root, .cfi_undefined rip

	.section .note.GNU-stack, "", @progbits
