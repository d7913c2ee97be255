/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTEST_RAW_SYSCALL_H
#define SELFTEST_RAW_SYSCALL_H

#include <sys/cdefs.h>

/*
 * A system call at a known address. The label can be defined only once, so a
 * program that links has a single copy of the instruction.
 */
static __always_inline long raw_syscall(long number, long first, long second, long third)
{
	asm volatile("syscall\n.globl traced_syscall_end\ntraced_syscall_end:"
		     : "+a" (number) : "D" (first), "S" (second), "d" (third)
		     : "rcx", "r11", "memory");
	return number;
}

#endif /* SELFTEST_RAW_SYSCALL_H */
