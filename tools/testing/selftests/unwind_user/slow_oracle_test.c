// SPDX-License-Identifier: GPL-2.0
/* The stack at every instruction of whole programs and of libraries. */
#include "oracle/oracle.h"

static const struct run runs[] = {
	{ "bfd", "fork" },
	{ "bfd", "thread" },
	{ "bfd", "vfork" },
	{}
};

int main(int argc, char **argv)
{
	return oracle_main(runs, argv[1]);
}
