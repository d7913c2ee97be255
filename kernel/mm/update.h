/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_UPDATE_H
#define _UNWIND_USER_UPDATE_H

#include "files/file.h"

/* What the one who updates a map may wait for. */
enum uw_wait {
	UW_WAIT_NEVER,		/* a sampled task, which also does a bounded amount of work */
	UW_WAIT_FOR_MEMORY,	/* and for the watch to start: a worker that serves all users */
	UW_WAIT_ALWAYS,		/* a profiler; its waits for the process's locks are killable */
};

struct uw_file *uw_request_table(struct mm_struct *mm, struct task_struct *task,
				 enum uw_wait wait, unsigned long address);
int uw_load_table(struct mm_struct *mm, unsigned long address);

#endif /* _UNWIND_USER_UPDATE_H */
