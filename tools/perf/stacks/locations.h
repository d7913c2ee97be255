/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers the places in code that stacks go through, and names each once. */
#ifndef __PERF_STACKS_LOCATIONS_H
#define __PERF_STACKS_LOCATIONS_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/types.h>

struct machine;
struct perf_record_mmap2;
struct perf_sample;
struct thread;

#define KERNEL_PID	(-1)

struct naming {
	bool inlines;	/* with inlined functions and source lines */
	bool live;	/* the processes may still be running */
};

extern struct naming naming;

int locations__map(struct machine *machine, const struct perf_record_mmap2 *mmap,
		   struct perf_sample *sample);
/* What lies at the addresses of a process, or of %KERNEL_PID, has changed. */
void locations__forget(pid_t pid);
/* Return: a number that changes with each such call. */
u64 locations__epoch(pid_t pid);

u32 locations__find(struct thread *thread, bool in_kernel, u64 address);
/* Prints the mappings and locations, and begins again with none. */
void locations__print(struct machine *machine);

#endif /* __PERF_STACKS_LOCATIONS_H */
