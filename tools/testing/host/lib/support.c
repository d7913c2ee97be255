// SPDX-License-Identifier: GPL-2.0
#include <signal.h>

#include "support.h"

char test_case[128];
static u64 random_state;

u64 random_u64(void)
{
	u64 bits = random_state += 0x9e3779b97f4a7c15ULL;
	__uint128_t product = (__uint128_t)bits * (bits ^ 0xd6e8feb86659fd93ULL);

	return product ^ product >> 64;
}

static void print_case(int number)
{
	if (*test_case)
		fprintf(stderr, "# case: %s\n", test_case);
}

static void __attribute__((__constructor__)) set_up(void)
{
	random_state = strtoull(getenv("TEST_SEED") ?: "0", NULL, 0);
	signal(SIGABRT, print_case);
}
