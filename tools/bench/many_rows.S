/* SPDX-License-Identifier: GPL-2.0 */
/* ROWS rows of CFI, as plain bytes: the assembler would need minutes for as many directives. */

#define PAIRS		50
#define SIZE		(2 * PAIRS + 1)
#define FUNCTIONS	(ROWS / SIZE)

/* After one byte the CFA is SP + 16, and after another SP + 8. */
#define PAIR		"\x41\x0e\x10\x41\x0e\x08"
#define FIVE(x)		x, x, x, x, x

	.text
code:
	.rept FUNCTIONS
	.fill PAIRS, 2, 0x5850		/* push %rax; pop %rax */
	ret
	.endr

	.section .eh_frame, "a", @unwind
cie:
	.long 1f - 0f
0:	.long 0
	.byte 1
	.asciz "zR"
	.byte 1, 0x78, 16, 1, 0x1b	/* factors 1 and -8; RA's column; relative pointers */
	.byte 0x0c, 7, 8, 0x90, 1	/* the CFA is SP + 8, with RA below it */
	.balign 4
1:
	.set start, 0
	.rept FUNCTIONS
	.long 1f - 0f
0:	.long 0b - cie, code + start - ., SIZE
	.byte 0
	.rept PAIRS / 5
	.ascii FIVE(PAIR)
	.endr
	.balign 4
1:
	.set start, start + SIZE
	.endr

	.section .note.GNU-stack, "", @progbits
