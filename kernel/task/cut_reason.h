/* SPDX-License-Identifier: GPL-2.0 */
/* What stops a walk that a task could remove by sleeping. */
#ifndef _UNWIND_USER_OBSTACLE_H
#define _UNWIND_USER_OBSTACLE_H

#include <linux/sched.h>

enum uw_obstacle_kind {
	UW_OBSTACLE_NONE,
	UW_OBSTACLE_TABLE,	/* the map is out of date here, or the file is not loaded */
	UW_OBSTACLE_MAP,	/* the map has no code here; mremap() moves code unseen */
	UW_OBSTACLE_GUESS,	/* the same, but the address is probably no code */
	UW_OBSTACLE_PAGE,	/* this page of the stack is not present */
};

struct uw_obstacle {
	enum uw_obstacle_kind kind;
	unsigned long address;
};

static inline bool uw_obstacle_is_real(struct uw_obstacle obstacle)
{
	return obstacle.kind && obstacle.kind != UW_OBSTACLE_GUESS;
}

/* What one walk has spent on its obstacles. It starts out zeroed, apart from the first. */
struct uw_effort {
	struct task_struct *on_behalf;	/* whom a worker acts for; it must not wait */
	bool would_wait;		/* so it has given up for now */
	unsigned int nr_cleared;
	unsigned int nr_repeats;
	unsigned long last_address;
	unsigned long started;
};

bool uw_clear_obstacle(struct uw_obstacle obstacle, unsigned long sp, struct uw_effort *effort);
void uw_prepare_map(bool start_watch);
int uw_prepare_table(struct mm_struct *mm, unsigned long address);

#endif /* _UNWIND_USER_OBSTACLE_H */
