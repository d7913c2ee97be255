/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A seed with a pclntab, and with the kinds of function that Go's runtime has. A real program is
 * a megabyte. seeds.py chooses RELEASE, and RELOCATED for addresses that only relocations have.
 */
#define WRITES_SP	2

#if RELEASE < 120
#define MAGIC		0xfffffff0
#define FLAGS_AT	37
#else
#define MAGIC		0xfffffff1
#define FLAGS_AT	41
#endif

#ifdef __aarch64__
#define UNIT		4
#define RELATIVE	1027
#else
#define UNIT		1
#define RELATIVE	8
#endif

/* The parts of the table, as subsections */
#define NAMES		1
#define DEPTHS		2
#define INDEX		3
#define RECORDS		4

	.macro	part number, label
	.pushsection .gopclntab, \number
\label:
	.popsection
	.endm

	.macro	address target
#ifdef RELOCATED
.Lplace\@:
	.quad	0
	.pushsection .relocations, "a"
	.balign	8
	.quad	.Lplace\@, RELATIVE, \target
	.popsection
#else
	.quad	\target
#endif
	.endm

	.macro	function name, flags=0
	.set	.Lcount, .Lcount + 1
	.set	.Ldepth, -1
	.set	.Lrow, .
	.pushsection .gopclntab, NAMES
.Lname\@:
	.asciz	"\name"
	.subsection INDEX
	.long	.Lrow - _start, .Lrecord\@ - functions
	.subsection RECORDS
.Lrecord\@:
	.long	.Lrow - _start, .Lname\@ - names, 0, 0, .Ldepths\@ - depths
	.skip	FLAGS_AT - 20
	.byte	\flags
	.subsection DEPTHS
	.byte	0
.Ldepths\@:
	.popsection
	.endm

	/* The code since the previous use has SP at this depth. */
	.macro	was_at depth
	.set	.Llength, (. - .Lrow) / UNIT
	.set	.Lrow, .
	.pushsection .gopclntab, DEPTHS
	.if	\depth > .Ldepth
	.uleb128 2 * (\depth - .Ldepth)
	.else
	.uleb128 2 * (.Ldepth - \depth) - 1
	.endif
	.uleb128 .Llength
	.popsection
	.set	.Ldepth, \depth
	.endm

	.section .note.GNU-stack, "", %progbits
	.section .go.buildinfo, "a"
	.byte	0

	.section .gopclntab, "a"
	.balign	8
header:
	.long	MAGIC
	.byte	0, 0, UNIT, 8
	.quad	nr_functions, 0
#if RELEASE < 126
	address	_start
#else
	.quad	0
#endif
	.quad	names - header, depths - header, depths - header, depths - header
	.quad	functions - header
	part	NAMES, names
	part	DEPTHS, depths
	part	INDEX, functions
	.set	.Lcount, 0

#if RELEASE < 126
	.section .rodata
#else
	.section .go.module, "a"
#endif
	.balign	8
	address	header
	address	names
	.skip	160
	address	_start

	.text
	.globl	_start
_start:
#ifdef __aarch64__
#include "pclntab_arm64.inc"
#else
#include "pclntab_x86_64.inc"
#endif

	.set	nr_functions, .Lcount
	.set	.Lrow, .
	.section .gopclntab
	.subsection INDEX
	.long	.Lrow - _start
