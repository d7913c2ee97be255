/* SPDX-License-Identifier: GPL-2.0 */
/* Compares the module's stacks with the shadow stack. */
#ifndef ORACLE_JUDGE_H
#define ORACLE_JUDGE_H

#include "../lib/recorder.h"
#include "finding.h"
#include "shadow.h"

struct tally {
	unsigned long stacks[NR_VERDICTS];
	unsigned long unexcused;
	unsigned long in_handlers;	/* checks with a signal frame on the stack */
};

/* Takes over @seen, the record of a thread at @ip with @stack. */
void judge_stack(struct record *seen, unsigned long ip, const struct link *stack);

/*
 * Prints each place where stacks differed, and resets the tally. The process must
 * still have its memory. @excuses is NULL, or ends with an empty one.
 */
struct tally judge_sum_up(pid_t pid, struct excuse *excuses);

#endif /* ORACLE_JUDGE_H */
