/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Cold parts come first in .text, so their descriptors follow the PLT's. Like
 * PLT0, this one has 16 bytes and two rows, and begins with a word pushed.
 */
#include "function.inc"

	.section .text.unlikely, "ax", @progbits
	begin	cold_part
	.cfi_def_cfa_offset 16
	.skip	CHANGE_AT, 0x90
	.cfi_def_cfa_offset CHANGE_TO
	.skip	16 - CHANGE_AT, 0x90
	finish	cold_part
