// SPDX-License-Identifier: GPL-2.0
/* Functions for which a compiler makes each kind of frame. They can be run. */
#include "programs.h"

#define KEPT	__attribute__((__noipa__))

static KEPT long leaf(void *memory)
{
	return !!memory;
}

static KEPT long many_registers(long a, long b, long c, long d, long e, long f)
{
	return leaf(&a) * b + leaf(&a) * c + leaf(&a) * d + leaf(&a) * e + leaf(&a) * f;
}

static KEPT long frame_of_two_bytes(void)
{
	char buffer[1000];

	return leaf(buffer) + many_registers(1, 2, 3, 4, 5, 6);
}

static KEPT long frame_of_four_bytes(void)
{
	char buffer[70000];

	return leaf(buffer) + frame_of_two_bytes();
}

static KEPT long varying_frame(long size)
{
	return leaf(__builtin_alloca(size)) + frame_of_four_bytes();
}

/* A varying size, an alignment and arguments on the stack make GCC keep the CFA in r10. */
static KEPT long realigned(long size, long b, long c, long d, long e, long f, long on_stack)
{
	_Alignas(64) char aligned[64];

	return leaf(aligned) + leaf(__builtin_alloca(size)) + varying_frame(on_stack);
}

static KEPT long recursive(long depth)
{
	if (!depth)
		return realigned(100, 2, 3, 4, 5, 6, 70);
	return recursive(depth - 1) * leaf(&depth);
}

long run_frames(void)
{
	return recursive(3) + 1;
}
