/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_EVENTS_NAMES_H
#define _UNWIND_USER_EVENTS_NAMES_H

#include <linux/unwind_user_perf.h>

#include <unwind_user/api.h>

#include "compat/perf.h"

/* Return: the depth of the stacks with named frames that @attr asks for, or 0. */
static inline unsigned int uw_named_depth(const struct perf_event_attr *attr)
{
	if (!UNWIND_USER_IS_REQUEST(attr->sig_data) || attr->sigtrap)
		return 0;
	return min_t(u64, UNWIND_USER_NAMES_DEPTH(attr->sig_data), UNWIND_USER_NAMES_MAX_DEPTH);
}

int uw_names_prepare(const struct perf_event_attr *attr);
void uw_write_named_record(struct perf_event *event, const struct unwind_user_trace *trace,
			   u64 cookie, const struct uw_perf_origin *origin);
void uw_names_exit(void);

#endif /* _UNWIND_USER_EVENTS_NAMES_H */
