// SPDX-License-Identifier: GPL-2.0
/* Compares its own sampled stacks with glibc's. They may be cut, but never wrong. */
#include <dlfcn.h>
#include <stdlib.h>

#include "../lib/jit.h"
#include "../lib/recorder.h"
#include "stress.h"

static struct recorder *recorder;
static struct jit jit;

static unsigned long check_stack(hop_fn *hop)
{
	unsigned long epoch = shared->epoch;
	const struct record *sample;
	struct stack truth;

	recorder_forget(recorder);
	sample_through(hop, &truth);
	sample = recorder_next(recorder);

	/* If the module was unloaded at any point, the stack may be the kernel's own. */
	if (epoch % 2 == 0 || epoch != shared->epoch)
		return 0;

	if (!stack_is_not_wrong(sample->user, &truth))
		shared->wrong_stacks++;
	else if (sample->user->nr == truth.nr)
		shared->whole_stacks++;
	return 1;
}

/* The two libraries load at the same address but have different rules. */
static unsigned long watch_own_stack(void)
{
	void *library = dlopen(random() % 2 ? "./libhop.so" : "./libhop_large.so", RTLD_NOW);
	unsigned long nr = 0;

	/* An older kernel takes the event only from the module, which is loaded at first. */
	if (!recorder) {
		recorder = recorder_open(marker_event(), THIS_THREAD);
		jit = jit_frameless(SFRAME_V3);
		shared->checker_is_ready = true;
	}

	if (library) {
		nr += check_stack(dlsym(library, "hop"));
		dlclose(library);
	}
	section_add(jit.section);
	return nr + check_stack(jit.hop);
}

const struct activity checkers[] = {
	{ "checked stacks", watch_own_stack, 20 },
	{}
};
