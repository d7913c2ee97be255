/* SPDX-License-Identifier: GPL-2.0 */
/* Reasons for a cut stack that can be resolved in process context. */
#ifndef _UNWIND_USER_CUT_REASON_H
#define _UNWIND_USER_CUT_REASON_H

#include <linux/sched.h>

enum uw_cut_kind {
	UW_CUT_NONE,
	UW_CUT_TABLE,	/* the map is out of date here, or the file is not loaded */
	UW_CUT_MAP,	/* the map has no code here; mremap() moves code unseen */
	UW_CUT_GUESS,	/* the same, but the address is probably no code */
	UW_CUT_PAGE,	/* this page of the stack is not present */
	UW_CUT_DATA,	/* nor is this page of a runtime's memory */
};

struct uw_cut_reason {
	enum uw_cut_kind kind;
	unsigned long address;
};

static inline bool uw_cut_may_resolve(struct uw_cut_reason cut)
{
	return cut.kind && cut.kind != UW_CUT_GUESS;
}

/* One walk's attempts to resolve cuts. All members but @on_behalf start out as zero. */
struct uw_attempts {
	struct task_struct *on_behalf;	/* the task that a worker acts for, or NULL */
	unsigned int nr_attempts;
	unsigned int nr_repeats;
	unsigned long last_address;
};

enum uw_resolution {
	UW_UNRESOLVED,
	UW_RESOLVED,		/* another walk may get further */
	UW_TABLE_IS_LOADING,
	UW_WOULD_WAIT,		/* for a lock, memory or a page */
};

enum uw_resolution uw_resolve_cut(struct uw_cut_reason cut, unsigned long sp,
				  struct uw_attempts *attempts);

#endif /* _UNWIND_USER_CUT_REASON_H */
