/* SPDX-License-Identifier: GPL-2.0 */
/* Each has one instruction at which the CFI lies. */

.macro faulty name, lie, more
	.globl	\name
	.type	\name, %function
\name:
	.cfi_startproc
	mov	x1, #1
	str	x30, [sp, #-16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x30, -16
	bl	1f
	ldr	x30, [sp], #16
	.cfi_def_cfa_offset 0
	.cfi_restore x30
	ret
1:	.cfi_remember_state
	\lie
	\more
	nop
	.cfi_restore_state
	ret
	.cfi_endproc
	.size	\name, . - \name
.endm

	.text
	faulty	skips_its_caller, ".cfi_def_cfa_offset 16", ".cfi_offset x30, -16"
	faulty	loses_its_caller, ".cfi_def_cfa x1, 0", ".cfi_offset x30, 0"
	faulty	claims_to_be_root, ".cfi_undefined x30"

	.section .note.GNU-stack, "", %progbits
