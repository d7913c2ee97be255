/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_TRIGGER_H
#define _UNWIND_USER_TRIGGER_H

#include <linux/limits.h>

/* The count of a trigger that was given none. */
#define UW_TRIGGER_UNLIMITED	ULONG_MAX

struct trace_event_file;

int uw_trigger_add(struct trace_event_file *file);
void uw_trigger_remove(struct trace_event_file *file);
void uw_trigger_fire(struct trace_event_file *file, unsigned long *count);

int uw_trace_init(void);
void uw_trace_exit(void);

#endif /* _UNWIND_USER_TRIGGER_H */
