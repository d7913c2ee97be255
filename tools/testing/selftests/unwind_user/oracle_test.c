// SPDX-License-Identifier: GPL-2.0
/* The stack at every instruction of short scenes. slow_oracle_test has the long ones. */
#include "oracle/oracle.h"

static const struct run runs[] = {
	{ "faulty", "lose", .must_find = CUT },
	{ "faulty", "root", .must_find = FALSELY_WHOLE },
	{ "faulty", "skip", .must_find = WRONG },

	{ "bfd", "frames", .interrupt = 1 },
	{ "bfd", "small", .interrupt = 2 },
	{ "bfd", "plt" },
	{ "bfd", "vdso", .limit = 500 },
	{ "bfd", "longjmp", .interrupt = 1 },
	{ "bfd", "signals" },
	{ "bfd", "altstack" },
	{ "static_pie", "plt" },
	{ "static_pie", "vfork" },
	{ "static_pie", "thread" },
	{ "ibt", "plt" },
	{ "gold", "plt" },
	{}
};

int main(int argc, char **argv)
{
	return oracle_main(runs, argv[1]);
}
