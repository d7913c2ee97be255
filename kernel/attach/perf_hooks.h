/* SPDX-License-Identifier: GPL-2.0 */
/* perf's internals as the perf client needs them, the same on every kernel. */
#ifndef _UNWIND_USER_PERF_HOOKS_H
#define _UNWIND_USER_PERF_HOOKS_H

#include <linux/perf_event.h>

#ifndef UW_HAVE_PERF_DEFER
#define PERF_CONTEXT_USER_DEFERRED	((u64)-640)
#define PERF_RECORD_CALLCHAIN_DEFERRED	22
#endif

/* The word of flags in struct perf_event_attr. Before Linux 6.19 these two are reserved. */
struct uw_perf_flags {
	u64 earlier		: 38,
	    defer_callchain	:  1,
	    defer_output	:  1,
	    later		: 24;
} __attribute__((__may_alias__));

static inline struct uw_perf_flags *uw_perf_flags(struct perf_event_attr *attr)
{
	return (void *)attr + offsetofend(struct perf_event_attr, read_format);
}

/* A sample's buffer with only its kernel frames in it, or %NULL. */
struct perf_callchain_entry *uw_perf_kernel_callchain(struct perf_event *event,
						      struct pt_regs *regs);
/* Keeps an event that fires meanwhile, in the same context, from using that buffer too. */
bool uw_perf_lock_callchain(int *context);
void uw_perf_unlock_callchain(int context);
/* The entries that such a buffer has room for. */
unsigned int uw_perf_callchain_capacity(void);

/*
 * Calls @output for the events of this CPU and of @task, which is current or cannot run.
 * In the latter case it is called for the current task's too.
 */
void uw_perf_visit_events(struct task_struct *task,
			  void (*output)(struct perf_event *event, void *data), void *data);

struct uw_perf_record {
	struct perf_output_handle handle;
	struct perf_sample_data sample;
};

/* Writes the header; @nr words follow. Return: %false if the ring buffer has no room. */
bool uw_perf_record_begin(struct uw_perf_record *record, struct perf_event *event,
			  struct task_struct *task, u32 type, u16 misc, unsigned int nr);
void uw_perf_record_put(struct uw_perf_record *record, const u64 *words, unsigned int nr);
void uw_perf_record_end(struct uw_perf_record *record, struct perf_event *event);

int uw_perf_hooks_init(void);
void uw_perf_hooks_exit(void);

#endif /* _UNWIND_USER_PERF_HOOKS_H */
