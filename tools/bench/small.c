// SPDX-License-Identifier: GPL-2.0
/* A small program, and a library for pauses.c. guest.py makes copies that differ in MARK. */
#include "bench.h"

#define MARK	0x4b52414d4b52414dL
#define ROUNDS	750000

long hop(const struct hop *next)
{
	return next->call(next + 1) ^ MARK;
}

int main(void)
{
	for (long i = ROUNDS; i; i--)
		asm volatile("");
	return 0;
}
