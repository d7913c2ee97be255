// SPDX-License-Identifier: GPL-2.0
/* Runs the tests whose names contain the argument, or all of them, and prints TAP. */
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

/* Only so that an endless loop fails instead of hanging the run. */
#define HANG_SECONDS	300

char test_case[128];

static struct test *tests, **last_test = &tests;
static u64 random_state;

void register_test(struct test *test)
{
	*last_test = test;
	last_test = &test->next;
}

void check_equal(u64 got, u64 wanted, const char *what, const char *file, int line)
{
	if (got == wanted)
		return;
	printf("# %s:%d: %s is %#llx, not %#llx\n", file, line, what, got, wanted);
	if (*test_case)
		printf("# case: %s\n", test_case);
	_exit(EXIT_FAILURE);
}

u64 random_u64(void)
{
	u64 bits = random_state += 0x9e3779b97f4a7c15ULL;
	__uint128_t product = (__uint128_t)bits * (bits ^ 0xd6e8feb86659fd93ULL);

	return product ^ product >> 64;
}

static bool passes(const struct test *test)
{
	pid_t child = fork();
	int status;

	if (!child) {
		alarm(HANG_SECONDS);
		test->run();
		exit(EXIT_SUCCESS);
	}
	return child > 0 && waitpid(child, &status, 0) == child && !status;
}

int main(int argc, char **argv)
{
	unsigned int nr_run = 0, nr_failed = 0;

	random_state = strtoull(getenv("TEST_SEED") ?: "0", NULL, 0);
	setvbuf(stdout, NULL, _IOLBF, 0);
	puts("TAP version 13");

	for (const struct test *test = tests; test; test = test->next) {
		bool ok;

		if (argc > 1 && !strstr(test->name, argv[1]))
			continue;
		ok = passes(test);
		nr_failed += !ok;
		printf("%s %u %s\n", ok ? "ok" : "not ok", ++nr_run, test->name);
	}
	printf("1..%u\n", nr_run);
	return nr_failed || !nr_run;
}
