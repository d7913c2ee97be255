// SPDX-License-Identifier: GPL-2.0
/*
 * Writes the records that bring perf the user frames of deferred samples, as Linux 6.19 defines
 * them. Two things are added, which any reader of such records can ignore. The record's
 * header says why the walk ended. And as the marker PERF_CONTEXT_USER comes before
 * the sampled instruction in an ordinary chain, it also comes before each later
 * frame that is not a return address.
 *
 * A stack that waits for a table goes to the events that would have got it at once, and its record
 * has the time at which they would have. So a reader that sorts by time sees no difference.
 */
#include <linux/cleanup.h>
#include <linux/sched/rt.h>
#include <linux/smp.h>

#include "compat/hooks.h"
#include "names.h"
#include "record.h"
#include "task/client.h"

/* How often a task is chased from CPU to CPU, if its ring buffer follows it. */
#define MAX_ATTEMPTS	8

static const u64 user_marker = PERF_CONTEXT_USER;

struct delivery {
	const struct unwind_user_trace *trace;
	u64 cookie;
	struct uw_late_stack *late;		/* for postpone_record() */
	const struct uw_recipient *recipient;	/* the rest, for write_late_record() */
	struct perf_event *event;
	bool done;
	bool woke_reader;
};

/**
 * struct late_record - what a &struct uw_recipient has in its data
 * @origin: the record's sample_id
 * @id: that of the event that carries it
 * @context: that event's, if it is a CPU's; a task's event is found through the target
 */
struct late_record {
	struct uw_perf_origin origin;
	u64 id;
	struct perf_event_context *context;
};

static_assert(sizeof(struct late_record) <= sizeof_field(struct uw_recipient, data));

/* perf picked @event for the interrupted task and its cgroup; check that it may see @task. */
static bool sees_task(const struct perf_event *event, const struct task_struct *task)
{
#ifdef CONFIG_CGROUP_PERF
	if (event->cgrp)
		return false;
#endif
	return !(event->attach_state & PERF_ATTACH_TASK) || READ_ONCE(event->ctx->task) == task;
}

static __always_inline bool carries_records_of(struct perf_event *event,
					       const struct task_struct *task)
{
	return uw_perf_flags(&event->attr)->defer_output &&
	       (likely(task == current) || sees_task(event, task));
}

static __always_inline void write_record(struct perf_event *event,
					 const struct unwind_user_trace *trace, u64 cookie,
					 const struct uw_perf_origin *origin)
{
	unsigned int n, nr_frames, nr_markers, written = 0;
	enum unwind_user_end end = trace->end;
	struct uw_perf_record record __uninitialized;
	u64 fields[2];

	if (unlikely(trace->named) && uw_named_depth(&event->attr)) {
		uw_write_named_record(event, trace, cookie, origin);
		return;
	}

	/* An event that only carries the records has no say in their depth. */
	nr_frames = trace->nr_frames;
	if (nr_frames > event->attr.sample_max_stack &&
	    event->attr.sample_type & PERF_SAMPLE_CALLCHAIN) {
		nr_frames = event->attr.sample_max_stack;
		end = UNWIND_USER_DEPTH_LIMIT;
	}

	nr_markers = uw_count_markers(trace, nr_frames);
	fields[0] = cookie;
	fields[1] = nr_frames + nr_markers;
	if (!uw_perf_record_begin(&record, event, origin, PERF_RECORD_CALLCHAIN_DEFERRED,
				  uw_record_misc(end), ARRAY_SIZE(fields) + fields[1]))
		return;

	uw_perf_record_put(&record, fields, ARRAY_SIZE(fields));
	for (n = 0; n < nr_markers; n++) {
		unsigned int next = uw_marked_frame(trace, n);

		uw_perf_record_put(&record, trace->frames + written, next - written);
		uw_perf_record_put(&record, &user_marker, 1);
		written = next;
	}
	uw_perf_record_put(&record, trace->frames + written, nr_frames - written);
	uw_perf_record_end(&record, event);
}

static noinline void write_record_as(struct perf_event *event, const struct delivery *delivery,
				     const struct uw_perf_origin *origin)
{
	write_record(event, delivery->trace, delivery->cookie, origin);
}

static void write_record_now(struct perf_event *event, void *data)
{
	const struct delivery *delivery = data;
	struct task_struct *task = delivery->trace->task;
	struct uw_perf_origin origin __uninitialized;

	if (!carries_records_of(event, task))
		return;

	if (likely(task == current)) {
		write_record(event, delivery->trace, delivery->cookie, NULL);
	} else {
		uw_perf_get_origin(event, task, &origin);
		write_record_as(event, delivery, &origin);
	}
}

/* Only events that could sample the task on this CPU get the record, so no stack leaks. */
static void deliver(struct unwind_user_client *client, const struct unwind_user_trace *trace,
		    u64 cookie)
{
	struct delivery delivery __uninitialized;

	delivery.trace = trace;
	delivery.cookie = cookie;
	uw_perf_visit_events(trace->task, write_record_now, &delivery);
}

/* A recording is a group of events, which one ioctl disables. */
static u64 recording_of(struct perf_event *event)
{
	struct perf_event *root = uw_perf_root(event);

	/* Older kernels leave a detached event pointing to its leader, which may be freed. */
	return READ_ONCE(root->attach_state) & PERF_ATTACH_GROUP ?
	       READ_ONCE(root->group_leader)->id : root->id;
}

static void postpone_record(struct perf_event *event, void *data)
{
	struct perf_event *root = uw_perf_root(event);
	const struct delivery *delivery = data;
	struct uw_recipient *recipient = NULL;
	struct late_record *record;
	struct task_struct *owner;

	if (!carries_records_of(event, delivery->trace->task))
		return;

	if (root->hw.target || uw_perf_context_is_static(event->ctx))
		recipient = uw_late_add_recipient(delivery->late, &uw_perf_client,
						  recording_of(event), root->hw.target);
	if (!recipient) {
		write_record_now(event, data);
		return;
	}

	/* An owner is cleared when it exits, and is freed by RCU. */
	owner = READ_ONCE(root->owner);
	recipient->reader = owner ? get_task_struct(owner) : NULL;

	record = (struct late_record *)recipient->data;
	record->id = root->id;
	record->context = event->ctx;
	uw_perf_get_origin(event, delivery->trace->task, &record->origin);
}

static void postpone(struct uw_late_stack *late, const struct unwind_user_trace *trace, u64 cookie)
{
	uw_perf_visit_events(trace->task, postpone_record,
			     &(struct delivery){ trace, cookie, late });
}

static const struct late_record *late_record_of(const struct uw_recipient *recipient)
{
	return (const struct late_record *)recipient->data;
}

/* A target may have lost its events by exit or exec, but they stay open. */
static struct perf_event *find_event(const struct uw_recipient *recipient)
{
	const struct late_record *record = late_record_of(recipient);
	struct perf_event *event;

	event = uw_perf_find_event(recipient->target, record->context, record->id);
	if (!event && recipient->target && recipient->reader)
		event = uw_perf_find_owned_event(recipient->reader, record->id);
	return event;
}

/* Context: With interrupts disabled, and no other CPU writing to the ring buffer. */
static void write_late_record(void *data)
{
	struct delivery *delivery = data;

	write_record_as(delivery->event, delivery, &late_record_of(delivery->recipient)->origin);
	delivery->woke_reader = READ_ONCE(uw_perf_root(delivery->event)->pending_wakeup);
	delivery->done = true;
}

static int write_unless_running(struct task_struct *task, void *data)
{
	if (!READ_ONCE(task->on_cpu))
		write_late_record(data);
	return 0;
}

/* An event that has no CPU is written by its task, wherever that runs. */
static void write_for_task(void *data)
{
	struct delivery *delivery = data;
	struct task_struct *target = delivery->recipient->target;

	if (target == current)
		write_late_record(data);
	else
		uw_kernel(task_call_func)(target, write_unless_running, data);
}

static bool deliver_to_recipient(const struct uw_recipient *recipient,
				 const struct unwind_user_trace *trace, u64 cookie)
{
	struct delivery delivery = { .trace = trace, .cookie = cookie, .recipient = recipient };
	unsigned int attempts;

	guard(rcu)();
	delivery.event = find_event(recipient);
	if (!delivery.event)
		return false;

	if (delivery.event->cpu >= 0) {
		smp_call_function_single(delivery.event->cpu, write_late_record, &delivery, true);
		return delivery.woke_reader;
	}

	for (attempts = 0; attempts < MAX_ATTEMPTS && !delivery.done; attempts++) {
		int cpu = READ_ONCE(recipient->target->on_cpu) ? task_cpu(recipient->target) :
								 smp_processor_id();

		smp_call_function_single(cpu, write_for_task, &delivery, true);
	}
	return delivery.woke_reader;
}

static const struct uw_late_ops late_ops = {
	.postpone = postpone,
	.deliver = deliver_to_recipient,
};

struct unwind_user_client uw_perf_client __read_mostly = {
	.deliver = deliver,
	/* perf joins a record only to the samples that came before it. */
	.redeliver = true,
	.for_sleepers = true,
	.late = true,
	.late_ops = &late_ops,
};

UW_DEFINE_ORIGINAL(perf_ioctl);

/* A reader disables its events before its last look at the ring buffer. */
static long disable_and_wait(struct file *file, unsigned int command, unsigned long argument)
{
	long result = uw_original(perf_ioctl)(file, command, argument);
	struct perf_event *event = file->private_data;
	u64 recording;

	scoped_guard(rcu)
		recording = recording_of(event);
	/* A real-time task that records itself gets the records later. */
	if (!result && !(rt_prio(current->prio) && event->hw.target == current))
		uw_late_wait_for_recording(&uw_perf_client, recording, TASK_FREEZABLE);
	module_put(THIS_MODULE);
	return result;
}

UW_DEFINE_PINNED(perf_ioctl, disable_and_wait);

UW_REDIRECT_TARGET(perf_ioctl, fregs)
{
	struct perf_event *event = uw_argument(fregs, 0, struct file *)->private_data;
	const struct uw_perf_flags *flags = uw_perf_flags(&event->attr);

	if (uw_argument(fregs, 1, unsigned int) != PERF_EVENT_IOC_DISABLE)
		return NULL;
	return flags->defer_output || flags->defer_callchain ? uw_pinned(disable_and_wait) : NULL;
}

/* The kernel calls it through a pointer, so it cannot have been inlined. */
static struct uw_hook hook = UW_REDIRECT(perf_ioctl);

int __init uw_records_init(void)
{
	int error = uw_hooks_locate(&hook, 1) ?:
		    uw_bind_original(perf_ioctl) ?:
		    uw_client_add(&uw_perf_client);

	if (error)
		return error;

	error = uw_hooks_attach(&hook, 1);
	if (error)
		uw_client_remove(&uw_perf_client);
	return error;
}

void uw_records_exit(void)
{
	uw_hooks_detach(&hook, 1);
	uw_client_remove(&uw_perf_client);
}
