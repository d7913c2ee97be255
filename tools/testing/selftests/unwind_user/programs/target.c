// SPDX-License-Identifier: GPL-2.0
/*
 * A program to profile. It has no C library, so its own tables are all that a
 * walk needs, and it keeps a shadow call stack. With one and the same stack it
 *
 *  1. calls getppid(),
 *  2. writes that stack to its output,
 *  3. reads a byte,
 *  4. executes its argument, if it has one,
 *  5. exits.
 */
#include <stdalign.h>
#include <stddef.h>
#include <sys/syscall.h>

#include "../lib/raw_syscall.h"
#include "../lib/stack.h"
#include "../lib/system.h"

#define RECURSIONS	3

static struct stack *shadow;

static void push_frame(const void *ip)
{
	unsigned int i;

	for (i = shadow->nr++; i; i--)
		shadow->ips[i] = shadow->ips[i - 1];
	shadow->ips[0] = (unsigned long)ip;
}

static void keep(void *memory)
{
	asm volatile("" : : "r" (memory) : "memory");
}

static own_frame void make_system_calls(char **arguments)
{
	unsigned int i;
	char byte;

	push_frame(__builtin_return_address(0));
	push_frame(traced_syscall_end);
#ifdef __aarch64__
	/* Without a record here, a walk without tables would follow the caller's, and skip it. */
	keep(__builtin_frame_address(0));
#endif

	/* It never returns. But knowing that, GCC for s390x would use r11 without saving it. */
	for (i = 0; shadow->nr; i++) {
		const long calls[][4] = {
			{ SYS_getppid },
			{ SYS_write, 1, (long)shadow, offsetof(struct stack, ips[shadow->nr]) },
			{ SYS_read, 0, (long)&byte, 1 },
			{ SYS_execve, (long)arguments[1], (long)(arguments + 1) },
			{ SYS_exit_group },
		};

		if (calls[i][0] != SYS_execve || arguments[1])
			raw_syscall(calls[i][0], calls[i][1], calls[i][2], calls[i][3]);
	}
}

static own_frame void with_variable_frame(char **arguments, unsigned int size)
{
	/* Together with alloca(), a large alignment takes a flexible FDE to describe. */
	alignas(ALIGNMENT) char aligned[ALIGNMENT];

	push_frame(__builtin_return_address(0));
	keep(aligned);
	keep(__builtin_alloca(size));
	make_system_calls(arguments);
}

static own_frame void recurse(char **arguments, unsigned int depth)
{
	char padding[FRAME_SIZE];

	push_frame(__builtin_return_address(0));
	keep(padding);
	if (depth)
		recurse(arguments, depth - 1);
	else
		with_variable_frame(arguments, sizeof(padding));
}

void target_main(char **arguments, const void *return_to_start);

void target_main(char **arguments, const void *return_to_start)
{
	struct stack stack;

	stack.nr = 0;
	shadow = &stack;
	push_frame(return_to_start);
	push_frame(__builtin_return_address(0));
	recurse(arguments, RECURSIONS);
}
