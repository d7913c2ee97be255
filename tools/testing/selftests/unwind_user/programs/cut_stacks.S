/* SPDX-License-Identifier: GPL-2.0 */
/* Calls getppid() with stacks that end at known places, for known reasons. */
#include <asm/unistd.h>

#define NOWHERE	0x1000

.macro begin name
	.type \name, @function
\name:	.cfi_startproc
.endm

/* The sample is at \name\()_sample. */
.macro sample name
	mov $__NR_getppid, %eax
	syscall
\name\()_sample:
.endm

.macro end name
	ret
	.cfi_endproc
	.size \name, . - \name
.endm

.macro calls times, name
	.rept \times
	call \name
	.endr
.endm

	.section .note.GNU-stack, "", @progbits
	.text
	.globl _start
	begin _start
	.cfi_undefined rip
	calls 10, whole
	calls 4, no_rule
	calls 3, unreadable
	calls 2, bad_table
	calls 1, outer
	xor %edi, %edi
	mov $__NR_exit, %eax
	syscall
	end _start

	begin whole
	sample whole
	end whole

	/* One frame too many for a depth of 2. */
	begin outer
	call whole
	end outer

	/* The pushes keep the walker from finding the caller by the code. */
	begin no_rule
	/* CFA = rsp ^ rbp */
	.cfi_escape 0x0f, 5, 0x77, 0, 0x76, 0, 0x27
	push %rax
	sample no_rule
	pop %rax
	end no_rule

	begin unreadable
	mov $NOWHERE, %ebx
	.cfi_def_cfa rbx, 8
	push %rax
	sample unreadable
	pop %rax
	end unreadable

	/* The CFI misses the push, so it takes a number for the return address. */
	begin bad_table
	push $NOWHERE
	sample bad_table
	pop %rax
	end bad_table
