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

/**
 * struct chain - one run of the chain, which is the argument of its thread
 * @action: what to do
 * @name: the thread's new name, for %CHAIN_RENAME
 * @stop: ends the spinning
 * @ready: the fields below are final; the thread spins, or has ended
 * @tid: the thread
 * @leaf: the start of the innermost function
 * @callers: all other frames, outermost first; none if the run failed
 * @nr_callers: their number
 */
struct chain {
	enum chain_action action;
	const char *name;
	bool stop;

	bool ready;
	int tid;
	const void *leaf;
	u64 callers[MAX_CALLERS];
	unsigned int nr_callers;
};

#endif /* _UNWINDCTL_SELFTEST_CHAIN_H */
