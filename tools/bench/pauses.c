// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: pauses LIBRARY...
 *
 * Opens the libraries, and reads the clock in a loop below a frame of each. Prints the
 * number of times that it slept, and the longest pause of the loop.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <sys/resource.h>

#include "bench.h"

#define LOOP_NS	500000000

static long long longest_pause;

static long watch_clock(const struct hop *unused)
{
	long long last = now(), end = last + LOOP_NS;

	while (last < end) {
		long long pause = now() - last;

		if (pause > longest_pause)
			longest_pause = pause;
		last += pause;
	}
	return 0;
}

static long voluntary_switches(void)
{
	struct rusage usage;

	MUST(!getrusage(RUSAGE_SELF, &usage));
	return usage.ru_nvcsw;
}

int main(int argc, char **argv)
{
	long before = voluntary_switches();
	struct hop hops[argc];

	for (int i = 1; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);

		if (!library)
			errx(1, "%s", dlerror());
		hops[i - 1].call = dlsym(library, "hop");
	}
	hops[argc - 1].call = watch_clock;
	hops->call(hops + 1);
	printf("%ld %lld\n", voluntary_switches() - before, longest_pause);
	return 0;
}
