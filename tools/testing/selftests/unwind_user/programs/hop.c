// SPDX-License-Identifier: GPL-2.0
/* A library whose builds have the same instructions at the same offsets, but other rules. */
#include "../lib/stack.h"

hop_fn hop;

void hop(void (*callback)(void *), void *argument)
{
	char padding[FRAME_SIZE];

	asm volatile("" : : "r" (padding) : "memory");
	callback(argument);
}
