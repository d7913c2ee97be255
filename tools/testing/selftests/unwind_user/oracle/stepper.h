/* SPDX-License-Identifier: GPL-2.0 */
/* Runs a target under ptrace, and has its stack judged at every instruction. */
#ifndef ORACLE_STEPPER_H
#define ORACLE_STEPPER_H

#include "judge.h"

struct run {
	const char *program;		/* oracle_PROGRAM, in the current directory */
	const char *scenario;		/* see targets/scenario.h */
	bool whole;			/* from exec to exit, not the scenario alone */
	unsigned int interrupt;		/* signal each instruction, nesting this deep */
	unsigned int limit;		/* stop stepping after so many checks, unless 0 */
	const char *environment;	/* one variable, or NULL */
	struct excuse *excuses;
	enum verdict must_find;		/* the one fault in a target whose CFI lies */
};

/* A target that fails is fatal. */
struct tally step_through(const struct run *run);

#endif /* ORACLE_STEPPER_H */
