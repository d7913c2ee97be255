/* SPDX-License-Identifier: GPL-2.0 */
/* Each has one instruction at which the CFI lies. */

.macro faulty name, lie, more
	.globl	\name
	.type	\name, @function
\name:
	.cfi_startproc
	lghi	%r1, 1
	stmg	%r14, %r15, 112(%r15)
	.cfi_offset %r14, -48
	aghi	%r15, -160
	.cfi_def_cfa_offset 320
	bras	%r14, 1f
	lmg	%r14, %r15, 272(%r15)
	.cfi_def_cfa_offset 160
	.cfi_restore %r14
	br	%r14
1:	.cfi_remember_state
	\lie
	\more
	nopr
	.cfi_restore_state
	br	%r14
	.cfi_endproc
	.size	\name, . - \name
.endm

	.text
	faulty	skips_its_caller, ".cfi_def_cfa_offset 320", ".cfi_offset %r14, -48"
	faulty	loses_its_caller, ".cfi_def_cfa %r1, 0", ".cfi_offset %r14, 0"
	faulty	claims_to_be_root, ".cfi_undefined %r14"

	.section .note.GNU-stack, "", @progbits
