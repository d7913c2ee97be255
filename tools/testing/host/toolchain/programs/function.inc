/* SPDX-License-Identifier: GPL-2.0 */
/* For assembly files. */
	.section .note.GNU-stack, "", @progbits
	.text

	.macro	begin name
	.type	\name, @function
\name:
	.cfi_startproc
	.endm

	.macro	finish name
	.cfi_endproc
	.size	\name, . - \name
	.endm
