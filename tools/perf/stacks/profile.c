// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdio.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/unwind_user_perf.h>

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
/* A sample's own, and those of its deferred record. */
#define MAX_ENTRIES	(2 * USHRT_MAX / sizeof(u64))
#define MAX_CHAIN_BYTES	(16 << 20)

/* Beside those of sample__user_stack_end() */
#define END_KERNEL_ONLY	(-3)
#define END_ASLEEP	(-4)

struct labels {
	u64 cgroup;
	s32 pid;
	s32 end;
	char process[COMM_SIZE];
	char thread[COMM_SIZE];
};

/* This and the next are keys, of only as many entries as there are. */
struct stack {
	struct labels labels;
	u32 locations[MAX_ENTRIES];
};

struct chain {
	struct labels labels;
	u64 user_epoch;
	u64 kernel_epoch;
	u64 entries[MAX_ENTRIES];
};

struct count {
	u64 samples;
	u64 weight;
};

static struct set stacks = SET_OF(struct count);
/* The stacks of recent call chains, so that a repeated one costs a single look-up. */
static struct set chains = SET_OF(u32);
static size_t chain_bytes;

static void copy_name(char *to, struct thread *thread)
{
	/* perf makes a name up from the ID, which is -1 once a task has been reaped. */
	strlcpy(to, thread__comm_set(thread) ? thread__comm_str(thread) : "[unknown]", COMM_SIZE);
}

static struct labels labels_of(struct thread *thread, u64 cgroup, int end)
{
	struct thread *leader = thread__main_thread(maps__machine(thread__maps(thread)), thread);
	struct labels labels = { .cgroup = cgroup, .pid = thread__pid(thread), .end = end };

	copy_name(labels.thread, thread);
	copy_name(labels.process, leader && thread__comm_set(leader) ? leader : thread);
	thread__put(leader);
	return labels;
}

static u32 add_stack(struct thread *thread, const struct chain *chain, size_t nr_entries)
{
	u64 context = PERF_CONTEXT_KERNEL;
	bool has_user_stack = false, was_named = false, is_named;
	static struct stack stack;
	size_t nr = 0;

	for (size_t i = 0; i < nr_entries; i++) {
		u64 address = chain->entries[i];

		if (address >= PERF_CONTEXT_MAX) {
			context = address;
			continue;
		}
		/* This leaves out a guest's frames, and a cookie whose record never came. */
		if (context != PERF_CONTEXT_KERNEL && context != PERF_CONTEXT_USER)
			continue;

		/* A frame of Java or Python stands for the native one that follows it. */
		is_named = context == PERF_CONTEXT_USER && UNWIND_USER_IS_ID(address);
		if (was_named && !is_named) {
			was_named = false;
			continue;
		}
		was_named = is_named;

		/* An address is exact after a marker. Others lie just behind their call. */
		address -= !is_named && address && i && chain->entries[i - 1] < PERF_CONTEXT_MAX;
		has_user_stack |= context == PERF_CONTEXT_USER;
		stack.locations[nr++] = locations__find(thread, context == PERF_CONTEXT_KERNEL,
							address);
	}

	stack.labels = chain->labels;
	if (!has_user_stack && stack.labels.end != SFRAME_END_MISSING && stack.labels.end <= 0)
		stack.labels.end = END_KERNEL_ONLY;
	return set__add(&stacks, &stack, offsetof(struct stack, locations[nr]));
}

static void forget_chains(void)
{
	set__clear(&chains);
	chain_bytes = 0;
}

u32 profile__find_stack(struct thread *thread, const union perf_event *event,
			const struct perf_sample *sample)
{
	size_t nr = min_t(u64, sample->callchain->nr, MAX_ENTRIES);
	size_t size = offsetof(struct chain, entries[nr]);
	static struct chain chain;
	u32 nr_known, *stack;

	if (chain_bytes > MAX_CHAIN_BYTES)
		forget_chains();

	chain.labels = labels_of(thread, sample->cgroup, sample__user_stack_end(event, sample));
	chain.user_epoch = locations__epoch(thread__pid(thread));
	chain.kernel_epoch = locations__epoch(KERNEL_PID);
	memcpy(chain.entries, sample->callchain->ips, nr * sizeof(u64));

	nr_known = chains.nr;
	stack = set__value(&chains, set__add(&chains, &chain, size));
	if (chains.nr != nr_known) {
		*stack = add_stack(thread, &chain, nr);
		chain_bytes += size;
	}
	return *stack;
}

u32 profile__find_sleeper(struct thread *thread)
{
	struct labels labels = labels_of(thread, 0, END_ASLEEP);

	return set__add(&stacks, &labels, sizeof(labels));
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
	cgroup = cgroup__find(machine->env, stack->labels.cgroup);
	output__begin("stack");
	output__number(count->samples);
	output__number(count->weight);
	printf("\t%d\t%d", stack->labels.end, stack->labels.pid);
	output__text(stack->labels.process);
	output__text(stack->labels.thread);
	output__text(cgroup ? cgroup->name : NULL);
	output__list(stack->locations, (size - sizeof(stack->labels)) / sizeof(u32));
	output__end();
}

void profile__print(struct machine *machine)
{
	locations__print(machine);
	for (u32 i = 0; i < stacks.nr; i++)
		print_stack(machine, i);
	set__clear(&stacks);
	forget_chains();
}
