// SPDX-License-Identifier: GPL-2.0
/* The vDSO, at each instruction of a call. */
#include <sched.h>
#include <sys/auxv.h>
#include <sys/time.h>
#include <time.h>

#include "lib/each_step.h"
#include "lib/selftest.h"

LOADS_OWN_TABLES_FIRST;

static void read_clock(void)
{
	clock_gettime(CLOCK_MONOTONIC, &(struct timespec){});
}

static void read_clock_by_system_call(void)
{
	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &(struct timespec){});
}

static void read_time_of_day(void)
{
	gettimeofday(&(struct timeval){}, NULL);
}

static void read_seconds(void)
{
	time(NULL);
}

static void read_cpu(void)
{
	getcpu(&(unsigned int){ 0 }, NULL);
}

FIXTURE(vdso) {
	struct code_range range;
};

FIXTURE_VARIANT(vdso) {
	void (*call)(void);
};

FIXTURE_VARIANT_ADD(vdso, clock_gettime) { read_clock };
FIXTURE_VARIANT_ADD(vdso, system_call) { read_clock_by_system_call };
FIXTURE_VARIANT_ADD(vdso, gettimeofday) { read_time_of_day };
FIXTURE_VARIANT_ADD(vdso, time) { read_seconds };
FIXTURE_VARIANT_ADD(vdso, getcpu) { read_cpu };

FIXTURE_SETUP(vdso)
{
	self->range = object_at((void *)getauxval(AT_SYSINFO_EHDR));
	/* Call it once, so that lazy binding is done before the stepping. */
	variant->call();
}

FIXTURE_TEARDOWN(vdso) {}

TEST_F(vdso, each_instruction)
{
	EXPECT_LT(2, check_each_step(variant->call, self->range));
}

TEST_HARNESS_MAIN
