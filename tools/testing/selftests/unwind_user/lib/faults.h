/* SPDX-License-Identifier: GPL-2.0 */
/* Makes the allocations that modules cause fail, on a kernel with fault injection. */
#ifndef SELFTEST_FAULTS_H
#define SELFTEST_FAULTS_H

#include <stdbool.h>
#include <sys/types.h>

#define FAULTS_ANY_DEPTH	32
/* Enough frames to cover vmalloc(). With more, tracing warns of its own failed allocations. */
#define FAULTS_OWN_DEPTH	7

bool faults_are_available(void);
/* From now on only allocations count that have a module's code within @depth frames. */
void faults_confine(unsigned int depth);
/* Narrows that to a part of a module. */
void faults_confine_to_code(unsigned long start, unsigned long end);

void faults_at_random(unsigned int percent);
/* Returns how many allocations have failed since faults_at_random(). */
unsigned long faults_stop(void);

/* The @nth allocation of a task fails. */
void faults_arm(pid_t task, unsigned int nth);
/* Returns whether the allocation that faults_arm() chose has failed. */
bool faults_disarm(pid_t task);

#endif /* SELFTEST_FAULTS_H */
