/* SPDX-License-Identifier: GPL-2.0 */
/* Weighs the stack of each context switch by how long its thread then stayed blocked. */
#ifndef __PERF_STACKS_OFF_CPU_H
#define __PERF_STACKS_OFF_CPU_H

#include <stdbool.h>
#include <linux/types.h>

struct machine;
struct thread;

void off_cpu__init(void);
void off_cpu__sample(struct thread *thread, u32 stack, u64 time);
void off_cpu__switch_out(struct thread *thread, u64 time, bool preempted);
void off_cpu__switch_in(struct thread *thread, u64 time);
/* Counts those of the known threads that are asleep now, at @time, though they have no stack. */
void off_cpu__note_sleepers(struct machine *machine, u64 time);
void off_cpu__exit(struct thread *thread);
/* Counts the waits that are not over at @time. */
void off_cpu__finish(struct machine *machine, u64 time);

#endif /* __PERF_STACKS_OFF_CPU_H */
