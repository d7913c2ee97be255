// SPDX-License-Identifier: GPL-2.0
#include <asm/processor-flags.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "each_step.h"
#include "system.h"

/* The vDSO retries if the clock has ticked, which under stepping it always has. */
#define MAX_STEPS	100

static struct {
	struct recorder *recorder;
	struct code_range range;
	unsigned int nr_steps;
	bool failed;
} run;

struct code_range object_at(const void *address)
{
	struct dl_find_object object;

	REQUIRE(!_dl_find_object((void *)address, &object));
	return (struct code_range){
		(unsigned long)object.dlfo_map_start, (unsigned long)object.dlfo_map_end
	};
}

/* The last two samples are those of the trap and of its handler. */
static bool last_samples_match(struct stack *truth)
{
	const unsigned int trampoline = TRAMPOLINE_FRAME, nr = recorder_read(run.recorder);
	const struct record_list *deferred = &run.recorder->deferred;

	if (!is_whole(run.recorder->samples.at[nr - 1], truth) ||
	    !marks_signals(deferred->at[deferred->nr - 1], &trampoline, 1))
		return false;

	truth->nr -= trampoline + 1;
	memmove(truth->ips, truth->ips + trampoline + 1, truth->nr * sizeof(truth->ips[0]));
	return is_whole(run.recorder->samples.at[nr - 2], truth);
}

static void check_step(int signal, siginfo_t *info, void *context)
{
	greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;
	unsigned long ip = regs[REG_RIP];
	struct stack truth;

	if (ip < run.range.start || ip >= run.range.end || run.nr_steps == MAX_STEPS) {
		if (run.nr_steps)
			regs[REG_EFL] &= ~X86_EFLAGS_TF;
		return;
	}

	run.nr_steps++;
	sample_here(&truth);
	if (!last_samples_match(&truth)) {
		fprintf(stderr, "# at offset %#lx\n", ip - run.range.start);
		run.failed = true;
	}
}

unsigned int check_each_step(void (*function)(void), struct code_range range)
{
	struct sigaction action = { .sa_sigaction = check_step, .sa_flags = SA_SIGINFO };

	if (!run.recorder) {
		run.recorder = recorder_open(marker_event(), THIS_THREAD);
		recorder_add(run.recorder, tracepoint_event("signal/signal_generate"));
	}
	run.range = range;
	run.nr_steps = 0;
	run.failed = false;

	REQUIRE(!sigaction(SIGTRAP, &action, NULL));
	__builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | X86_EFLAGS_TF);
	function();
	__builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~X86_EFLAGS_TF);
	return run.failed ? 0 : run.nr_steps;
}
