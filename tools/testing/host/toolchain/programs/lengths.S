/* SPDX-License-Identifier: GPL-2.0 */
/* Functions on either side of each width of a row's start, with a row at their last byte. */
#include "function.inc"

	.irp	size, 255, 256, 257, 65535, 65536, 65537
	begin	length_\size
	push	%rbx
	.cfi_def_cfa_offset 16
	.skip	\size - 3, 0x90
	pop	%rbx
	.cfi_def_cfa_offset 8
	ret
	finish	length_\size
	.endr
