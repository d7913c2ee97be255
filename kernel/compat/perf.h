/* SPDX-License-Identifier: GPL-2.0 */
/* perf's internals as the perf client needs them, the same on every kernel. */
#ifndef _UNWIND_USER_COMPAT_PERF_H
#define _UNWIND_USER_COMPAT_PERF_H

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

/* Whether the NMI that wants this call chain came before the user registers were saved. */
DECLARE_PER_CPU(bool, uw_nmi_came_early);

/* A sample's buffer with only its kernel frames in it, or %NULL. */
struct perf_callchain_entry *uw_perf_kernel_callchain(struct perf_event *event,
						      struct pt_regs *regs);
/* Return: this context's call-chain buffer, which no nested event then overwrites; or %NULL. */
struct perf_callchain_entry *uw_perf_lock_callchain(int *context);
void uw_perf_unlock_callchain(int context);
/* The number of entries that a call-chain buffer has room for. */
unsigned int uw_perf_callchain_capacity(void);

/*
 * Calls @output for the events of this CPU and of @task, which is current or cannot run.
 * In the latter case it is called for the current task's too.
 */
void uw_perf_visit_events(struct task_struct *task,
			  void (*output)(struct perf_event *event, void *data), void *data);

bool uw_perf_samples_current(bool stock_too);
struct task_struct *uw_perf_get_new_target(bool stock_too);
bool uw_perf_context_is_static(const struct perf_event_context *context);
struct perf_event *uw_perf_find_event(struct task_struct *task, struct perf_event_context *context,
				      u64 id);
struct perf_event *uw_perf_find_owned_event(struct task_struct *owner, u64 id);

/* The event that was opened, which @event may have been inherited from. It has the ring buffer. */
static inline struct perf_event *uw_perf_root(struct perf_event *event)
{
	return event->parent ?: event;
}

/* The members of a record's sample_id that depend on who writes it, when and where. */
struct uw_perf_origin {
	u32 pid;
	u32 tid;
	u64 time;
	u64 stream_id;
	u32 cpu;
};

void uw_perf_get_origin(struct perf_event *event, struct task_struct *task,
			struct uw_perf_origin *origin);

#define UW_PERF_COPY_CHUNK	32

struct uw_perf_record {
	struct perf_output_handle handle;
	struct perf_sample_data sample;
};

/*
 * Writes the header; @nr words follow. @origin is %NULL for the current task, here and now.
 * Return: %false if the ring buffer has no room.
 */
bool uw_perf_record_begin(struct uw_perf_record *record, struct perf_event *event,
			  const struct uw_perf_origin *origin, u32 type, u16 misc, unsigned int nr);
void uw_perf_record_copy(struct uw_perf_record *record, const void *data, size_t size);
void uw_perf_record_end(struct uw_perf_record *record, struct perf_event *event);

/* For a few words, perf_output_copy() costs many times the copy; only a page's end needs it. */
static __always_inline void uw_perf_record_put(struct uw_perf_record *record, const void *words,
					       unsigned int nr)
{
	struct perf_output_handle *handle = &record->handle;
	size_t done, size = nr * sizeof(u64);
	void *to = handle->addr;

	if (unlikely(size >= handle->size)) {
		uw_perf_record_copy(record, words, size);
		return;
	}

	handle->addr += size;
	handle->size -= size;
	for (done = 0; done < round_down(size, UW_PERF_COPY_CHUNK); done += UW_PERF_COPY_CHUNK)
		memcpy(to + done, words + done, UW_PERF_COPY_CHUNK);
	for (; done < size; done += sizeof(u64))
		memcpy(to + done, words + done, sizeof(u64));
}

void uw_perf_before_open(int (*prepare)(const struct perf_event_attr *attr));

int uw_perf_compat_init(void);
void uw_perf_compat_exit(void);

#endif /* _UNWIND_USER_COMPAT_PERF_H */
