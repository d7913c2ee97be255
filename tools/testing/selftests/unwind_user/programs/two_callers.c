// SPDX-License-Identifier: GPL-2.0
/* Burn CPU time in one function, called from two others. */

#include <time.h>

#define CLOCKS_PER_CALL (CLOCKS_PER_SEC / 2)

static __attribute__((noipa)) void burn(void)
{
	clock_t end = clock() + CLOCKS_PER_CALL;

	while (clock() < end) {
		for (int i = 0; i < 1000000; i++)
			asm volatile("");
	}
}

static __attribute__((noipa)) void first_caller(void)
{
	burn();
}

static __attribute__((noipa)) void second_caller(void)
{
	burn();
}

int main(void)
{
	first_caller();
	second_caller();
	return 0;
}
