// SPDX-License-Identifier: GPL-2.0
/*
 * A 32-bit program. The C library has no frame pointers, so no scenario calls it. The
 * oracle's signals come in the old kind of frame, unless the scenario asks for siginfo.
 */
#include <signal.h>
#include <stddef.h>

#include "frames.h"
#include "scenario.h"

static void on_interruption(int signal, siginfo_t *info, void *context)
{
}

static void use_siginfo(void)
{
	struct sigaction action = {
		.sa_sigaction = on_interruption,
		.sa_flags = SA_NODEFER | SA_SIGINFO,
	};

	ensure(!sigaction(INTERRUPTION, &action, NULL));
}

static opaque int leaf(int n)
{
	return n + 1;
}

static void play_small(void)
{
	keep(leaf(1));
}

const struct scenario scenarios[] = {
	{ "frames", play_frames },
	{ "small", play_small },
	{ "siginfo", play_small, use_siginfo },
	{}
};
