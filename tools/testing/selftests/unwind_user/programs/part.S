/* SPDX-License-Identifier: GPL-2.0 */
/* One of three objects of a library. Each has a function whose frame has a size of its own. */
.macro begin name
	.globl \name
	.type \name, @function
\name:
	.cfi_startproc
.endm

.macro end name
	ret
	.cfi_endproc
	.size \name, . - \name
.endm

.macro caller name, size, callee
	begin \name
	sub	$\size, %rsp
	.cfi_adjust_cfa_offset \size
	call	\callee
	add	$\size, %rsp
	.cfi_adjust_cfa_offset -\size
	end \name
.endm

	.text
	.hidden second, third, leaf
#if PART == 1
	caller through_objects, 24, second
	caller through_first_stub, 8, getpid@plt
	caller through_second_stub, 8, getuid@plt
	caller through_third_stub, 8, geteuid@plt
	/* A function that has a slot in the GOT anyway gets its stub in .plt.got. */
	caller through_got_stub, 8, getgid@plt
	mov	getgid@gotpcrel(%rip), %rax
#elif PART == 2
	caller second, 40, third
#else
	caller third, 56, leaf

	.section .text.unused, "ax", @progbits
	.hidden unused
	caller unused, 72, leaf
#endif

#if PART == 3 || defined(DUPLICATE)
	.section .text.leaf, "axG", @progbits, leaf, comdat
	.weak leaf
	.type leaf, @function
leaf:
	.cfi_startproc
	end leaf
#endif

	.section .note.GNU-stack, "", @progbits
