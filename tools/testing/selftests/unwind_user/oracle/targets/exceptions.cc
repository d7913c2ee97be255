// SPDX-License-Identifier: GPL-2.0
#include "scenario.h"

static int nr_cleaned;

struct guard {
	~guard() { nr_cleaned++; }
};

static opaque void thrower(int n)
{
	if (n)
		throw n;
}

/* Its frame hangs on the frame pointer, which the unwinder has to put back. */
static opaque void cleans_up(int n)
{
	guard guard;

	keep(__builtin_alloca(n));
	thrower(n);
}

static void play_throw()
{
	nr_cleaned = 0;
	try {
		cleans_up(8);
	} catch (int n) {
		nr_cleaned += n;
	}
	ensure(nr_cleaned == 9);
}

const struct scenario scenarios[] = {
	{ "throw", play_throw, play_throw },
	{}
};
