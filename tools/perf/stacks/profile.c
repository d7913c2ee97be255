// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdio.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "locations.h"
#include "output.h"
#include "profile.h"
#include "set.h"
#include "util/callchain.h"
#include "util/cgroup.h"
#include "util/deferred.h"
#include "util/event.h"
#include "util/machine.h"
#include "util/sample.h"
#include "util/thread.h"

#define COMM_SIZE	16
#define MAX_FRAMES	(2 * USHRT_MAX / sizeof(u64))

/* Beside those of sample__user_stack_end() */
#define END_KERNEL_ONLY	(-3)
#define END_ASLEEP	(-4)

struct stack {
	u64 cgroup;
	s32 pid;
	s32 end;
	char process[COMM_SIZE];
	char thread[COMM_SIZE];
	u32 locations[MAX_FRAMES];	/* only as many as there are */
};

struct count {
	u64 samples;
	u64 weight;
};

static struct set stacks = SET_OF(struct count);
static struct stack next;

static void copy_name(char *to, struct thread *thread)
{
	/* perf makes a name up from the ID, which is -1 once a task has been reaped. */
	memset(to, 0, COMM_SIZE);
	strlcpy(to, thread__comm_set(thread) ? thread__comm_str(thread) : "[unknown]", COMM_SIZE);
}

static u32 add_next(struct thread *thread, u64 cgroup, int end, size_t nr_frames)
{
	struct thread *leader = thread__main_thread(maps__machine(thread__maps(thread)), thread);

	next.cgroup = cgroup;
	next.pid = thread__pid(thread);
	next.end = end;
	copy_name(next.thread, thread);
	copy_name(next.process, leader && thread__comm_set(leader) ? leader : thread);
	thread__put(leader);
	return set__add(&stacks, &next, offsetof(struct stack, locations[nr_frames]));
}

u32 profile__find_stack(struct thread *thread, const union perf_event *event,
			const struct perf_sample *sample)
{
	const struct ip_callchain *chain = sample->callchain;
	int end = sample__user_stack_end(event, sample);
	u64 context = PERF_CONTEXT_KERNEL;
	bool has_user_stack = false;
	size_t nr = 0;

	for (u64 i = 0; i < chain->nr && nr < MAX_FRAMES; i++) {
		u64 address = chain->ips[i];

		if (address >= PERF_CONTEXT_MAX) {
			context = address;
			continue;
		}
		/* This leaves out a guest's frames, and a cookie whose record never came. */
		if (context != PERF_CONTEXT_KERNEL && context != PERF_CONTEXT_USER)
			continue;

		/* An address is exact after a marker. Others lie just behind their call. */
		has_user_stack |= context != PERF_CONTEXT_KERNEL;
		address -= address && i && chain->ips[i - 1] < PERF_CONTEXT_MAX;
		next.locations[nr++] = locations__find(thread, context == PERF_CONTEXT_KERNEL,
						       address);
	}
	if (!has_user_stack && end != SFRAME_END_MISSING && end <= 0)
		end = END_KERNEL_ONLY;
	return add_next(thread, sample->cgroup, end, nr);
}

u32 profile__find_sleeper(struct thread *thread)
{
	return add_next(thread, 0, END_ASLEEP, 0);
}

void profile__count(u32 stack, u64 weight)
{
	struct count *count = set__value(&stacks, stack);

	count->samples++;
	count->weight += weight;
}

static void print_stack(struct machine *machine, u32 number)
{
	const struct count *count = set__value(&stacks, number);
	const struct cgroup *cgroup;
	const struct stack *stack;
	size_t size;

	if (!count->samples)
		return;

	stack = set__key(&stacks, number, &size);
	cgroup = cgroup__find(machine->env, stack->cgroup);
	output__begin("stack");
	output__number(count->samples);
	output__number(count->weight);
	printf("\t%d\t%d", stack->end, stack->pid);
	output__text(stack->process);
	output__text(stack->thread);
	output__text(cgroup ? cgroup->name : NULL);
	output__text(NULL);
	for (size_t i = 0; offsetof(struct stack, locations[i]) < size; i++)
		printf(" %u", stack->locations[i]);
	output__end();
}

void profile__print(struct machine *machine)
{
	locations__print(machine);
	for (u32 i = 0; i < stacks.nr; i++)
		print_stack(machine, i);
	set__clear(&stacks);
}
