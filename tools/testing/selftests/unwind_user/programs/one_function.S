/* SPDX-License-Identifier: GPL-2.0 */
/* 128 KiB of code with one rule. Its table fits no other file. */
	.text
	.cfi_startproc
#ifdef __x86_64__
	/* From a leaf, this passes over a caller that has no locals. */
	.cfi_def_cfa_offset 24
#endif
	.skip	128 << 10
	.cfi_endproc

	.section .note.GNU-stack, "", %progbits
