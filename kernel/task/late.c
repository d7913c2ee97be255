// SPDX-License-Identifier: GPL-2.0
/*
 * Lets a stack wait for a table while its task runs on. The task pauses its walk, copies the
 * rest of the stack and notes who is to get it. A worker resumes the walk when the table is
 * there, or when the time is up. One worker serves all tasks, so it waits for none of them.
 */
#include <linux/cleanup.h>
#include <linux/hashtable.h>
#include <linux/kthread.h>
#include <linux/moduleparam.h>
#include <linux/oom.h>
#include <linux/sched/mm.h>
#include <linux/sched/rt.h>
#include <linux/sched/task.h>

#include "base/core.h"
#include "base/stats.h"
#include "copy.h"
#include "files/jobs.h"
#include "late.h"
#include "mm/counts.h"
#include "mm/update.h"

/* Further recordings of the same sample get the cut stack at once. */
#define MAX_RECIPIENTS	6
/* While stacks wait, the worker runs after each job, and at least this often. */
#define INTERVAL	(HZ / 20)
/* How often it asks for one stack's tables. */
#define MAX_REQUESTS	32
/*
 * Thousands of stacks may be finished at once, which would overflow a ring buffer. So a recording
 * gets a pause after this many frames, or after the lesser number if its reader has been woken.
 * The pause is longer while that reader is still busy.
 */
#define MAX_BURST	16384
#define MIN_BURST	1024
#define PAUSE		(HZ / 50)
#define MAX_PAUSE	(HZ / 2)
#define BURST_BITS	8
/* Time for the worker to deliver, after a stack's wait has ended. */
#define DELIVERY_TIME	(2 * HZ)
/* The converter may be frozen. A suspend fails if a task takes 20 seconds to freeze. */
#define MAX_UNFREEZABLE	(10UL * HZ)

static unsigned int wait_ms = 10000;
module_param(wait_ms, uint, 0644);
MODULE_PARM_DESC(wait_ms, "How long a deferred stack may wait for its tables; 0 for not at all");

/**
 * struct uw_late_stack - a stack that waits; only the worker changes one that is submitted
 * @node: in the list of all
 * @by_task: in a hash table, for the task's next copy
 * @task: a reference
 * @mm: grabbed, so it may have no users left
 * @cookie: what it is delivered under
 * @max_frames: the most that anyone has asked for
 * @named_depth: likewise, with the frames of Java and Python; or 0
 * @deadline: in jiffies
 * @awaited: the file that the walk last stopped in, if that is loading; @copy holds it
 * @nr_requests: see %MAX_REQUESTS
 * @copy: the rest of the stack
 * @paused: the walk
 * @nr_recipients: the number of @recipients
 * @recipients: who gets it
 */
struct uw_late_stack {
	struct list_head node;
	struct hlist_node by_task;
	struct task_struct *task;
	struct mm_struct *mm;
	u64 cookie;
	unsigned int max_frames;
	unsigned int named_depth;
	unsigned long deadline;
	struct uw_file *awaited;
	unsigned int nr_requests;
	struct uw_copy *copy;
	struct uw_paused_walk paused;
	unsigned int nr_recipients;
	struct uw_recipient recipients[MAX_RECIPIENTS];
};

static DEFINE_SPINLOCK(late_lock);	/* protects the following */
static LIST_HEAD(stacks);		/* oldest first */
static DEFINE_HASHTABLE(tasks, 8);	/* newest first */
static DEFINE_HASHTABLE(recordings, 8);
static DEFINE_HASHTABLE(targets, 8);

/* Counted from before a record gets its time until it is written; perf relies on that. */
static atomic_long_t nr_stacks;
static DECLARE_WAIT_QUEUE_HEAD(delivered);
/* The client that is leaving: its stacks wait no longer. */
static struct unwind_user_client *leaving;

static void finish_stacks(struct work_struct *work);
static DECLARE_DELAYED_WORK(late_work, finish_stacks);

static unsigned long wait_limit(void)
{
	return msecs_to_jiffies(READ_ONCE(wait_ms));
}

static struct uw_copy *get_previous_copy(const struct task_struct *task)
{
	struct uw_late_stack *late;

	guard(spinlock)(&late_lock);
	hash_for_each_possible(tasks, late, by_task, (unsigned long)task) {
		if (late->task == task)
			return late->mm == current->mm ? uw_copy_get(late->copy) : NULL;
	}
	return NULL;
}

static struct uw_copy *copy_stack(struct uw_late_stack *late, const struct uw_user_state *state)
{
	u64 *frames __free(kfree) = kmalloc_array(UW_COPY_MAX_FRAMES, sizeof(u64), UW_GFP_NOWAIT);
	struct uw_copy *previous, *copy;

	if (!frames ||
	    !uw_walk_and_pause(state, frames, UW_COPY_MAX_FRAMES, late->named_depth, &late->paused))
		return NULL;

	previous = get_previous_copy(state->task);
	copy = uw_copy_stack(&late->paused.walk, state->task, previous,
			     kmalloc_size_roundup(sizeof(*late)) + late->paused.named_size);
	uw_copy_put(previous);
	return copy;
}

/* Return: the file that the walk was paused in; %NULL if the map was out of date there. */
static struct uw_file *first_file(const struct uw_late_stack *late)
{
	const struct uw_frame *frame = &late->paused.walk.frame;
	const struct uw_mapping *jvm = late->paused.runtimes[UW_RUNTIME_HOTSPOT].mapping;
	const struct uw_site *site;

	site = uw_copy_find(&UW_COPY_READER(late->copy), frame->ip - !frame->exact, frame->sp);
	if (!site)
		return NULL;
	return uw_site_file(site) ?: (jvm ? jvm->file : NULL);
}

/**
 * uw_late_prepare() - copy a stack in the current address space whose walk lacks a table
 * @state: the task's registers
 * @named_depth: how many frames are wanted with those of Java and Python, or 0
 *
 * Context: Process context. It does not sleep.
 * Return: something to pass to uw_late_submit(); -ENOSPC if the memory limit leaves no room; or
 * %NULL if the stack cannot wait for another reason, or need not.
 */
struct uw_late_stack *uw_late_prepare(const struct uw_user_state *state, unsigned int named_depth)
{
	struct uw_late_stack *late = wait_limit() ? kzalloc(sizeof(*late), UW_GFP_NOWAIT) : NULL;
	struct uw_copy *copy;

	if (!late)
		return NULL;

	late->named_depth = named_depth;
	copy = copy_stack(late, state);
	late->copy = IS_ERR(copy) ? NULL : copy;
	late->awaited = late->copy ? first_file(late) : NULL;
	if (!late->awaited) {
		uw_copy_put(late->copy);
		uw_paused_walk_free(&late->paused);
		kfree(late);
		return IS_ERR(copy) ? ERR_CAST(copy) : NULL;
	}

	late->task = get_task_struct(state->task);
	late->mm = current->mm;
	mmgrab(late->mm);
	atomic_long_inc_return(&nr_stacks);
	return late;
}

/**
 * uw_late_add_recipient() - have a stack delivered to a recording when it is finished
 * @late: the stack
 * @client: the client
 * @recording: see &struct uw_recipient
 * @target: the task whose exit has to wait for the stack, or %NULL
 *
 * Context: Any context. Preemption stays disabled until uw_late_submit(), so @client stays.
 * Return: the recipient, or %NULL if there is no room for it.
 */
struct uw_recipient *uw_late_add_recipient(struct uw_late_stack *late,
					   struct unwind_user_client *client, u64 recording,
					   struct task_struct *target)
{
	struct uw_recipient *recipient = &late->recipients[late->nr_recipients];

	if (late->nr_recipients == MAX_RECIPIENTS)
		return NULL;

	late->nr_recipients++;
	recipient->client = client;
	recipient->recording = recording;
	recipient->target = target ? get_task_struct(target) : NULL;
	return recipient;
}

#define for_each_recipient(recipient, late) \
	for (recipient = (late)->recipients; \
	     recipient < (late)->recipients + (late)->nr_recipients; recipient++)

/* For a stack that is not submitted. Context: Process context. It does not sleep. */
void uw_late_free(struct uw_late_stack *late)
{
	struct uw_recipient *recipient;

	for_each_recipient(recipient, late) {
		if (recipient->target)
			put_task_struct(recipient->target);
		if (recipient->reader)
			put_task_struct(recipient->reader);
	}
	uw_copy_put(late->copy);
	uw_paused_walk_free(&late->paused);
	mmdrop(late->mm);
	put_task_struct(late->task);
	kfree(late);
	atomic_long_dec_return(&nr_stacks);
}

static void add_recipient(struct uw_late_stack *late, struct uw_recipient *recipient)
{
	struct task_struct *target = recipient->target;

	hash_add(recordings, &recipient->by_recording, recipient->recording);
	if (!target)
		return;

	/* The target may be past its wait already. The recording lives on in this task. */
	if (READ_ONCE(target->flags) & PF_EXITING) {
		recipient->target = get_task_struct(late->task);
		put_task_struct(target);
	}
	hash_add(targets, &recipient->by_target, (unsigned long)recipient->target);
}

/**
 * uw_late_submit() - leave a stack to the worker, or free it if it has no recipient
 * @late: from uw_late_prepare()
 * @cookie: what it is delivered under
 * @max_frames: the most that anyone has asked for
 *
 * Context: Process context, as a user of the stack's mm. It does not sleep.
 * Return: whether it has a recipient.
 */
bool uw_late_submit(struct uw_late_stack *late, u64 cookie, unsigned int max_frames)
{
	struct uw_recipient *recipient;

	if (!late->nr_recipients) {
		uw_late_free(late);
		return false;
	}

	late->cookie = cookie;
	late->max_frames = max_frames;
	late->deadline = jiffies + wait_limit();

	guard(spinlock)(&late_lock);
	for_each_recipient(recipient, late)
		add_recipient(late, recipient);
	hash_add(tasks, &late->by_task, (unsigned long)late->task);
	list_add_tail(&late->node, &stacks);

	/* If the job has ended, the worker's run after it may have missed this stack. */
	if (uw_file_is_loading(late->awaited))
		queue_delayed_work(uw_workqueue, &late_work, INTERVAL);
	else
		mod_delayed_work(uw_workqueue, &late_work, 0);
	return true;
}

static bool may_wait(const struct uw_late_stack *late)
{
	const struct uw_recipient *recipient;

	for_each_recipient(recipient, late) {
		if (recipient->client == READ_ONCE(leaving))
			return false;
	}
	return time_before(jiffies, late->deadline);
}

/* A file has no job if its table was evicted, or if there was no room for one. */
static bool ask_for_table(struct uw_late_stack *late, const struct uw_site *site)
{
	struct uw_file *file = ERR_PTR(-ESRCH);
	bool may_come;

	if (!uw_pin_module())
		return false;

	if (mmget_not_zero(late->mm)) {
		file = uw_request_table(late->mm, late->task, UW_WAIT_NEVER, site->address);
		mmput_async(late->mm);
	}
	module_put(THIS_MODULE);

	may_come = file == site->mapping->file || file == ERR_PTR(-EAGAIN) ||
		   file == ERR_PTR(-EBUSY);
	if (!IS_ERR_OR_NULL(file))
		uw_file_put(file);
	return may_come;
}

/* Return: whether the table that the walk lacks at @site may yet come. */
static bool await_table(struct uw_late_stack *late, const struct uw_site *site)
{
	struct uw_file *file = uw_site_file(site);
	bool has_data;

	if (!file)
		return false;
	if (uw_file_is_loading(file)) {
		uw_job_hurry(file);
		late->awaited = file;
		return true;
	}

	if (late->nr_requests++ >= MAX_REQUESTS)
		return false;

	/* The job may have ended since the walk looked. */
	scoped_guard(rcu)
		has_data = !uw_file_wants_loading(file) && !READ_ONCE(file->stale);
	/* The code of a snapshot has gone with its job. */
	return has_data ||
	       (site->mapping && site->mapping->file == file && ask_for_table(late, site));
}

/* scripts/check-indirect-calls knows this function by name. Return: whether a reader woke. */
static noinline bool deliver_late(const struct uw_late_stack *late,
				  const struct unwind_user_trace *trace)
{
	const struct uw_recipient *recipient;
	bool woke = false;

	guard(preempt)();
	uw_count(UW_STAT_DEFERRED_WALKS);
	uw_count(UW_STAT_LATE_WALKS);
	uw_count_walk(trace, late->mm);
	for_each_recipient(recipient, late) {
		struct unwind_user_client *client = recipient->client;

		if (client->late_ops)
			woke |= client->late_ops->deliver(recipient, trace, late->cookie);
		else
			client->deliver(client, trace, late->cookie);
	}
	return woke;
}

/* What recordings have got since their last pause, by a hash of their IDs. */
static struct burst {
	unsigned int nr_frames;
	bool woke_reader;
	unsigned long last;	/* in jiffies */
} bursts[BIT(BURST_BITS)];

static bool needs_pause(struct burst *burst, const struct task_struct *reader)
{
	bool is_reading = burst->woke_reader && reader && task_is_running(reader);

	if (jiffies - burst->last >= (is_reading ? MAX_PAUSE : PAUSE))
		*burst = (struct burst){};
	return burst->nr_frames >= (burst->woke_reader ? MIN_BURST : MAX_BURST);
}

static const struct uw_site *resume(struct uw_late_stack *late, struct uw_resumed_walk *walk)
{
	bool uses_mm = late->paused.runtimes[UW_RUNTIME_HOTSPOT].mapping &&
		       mmget_not_zero(late->mm);
	const struct uw_site *lacking;

	if (uses_mm)
		kthread_use_mm(late->mm);
	lacking = uw_resume_walk(walk, &late->paused, late->copy, late->task, late->max_frames,
				 late->named_depth);
	if (uses_mm) {
		kthread_unuse_mm(late->mm);
		mmput_async(late->mm);
	}
	return lacking;
}

/* Return: 0 if the stack has been delivered; otherwise, how soon to try again. */
static unsigned long try_to_finish(struct uw_late_stack *late)
{
	/* Static is safe: a work item never runs twice at once. */
	static struct uw_resumed_walk walk;
	struct burst *burst = &bursts[hash_64(late->recipients[0].recording, BURST_BITS)];
	const struct uw_site *lacking;
	bool patient = may_wait(late);

	if (patient && late->awaited && uw_file_is_loading(late->awaited))
		return INTERVAL;
	if (patient && needs_pause(burst, late->recipients[0].reader))
		return PAUSE;

	late->awaited = NULL;
	lacking = resume(late, &walk);
	if (patient && lacking && await_table(late, lacking))
		return INTERVAL;

	burst->woke_reader |= deliver_late(late, &walk.outcome.trace);
	/* A record has about five words besides its frames. */
	burst->nr_frames += walk.outcome.trace.nr_frames + 5;
	if (walk.outcome.trace.named)
		burst->nr_frames += walk.outcome.trace.named->names.nr;
	burst->last = jiffies;
	return 0;
}

static void remove_stack(struct uw_late_stack *late)
{
	struct uw_recipient *recipient;

	scoped_guard(spinlock, &late_lock) {
		for_each_recipient(recipient, late) {
			hash_del(&recipient->by_recording);
			if (recipient->target)
				hash_del(&recipient->by_target);
		}
		hash_del(&late->by_task);
		list_del(&late->node);
	}
	uw_late_free(late);
}

/* Only the worker takes stacks off the list, so @node is still on it. */
static struct uw_late_stack *stack_after(const struct list_head *node)
{
	guard(spinlock)(&late_lock);
	return list_is_last(node, &stacks) ? NULL :
					     list_entry(node->next, struct uw_late_stack, node);
}

static void finish_stacks(struct work_struct *work)
{
	const struct list_head *last_kept = &stacks;
	/* New stacks must not keep the worker from coming back to the old ones. */
	long left = atomic_long_read(&nr_stacks);
	unsigned long delay = INTERVAL;
	struct uw_late_stack *late;

	while (left-- && (late = stack_after(last_kept))) {
		unsigned long again = try_to_finish(late);

		if (again) {
			last_kept = &late->node;
			delay = min(delay, again);
		} else {
			remove_stack(late);
		}
		cond_resched();
	}

	wake_up_all(&delivered);
	if (stack_after(&stacks))
		queue_delayed_work(uw_workqueue, &late_work, delay);
}

static bool recording_waits(const struct unwind_user_client *client, u64 recording)
{
	const struct uw_recipient *recipient;

	guard(spinlock)(&late_lock);
	hash_for_each_possible(recordings, recipient, by_recording, recording) {
		if (recipient->client == client && recipient->recording == recording)
			return true;
	}
	return false;
}

static bool current_is_target(void)
{
	const struct uw_recipient *recipient;

	guard(spinlock)(&late_lock);
	hash_for_each_possible(targets, recipient, by_target, (unsigned long)current) {
		if (recipient->target == current)
			return true;
	}
	return false;
}

static bool client_waits(const struct unwind_user_client *client)
{
	const struct uw_recipient *recipient;
	unsigned int bucket;

	guard(spinlock)(&late_lock);
	hash_for_each(recordings, bucket, recipient, by_recording) {
		if (recipient->client == client)
			return true;
	}
	return false;
}

/* It is killable, and does not count as load. */
#define wait_until(condition, freezable, timeout)					\
	___wait_event(delivered, ___wait_cond_timeout(condition),			\
		      (TASK_KILLABLE | TASK_NOLOAD | (freezable)), 0, timeout,		\
		      __ret = schedule_timeout(__ret))

/**
 * uw_late_wait_for_recording() - wait until the stacks that are due to a recording are delivered
 * @client: its client
 * @recording: see &struct uw_recipient
 * @freezable: %TASK_FREEZABLE, or 0 if the caller may hold a lock
 *
 * Context: The profiler, which is ending the recording. With the module pinned.
 */
void uw_late_wait_for_recording(struct unwind_user_client *client, u64 recording,
				unsigned int freezable)
{
	unsigned long limit = freezable ? wait_limit() : min(wait_limit(), MAX_UNFREEZABLE);

	if (recording_waits(client, recording))
		wait_until(!recording_waits(client, recording), freezable, limit + DELIVERY_TIME);
}

/* Only the end of a whole process ends a recording. A thread's may be awaited by the others. */
static bool may_hold_exit(void)
{
	struct signal_struct *signal = current->signal;

	return (signal->flags & SIGNAL_GROUP_EXIT || atomic_read(&signal->live) == 1) &&
	       READ_ONCE(signal->group_exit_code) != SIGKILL && !tsk_is_oom_victim(current) &&
	       !rt_prio(current->prio) && !uw_current_is_converter();
}

/**
 * uw_late_hold_exit() - wait for the stacks of the recordings whose target is the current task
 *
 * Their readers may stop once the task is gone. No signal reaches an exiting task, so this looks
 * for the OOM killer's mark from time to time.
 *
 * Context: After exit_signals(), with the module pinned.
 */
void uw_late_hold_exit(void)
{
	unsigned long deadline = jiffies + wait_limit() + DELIVERY_TIME;

	while (current_is_target() && may_hold_exit() && time_before(jiffies, deadline)) {
		if (wait_until(!current_is_target(), TASK_FREEZABLE, INTERVAL) < 0)
			break;
	}
}

/* Delivers the client's stacks as they are. Context: It gets no new ones; one client at a time. */
void uw_late_forget_client(struct unwind_user_client *client)
{
	WRITE_ONCE(leaving, client);
	mod_delayed_work(uw_workqueue, &late_work, 0);
	wait_event_idle(delivered, !client_waits(client));
	WRITE_ONCE(leaving, NULL);
}

void uw_late_usage(unsigned long *nr, size_t *bytes)
{
	*nr = atomic_long_read_acquire(&nr_stacks);
	*bytes = uw_copies_bytes();
}

void __init uw_late_init(void)
{
	uw_jobs_notify(&late_work);
}

/* Context: All clients have left, so no stack waits. */
void uw_late_exit(void)
{
	uw_jobs_notify(NULL);
	cancel_delayed_work_sync(&late_work);
}
