// SPDX-License-Identifier: GPL-2.0
#include <ucontext.h>

#include "scenario.h"

static ucontext_t scheduler, fibers[2];
static char stacks[2][64 << 10];
static int nr_turns;

static opaque void yield(ucontext_t *from, ucontext_t *to)
{
	ensure(!swapcontext(from, to));
	nr_turns++;
}

static void in_fiber(int self)
{
	yield(&fibers[self], self ? &scheduler : &fibers[1]);
	keep(self);
}

static void play_fibers(void)
{
	int i;

	nr_turns = 0;
	for (i = 0; i < 2; i++) {
		ensure(!getcontext(&fibers[i]));
		fibers[i].uc_stack = (stack_t){ .ss_sp = stacks[i], .ss_size = sizeof(stacks[i]) };
		fibers[i].uc_link = &scheduler;
		makecontext(&fibers[i], (void (*)(void))in_fiber, 1, i);
	}
	yield(&scheduler, &fibers[0]);
	yield(&scheduler, &fibers[0]);
	yield(&scheduler, &fibers[1]);
	ensure(nr_turns == 5);
}

const struct scenario scenarios[] = {
	{ "switch", play_fibers, play_fibers },
	{}
};
