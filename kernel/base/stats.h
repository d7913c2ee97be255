/* SPDX-License-Identifier: GPL-2.0 */
/* Counters. They may be bumped from any context. */
#ifndef _UNWIND_USER_STATS_H
#define _UNWIND_USER_STATS_H

#include <linux/percpu.h>
#include <linux/seq_file.h>
#include <linux/string_helpers.h>

#include <unwind_user/api.h>
#include <unwind_user/fault.h>

enum uw_stat {
	UW_STAT_REQUESTS,
	UW_STAT_WALKS,
	UW_STAT_DEFERRED_WALKS,
	UW_STAT_LATE_WALKS,
	UW_STAT_CONVERSIONS,
	UW_STAT_ENDS,
	UW_STAT_FAULTS = UW_STAT_ENDS + UNWIND_USER_NR_ENDS,
	UW_NR_STATS = UW_STAT_FAULTS + UW_NR_FAULTS
};

DECLARE_PER_CPU(unsigned long, uw_stats[UW_NR_STATS]);

extern const char *const uw_end_names[UNWIND_USER_NR_ENDS];

static inline void uw_count(unsigned int stat)
{
	this_cpu_inc(uw_stats[stat]);
}

/* Return: the errno for @fault, or 0 for %UW_OK. */
static inline int uw_count_fault(enum uw_fault fault)
{
	if (fault)
		uw_count(UW_STAT_FAULTS + fault);
	return uw_faults[fault].error;
}

/* Users choose paths, so all but printable ASCII is escaped, and the backslash too. */
#define UW_ESCAPE_FLAGS	(ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND)
#define UW_ESCAPE_ALSO	"\\"

unsigned long uw_stat(unsigned int stat);
void uw_seq_text(struct seq_file *seq, const char *text);

#endif /* _UNWIND_USER_STATS_H */
