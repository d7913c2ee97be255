/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_RECORD_H
#define _UNWIND_USER_RECORD_H

#include <unwind_user/api.h>

#include "compat/perf.h"

#define UW_MARKERS_PER_SIGNAL	2
#define UW_MISC_END_SHIFT	8

static inline u16 uw_record_misc(enum unwind_user_end end)
{
	return PERF_RECORD_MISC_USER | end << UW_MISC_END_SHIFT;
}

/* The index of the frame that the @n-th marker comes before. */
static inline unsigned int uw_marked_frame(const struct unwind_user_trace *trace, unsigned int n)
{
	return trace->signals[n / UW_MARKERS_PER_SIGNAL] + n % UW_MARKERS_PER_SIGNAL;
}

static inline unsigned int uw_count_markers(const struct unwind_user_trace *trace,
					    unsigned int nr_frames)
{
	unsigned int n = 0;

	while (n < trace->nr_signals * UW_MARKERS_PER_SIGNAL &&
	       uw_marked_frame(trace, n) < nr_frames)
		n++;
	return n;
}

extern struct unwind_user_client uw_perf_client;

int uw_records_init(void);
void uw_records_exit(void);

#endif /* _UNWIND_USER_RECORD_H */
