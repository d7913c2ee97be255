/* SPDX-License-Identifier: GPL-2.0 */
/* A target is a program with scenarios. The oracle names one, and steps through it. */
#ifndef ORACLE_SCENARIO_H
#define ORACLE_SCENARIO_H

/* The oracle may send this at any instruction. */
#define INTERRUPTION	SIGUSR1

/* Neither inlined, cloned nor relied on to leave registers alone. */
#define opaque		__attribute__((noipa))
/* Makes the compiler compute @value, and keeps the call before it from being a tail call. */
#define keep(value)	({ __asm__ __volatile__("" : : "g" (value) : "memory"); })
/* A scenario that does not do what it is there for fails. */
#define ensure(truth)	((truth) ? (void)0 : __builtin_abort())

struct scenario {
	const char *name;
	void (*play)(void);
	void (*prepare)(void);	/* at full speed; may be NULL */
};

/* Ends with an empty one. */
extern const struct scenario scenarios[];

#ifdef __cplusplus
extern "C"
#endif
/* Stops for the oracle and calls @play, as the outermost frame of the stack. */
void play_marked(void (*play)(void));

#endif /* ORACLE_SCENARIO_H */
