// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <linux/compiler.h>

#include "builtin.h"

int cmd_stacks(int argc __maybe_unused, const char **argv __maybe_unused)
{
	fputs("usage: perf stacks [<options>]\n", stderr);
	return -1;
}
