// SPDX-License-Identifier: GPL-2.0
/* A target, as lib/target.h runs them, that is sampled in two nested signal handlers. */
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shadow.h"

code_label after_syscall;

static own_frame void noted_syscall(long number, long first, long second)
{
	push_frame(__builtin_return_address(0));
	push_frame(after_syscall);
	asm volatile("syscall\nafter_syscall:"
		     : "+a" (number) : "D" (first), "S" (second) : "rcx", "r11", "memory");
}

static void handle(int number)
{
	push_frame(__builtin_return_address(0));
	if (number == SIGUSR1)
		noted_syscall(SYS_kill, getpid(), SIGUSR2);
	else
		noted_syscall(SYS_getppid, 0, 0);
}

int main(int argc, char **argv)
{
	/* _start aligns the stack that has argc on top and calls; the rest are tail calls. */
	void **first_frame = (void **)((unsigned long)(argv - 1) & -16);
	char byte;

	push_frame(first_frame[-1]);
	push_frame(__builtin_return_address(0));
	signal(SIGUSR1, handle);
	signal(SIGUSR2, handle);
	noted_syscall(SYS_kill, getpid(), SIGUSR1);
	return write(1, &shadow, sizeof(shadow)) < 0 || read(0, &byte, 1) != 1;
}
