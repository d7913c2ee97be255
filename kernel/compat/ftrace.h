/* SPDX-License-Identifier: GPL-2.0 */
/* ftrace's internals as the ftrace client needs them, the same on every kernel. */
#ifndef _UNWIND_USER_COMPAT_FTRACE_H
#define _UNWIND_USER_COMPAT_FTRACE_H

#include <linux/trace_events.h>

/* Private to the kernel; only their types are used. */
struct event_trigger_data;
int register_trigger(char *glob, struct event_trigger_data *data, struct trace_event_file *file);
void event_trigger_free(struct event_trigger_data *data);
void *stacktrace_get_trigger_ops(char *name, char *parameter);
int trigger_process_regex(struct trace_event_file *file, char *text);
/* On older kernels it takes no argument, and sees to the top instance. */
int tracing_update_buffers(struct trace_array *tr);
struct trace_event_file *__find_event_file(struct trace_array *tr, const char *system,
					   const char *event);

/* The kernel removes the event when the module goes. */
int uw_trace_add_event(struct trace_event_call *call);

/*
 * Has the kernel give @instance its full buffer, as enabling an event does; and empty it
 * when @call goes, since another event may get its number.
 * Context: Under the event mutex, as when a trigger is added.
 */
int uw_trace_will_log(struct trace_array *instance, struct trace_event_call *call);

/* The count of a trigger that was given none. */
#define UW_TRIGGER_UNLIMITED	ULONG_MAX

/**
 * struct uw_trigger_ops - what the "userstacktrace" command does
 * @add: called under the event mutex when a trigger is set; returns 0 or a negative errno
 * @remove: its inverse
 * @fire: the trigger's callback, which ftrace itself calls
 */
struct uw_trigger_ops {
	int (*add)(struct trace_event_file *file);
	void (*remove)(struct trace_event_file *file);
	void (*fire)(struct event_trigger_data *data, struct trace_buffer *buffer, void *record,
		     struct ring_buffer_event *event);
};

/* The event that a trigger is on, and how many more times it may fire. */
struct trace_event_file *uw_trigger_file(struct event_trigger_data *data);
unsigned long *uw_trigger_count(struct event_trigger_data *data);

int uw_trigger_command_init(const struct uw_trigger_ops *trigger_ops);
void uw_trigger_command_add(void);
void uw_trigger_command_exit(void);

/* The "userstacktrace" option, where the kernel has it. */
long uw_find_trace_option(void);
bool uw_trace_option_is_set(void);

#endif /* _UNWIND_USER_COMPAT_FTRACE_H */
