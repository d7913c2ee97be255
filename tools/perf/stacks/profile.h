/* SPDX-License-Identifier: GPL-2.0 */
/* The distinct stacks, each with its number of samples and its weight. */
#ifndef __PERF_STACKS_PROFILE_H
#define __PERF_STACKS_PROFILE_H

#include <linux/types.h>

struct machine;
struct perf_sample;
struct thread;
union perf_event;

/* Return: a number for the sample's task and stack. */
u32 profile__find_stack(struct thread *thread, const union perf_event *event,
			const struct perf_sample *sample);
/* The same, for a thread that was asleep before the recording began, and so has no stack. */
u32 profile__find_sleeper(struct thread *thread);
void profile__count(u32 stack, u64 weight);
/* Prints all but the "profile" line, and begins again with no stacks. */
void profile__print(struct machine *machine);

#endif /* __PERF_STACKS_PROFILE_H */
