// SPDX-License-Identifier: GPL-2.0
/* A 32-bit target, as lib/target.h runs them. It is sampled in waitpid(). */
#include "shadow.h"

#define SYS_READ	3
#define SYS_WRITE	4
#define SYS_WAITPID	7
#define RECURSIONS	5

code_label after_syscall;

static own_frame void system_call(long number, long first, void *second, long third)
{
	if (number == SYS_WAITPID) {
		push_frame(__builtin_return_address(0));
		push_frame(after_syscall);
	}
	asm volatile("int $0x80\nafter_syscall:"
		     : "+a" (number) : "b" (first), "c" (second), "d" (third) : "memory");
}

/* The stack is aligned to four bytes only, and the frames differ in size. */
static own_frame void recurse(unsigned int depth)
{
	push_frame(__builtin_return_address(0));
	asm volatile("" : : "r" (__builtin_alloca(4 * depth)) : "memory");
	if (depth)
		recurse(depth - 1);
	else
		system_call(SYS_WAITPID, -1, 0, 0);
}

int main(void)
{
	char byte;

	push_frame(__builtin_return_address(0));
	recurse(RECURSIONS);
	system_call(SYS_WRITE, 1, &shadow, sizeof(shadow));
	system_call(SYS_READ, 0, &byte, 1);
	return 0;
}

#ifdef WITHOUT_LIBC
asm(".pushsection .text\n"
".globl _start\n"
"_start:\n"
"	xor %ebp, %ebp\n"
"	call main\n"
"	mov %eax, %ebx\n"
"	mov $1, %eax\n"		/* exit() */
"	int $0x80\n"
".popsection");
#endif
