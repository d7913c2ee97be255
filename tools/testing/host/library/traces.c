// SPDX-License-Identifier: GPL-2.0
#include <dlfcn.h>

#include "traces.h"

struct library open_hop(const char *kind)
{
	struct library library;
	char name[64];

	snprintf(name, sizeof(name), "$ORIGIN/libframe_%s.so", kind);
	library.handle = dlopen(name, RTLD_NOW);
	assert(library.handle);
	library.hop = dlsym(library.handle, "hop");
	return library;
}

void handle(int signal, void (*handler)(int, siginfo_t *, void *), int flags)
{
	struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags };

	assert(!sigaction(signal, &action, NULL));
}

own_frame void take_traces(struct trace *ours, struct trace *glibcs)
{
	static int (*const methods[])(void **, int) = { unwind_user_backtrace, backtrace };
	struct trace *traces[] = { ours, glibcs };

	for (int i = 0; i < 2; i++) {
		/* So that the loop is not unrolled. */
		asm volatile("" : "+r"(i));
		traces[i]->nr = methods[i](traces[i]->frames, MAX_FRAMES);
	}
}

void check_trace(const struct trace *got, void *const *wanted, int nr)
{
	for (int i = 0; i < min(got->nr, nr); i++)
		assert(got->frames[i] == wanted[i]);
	assert(got->nr == nr);
}

/* The second time, the rules are cached. */
void check_against_glibc(void)
{
	struct trace ours, glibcs;

	for (int i = 0; i < 2; i++) {
		take_traces(&ours, &glibcs);
		assert(glibcs.nr > 2);
		check_trace(&ours, glibcs.frames, glibcs.nr);
	}
}
