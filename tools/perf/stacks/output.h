/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The output is for sframe-profile alone: lines of fields with tabs between them. In text,
 * "%", control characters and bytes above ASCII are written as %XX. Times are in nanoseconds.
 *
 *   started                       the recording has begun
 *   progress  STAGE DONE TOTAL    TOTAL is 0 if it is not known
 *   mapping   NUMBER START END OFFSET BUILD-ID PATH FOUND
 *   location  NUMBER MAPPING ADDRESS [NAME SYMBOL SOURCE LINE]...    inlined functions first
 *   stack     SAMPLES WEIGHT END PID PROCESS THREAD CGROUP LOCATIONS innermost first
 *   profile   EVENT KIND PERIOD START END LOST
 *
 * "profile" ends a profile, and the next one numbers everything anew.
 */
#ifndef __PERF_STACKS_OUTPUT_H
#define __PERF_STACKS_OUTPUT_H

#include <stddef.h>
#include <linux/types.h>

void output__begin(const char *word);
void output__number(u64 number);
void output__list(const u32 *numbers, size_t nr);
void output__text(const char *text);
void output__end(void);

/* Prints a few times a second at most. */
void output__progress(const char *stage, u64 done, u64 total);

#endif /* __PERF_STACKS_OUTPUT_H */
