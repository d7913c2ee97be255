/* SPDX-License-Identifier: GPL-2.0 */
/* The trace events that the trigger logs. */
#ifndef _UNWIND_USER_TRACE_EVENTS_H
#define _UNWIND_USER_TRACE_EVENTS_H

#include <linux/trace_events.h>

#include <unwind_user/api.h>

enum uw_event {
	UW_EVENT_COOKIE,
	UW_EVENT_STACK,
	UW_EVENT_FRAMES,	/* the rest of a stack that is too long for one event */
	UW_NR_EVENTS
};

/* An event must fit a page of the ring buffer, and so must the line that is printed for it. */
#define UW_EVENT_TEXT_SIZE	3584

/* The way into one instance's buffer. It lasts no longer than the instance. */
struct uw_log {
	struct trace_event_file files[UW_NR_EVENTS];
};

int uw_log_open(struct uw_log *log, struct trace_array *instance);
void uw_log_cookie(struct uw_log *log, u64 cookie);
void uw_log_stack(struct uw_log *log, const struct unwind_user_trace *trace, u64 cookie,
		  char *text);

int uw_trace_events_init(void);

#endif /* _UNWIND_USER_TRACE_EVENTS_H */
