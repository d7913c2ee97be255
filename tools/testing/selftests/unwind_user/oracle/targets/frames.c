// SPDX-License-Identifier: GPL-2.0
#include "frames.h"
#include "scenario.h"

static opaque long leaf(long n)
{
	return 3 * n + 1;
}

static opaque long uses_red_zone(long n)
{
	long locals[4] = { n };

	keep(locals);
	return locals[0];
}

static opaque long saves_registers(long n)
{
	long a = leaf(n), b = leaf(a), c = leaf(b), d = leaf(c), e = uses_red_zone(d);

	return leaf(e) ^ a * b ^ c * d ^ e * n;
}

static opaque long tail_calls(long n)
{
	return saves_registers(leaf(n) + n);
}

static opaque long tail_calls_through(long (*function)(long), long n)
{
	return function(leaf(n));
}

/* The prologue comes after the first branch. */
static opaque long shrink_wrapped(long n)
{
	if (__builtin_expect(n < 0, 1))
		return 0;
	return leaf(n) + leaf(n + 1) * n;
}

static opaque __attribute__((cold)) long rarely(long n)
{
	return leaf(n) + 1;
}

static opaque long has_cold_part(long n)
{
	long sum = leaf(n);

	if (n == 1)
		sum += rarely(sum) * rarely(n);
	return leaf(sum) + sum;
}

static opaque long allocates(long n)
{
	char *space = __builtin_alloca(n);

	keep(space);
	return leaf(n) + 1;
}

static opaque long many_arguments(long a, long b, long c, long d, long e, long f, long g, long h)
{
	return leaf(a + b + c + d + e + f) + g + h;
}

static opaque long aligns(long n)
{
	char aligned[64] __attribute__((aligned(64)));

	keep(aligned);
	return allocates(n) + 1;
}

/* To align and allocate at once, GCC keeps the CFA in r10 and then in a slot. */
static opaque long realigns(long n, long (*function)(long))
{
	char aligned[64] __attribute__((aligned(64)));
	char *space = __builtin_alloca(n);

	keep(aligned);
	keep(space);
	return many_arguments(n, 2, 3, 4, 5, 6, 7, function(n)) + n;
}

static opaque long realigns_twice(long n)
{
	return realigns(n, leaf) + 1;
}

static opaque long has_large_frame(long n)
{
	char large[300 << 10];

	keep(large);
	return aligns(n) + 1;
}

static opaque long switches(long n)
{
	switch (n) {
	case 0:
		return leaf(n) + 2;
	case 1:
		return leaf(n + 3);
	case 2:
		return uses_red_zone(n) * 5;
	case 3:
		return 7;
	case 4:
		return switches(n - 2) - n;
	default:
		return shrink_wrapped(n);
	}
}

/* Its frame hangs on the frame pointer, so a callee that loses that is found out. */
static opaque void beneath_frame_pointer(long n)
{
	keep(__builtin_alloca(n));
	keep(realigns(n, realigns_twice));
	keep(tail_calls_through(tail_calls, n));
}

void play_frames(void)
{
	long n;

	keep(shrink_wrapped(-1));
	keep(has_cold_part(1));
	keep(has_large_frame(24));
	keep(realigns(40, saves_registers));
	beneath_frame_pointer(8);
	for (n = 0; n < 6; n++)
		keep(switches(n));
}
