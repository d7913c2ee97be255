// SPDX-License-Identifier: GPL-2.0
/* A process that knows its own stack. Through it all, that may be cut but never wrong. */
#include <dlfcn.h>
#include <stdlib.h>

#include "../lib/jit.h"
#include "../lib/recorder.h"
#include "stress.h"

static struct recorder *recorder;
static struct jit jit;

static unsigned long testify(hop_fn *hop)
{
	unsigned long epoch = shared->epoch;
	const struct record *sample;
	struct stack truth;

	recorder_forget(recorder);
	sample_through(hop, &truth);
	sample = recorder_next(recorder);

	/* Without the module it is the kernel's own unwinder that speaks. */
	if (epoch % 2 == 0 || epoch != shared->epoch)
		return 0;

	if (!stack_is_not_wrong(sample->user, &truth))
		shared->wrong_stacks++;
	else if (sample->user->nr == truth.nr)
		shared->whole_stacks++;
	return 1;
}

/* The libraries take turns at one address, with other rules. */
static unsigned long watch_own_stack(void)
{
	void *library = dlopen(random() % 2 ? "./libhop.so" : "./libhop_large.so", RTLD_NOW);
	unsigned long nr = 0;

	/* An older kernel takes the event only from the module, which is loaded at first. */
	if (!recorder) {
		recorder = recorder_open(marker_event(), THIS_THREAD);
		jit = jit_frameless(SFRAME_V3);
		shared->witness_is_ready = true;
	}

	if (library) {
		nr += testify(dlsym(library, "hop"));
		dlclose(library);
	}
	section_add(jit.section);
	return nr + testify(jit.hop);
}

const struct activity witnesses[] = {
	{ "checked stacks", watch_own_stack, 20 },
	{}
};
