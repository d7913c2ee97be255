// SPDX-License-Identifier: GPL-2.0
/* The per-CPU event counters, and helpers for printing statistics. */
#include "stats.h"

DEFINE_PER_CPU(unsigned long, uw_stats[UW_NR_STATS]);

const char *const uw_end_names[UNWIND_USER_NR_ENDS] = {
	[UNWIND_USER_ROOT]		= "root",
	[UNWIND_USER_DEPTH_LIMIT]	= "depth_limit",
	[UNWIND_USER_NO_RULE]		= "no_rule",
	[UNWIND_USER_NOT_READY]		= "not_ready",
	[UNWIND_USER_UNREADABLE]	= "unreadable",
	[UNWIND_USER_BAD_TABLE]		= "bad_table",
	[UNWIND_USER_NO_TABLE]		= "no_table",
	[UNWIND_USER_MEMORY_LIMIT]	= "memory_limit",
	[UNWIND_USER_NULL_CALLER]	= "null_caller",
};

unsigned long uw_stat(unsigned int stat)
{
	unsigned long sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu(uw_stats[stat], cpu));
	return sum;
}

void uw_seq_text(struct seq_file *seq, const char *text)
{
	seq_escape_str(seq, text, UW_ESCAPE_FLAGS, UW_ESCAPE_ALSO);
}
