/* SPDX-License-Identifier: GPL-2.0 */
/* The interface of chain.so, whose functions make the known call chain. */
#ifndef _UNWINDCTL_SELFTEST_CHAIN_H
#define _UNWINDCTL_SELFTEST_CHAIN_H

#include <unwind_user/port.h>

#define CHAIN_ENTRY	"run_chain"
#define MAX_CALLERS	48

/* What the innermost function does. */
enum chain_action {
	CHAIN_SPIN,
	CHAIN_SPIN_IN_HANDLER,
	CHAIN_RENAME,
};

/* One run of the chain, which is the argument of its thread. */
struct chain {
	enum chain_action action;	/* what to do */
	const char *name;		/* the thread's new name, for %CHAIN_RENAME */
	bool stop;			/* ends the spinning */

	/* the fields below are final; the thread spins, or has ended */
	bool ready;
	int tid;			/* the thread */
	const void *leaf;		/* the start of the innermost function */
	/* all other frames, outermost first; none if the run failed */
	u64 callers[MAX_CALLERS];
	unsigned int nr_callers;	/* their number */
};

#endif /* _UNWINDCTL_SELFTEST_CHAIN_H */
