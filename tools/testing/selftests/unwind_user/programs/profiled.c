// SPDX-License-Identifier: GPL-2.0
/* Known call chains for sframe-profile. Each argument names a step. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define own_frame __attribute__((noipa))

/* While the host does not run a guest, its time passes without samples. That costs one turn. */
#define NR_TURNS 5

static inline __attribute__((always_inline)) void inner_inline(void)
{
	for (int i = 0; i < 1000000; i++)
		asm volatile("");
}

static inline __attribute__((always_inline)) void outer_inline(void)
{
	inner_inline();
}

static own_frame void burn(int milliseconds)
{
	clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000);

	while (clock() < end)
		outer_inline();
}

static own_frame void first_caller(void)
{
	burn(600 / NR_TURNS);
}

static own_frame void second_caller(void)
{
	burn(200 / NR_TURNS);
}

static own_frame void one_long_sleep(void)
{
	usleep(900000);
}

static own_frame void ten_short_sleeps(void)
{
	for (int i = 0; i < 10; i++)
		usleep(30000);
}

static own_frame void endless_sleep(void)
{
	pause();
}

static own_frame void recurse(int depth, void (*step)(void))
{
	if (depth)
		recurse(depth - 1, step);
	else
		step();
}

static long microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		const char *step = argv[i];

		if (!strcmp(step, "burn")) {
			for (int turn = 0; turn < NR_TURNS; turn++) {
				first_caller();
				second_caller();
			}
		} else if (!strcmp(step, "sleep")) {
			long start = microseconds(), middle;

			one_long_sleep();
			middle = microseconds();
			ten_short_sleeps();
			printf("%ld %ld\n", middle - start, microseconds() - middle);
		} else if (!strcmp(step, "pause")) {
			endless_sleep();
		} else if (!strcmp(step, "deep-burn")) {
			for (int turn = 0; turn < NR_TURNS; turn++)
				recurse(300, second_caller);
		} else if (!strcmp(step, "deep-sleep")) {
			recurse(300, ten_short_sleeps);
		} else if (!strcmp(step, "unlink")) {
			unlink(argv[0]);
		} else if (!strcmp(step, "again")) {
			i -= 2;
		} else {
			close(creat(step, 0666));
		}
	}
	return 0;
}
