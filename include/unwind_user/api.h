/* SPDX-License-Identifier: GPL-2.0 */
/* User stacks for other kernel code. */
#ifndef _UNWIND_USER_API_H
#define _UNWIND_USER_API_H

#include <linux/bits.h>
#include <linux/types.h>

#include <unwind_user/end.h>

struct task_struct;
struct uw_late_ops;
struct uw_mapping;
struct uw_named_stack;

/* As many as one perf record holds. */
#define UNWIND_USER_MAX_FRAMES	8000

/**
 * struct unwind_user_trace - a user stack
 * @task: the task that the stack belongs to
 * @frames: addresses, innermost first
 * @nr_frames: their number
 * @end: why there are no more
 * @signals: ascending indexes in @frames of signal trampolines. Such a frame,
 *	the one after it and frame 0 hold the next instruction to run; all
 *	others hold return addresses.
 * @nr_signals: their number
 * @mappings: private
 * @named: private
 */
struct unwind_user_trace {
	struct task_struct *task;
	const u64 *frames;
	unsigned int nr_frames;
	enum unwind_user_end end;
	const u16 *signals;
	unsigned int nr_signals;
	const struct uw_mapping *const *mappings;
	struct uw_named_stack *named;
};

/**
 * struct unwind_user_client - someone who asks for deferred stacks
 * @deliver: gets the stack that @cookie stands for. It runs in the task that
 *	asked, with preemption disabled, and possibly under the runqueue lock:
 *	it must not sleep or wake anyone. @trace is valid only during the call,
 *	and is longer than was asked for if another client wanted more.
 * @redeliver: a task that sleeps gets its stack delivered before it does. If it
 *	then asks again in the same kernel entry, deliver again.
 * @for_sleepers: if a task's stack cannot be walked as it falls asleep, call
 *	@deliver on its behalf as soon as it can: in an interrupt on the task's
 *	last CPU, while the task is kept from waking. With @redeliver, the task
 *	delivers it too once it has woken.
 * @late: if a table is still being made, do not deliver a cut stack. A worker calls
 *	@deliver when the table is there, or after the module's wait_ms; by then
 *	the task may have run on or exited. The exit of its process waits for that.
 * @index: private
 * @late_ops: private
 */
struct unwind_user_client {
	void (*deliver)(struct unwind_user_client *client, const struct unwind_user_trace *trace,
			u64 cookie);
	bool redeliver;
	bool for_sleepers;
	bool late;
	int index;
	const struct uw_late_ops *late_ops;
};

/* Deliver on this CPU, even if that means doing so when the task is preempted. */
#define UNWIND_USER_THIS_CPU	BIT(0)
/* The event came from user mode, so the return to user mode cannot have caused it. */
#define UNWIND_USER_NEW_ENTRY	BIT(1)

int unwind_user_register(struct unwind_user_client *client);
void unwind_user_unregister(struct unwind_user_client *client);
int unwind_user_request(struct unwind_user_client *client, unsigned int max_frames,
			unsigned int flags, u64 *cookie);
unsigned int unwind_user_walk_now(u64 *frames, unsigned int max_frames, enum unwind_user_end *end);

#endif /* _UNWIND_USER_API_H */
