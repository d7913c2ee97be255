/* SPDX-License-Identifier: GPL-2.0 */
/* Stacks that wait for a table. See late.c. */
#ifndef _UNWIND_USER_LATE_H
#define _UNWIND_USER_LATE_H

#include "walk.h"

struct uw_late_stack;

/**
 * struct uw_recipient - a recording that a late stack is due to
 * @client: its client
 * @recording: tells it from the client's other recordings
 * @target: a reference to the task that the recording may end with, or %NULL
 * @reader: a reference to the task that most likely reads the recording, or %NULL
 * @by_recording: in a hash table
 * @by_target: in another
 * @data: for the client
 */
struct uw_recipient {
	struct unwind_user_client *client;
	u64 recording;
	struct task_struct *target;
	struct task_struct *reader;
	struct hlist_node by_recording;
	struct hlist_node by_target;
	u64 data[7];
};

/**
 * struct uw_late_ops - for a client that must choose who gets a stack while the task is there
 * @postpone: runs in place of the client's deliver(), and calls uw_late_add_recipient()
 * @deliver: runs in a worker, for each recipient; it may not sleep. It returns whether it has
 *	woken the reader, whose buffer is then filling up.
 */
struct uw_late_ops {
	void (*postpone)(struct uw_late_stack *late, const struct unwind_user_trace *trace,
			 u64 cookie);
	bool (*deliver)(const struct uw_recipient *recipient, const struct unwind_user_trace *trace,
			u64 cookie);
};

struct uw_late_stack *uw_late_prepare(const struct uw_user_state *state, unsigned int named_depth);
struct uw_recipient *uw_late_add_recipient(struct uw_late_stack *late,
					   struct unwind_user_client *client, u64 recording,
					   struct task_struct *target);
void uw_late_free(struct uw_late_stack *late);
bool uw_late_submit(struct uw_late_stack *late, u64 cookie, unsigned int max_frames);

void uw_late_wait_for_recording(struct unwind_user_client *client, u64 recording,
				unsigned int freezable);
void uw_late_hold_exit(void);
void uw_late_forget_client(struct unwind_user_client *client);
void uw_late_usage(unsigned long *nr, size_t *bytes);

void uw_late_init(void);
void uw_late_exit(void);

#endif /* _UNWIND_USER_LATE_H */
