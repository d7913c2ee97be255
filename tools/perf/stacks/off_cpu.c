// SPDX-License-Identifier: GPL-2.0
/*
 * A sample comes just before its thread is switched out. But it is held back until its stack has
 * come, and so may be seen here after that switch, or after several.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <api/fs/fs.h>
#include <linux/list.h>

#include "off_cpu.h"
#include "profile.h"
#include "set.h"
#include "util/machine.h"
#include "util/thread.h"

#define NO_STACK	((u32)-1)

struct wait {
	struct list_head list;
	u64 start;
	u64 end;	/* 0 while it lasts */
	u32 stack;
	bool preempted;
};

/* A thread's private data. Only the last wait can be open, and only the first have a stack. */
struct waits {
	struct list_head list;
	u32 next_stack;
	bool has_exited;
};

static void delete_wait(struct wait *wait)
{
	list_del(&wait->list);
	free(wait);
}

static void delete_waits(void *data)
{
	struct waits *waits = data;

	while (waits && !list_empty(&waits->list))
		delete_wait(list_first_entry(&waits->list, struct wait, list));
	free(waits);
}

void off_cpu__init(void)
{
	thread__set_priv_destructor(delete_waits);
}

static struct waits *waits_of(struct thread *thread)
{
	struct waits *waits = thread__priv(thread);

	if (!waits) {
		waits = checked(calloc(1, sizeof(*waits)));
		INIT_LIST_HEAD(&waits->list);
		waits->next_stack = NO_STACK;
		thread__set_priv(thread, waits);
	}
	return waits;
}

static struct wait *open_wait(struct waits *waits)
{
	struct wait *wait = list_last_entry(&waits->list, struct wait, list);

	return list_empty(&waits->list) || wait->end ? NULL : wait;
}

static void count_if_complete(struct wait *wait)
{
	if (!wait->end || wait->stack == NO_STACK)
		return;
	if (!wait->preempted && wait->end > wait->start)
		profile__count(wait->stack, wait->end - wait->start);
	delete_wait(wait);
}

void off_cpu__sample(struct thread *thread, u32 stack, u64 time)
{
	struct waits *waits = waits_of(thread);
	struct wait *wait, *next;

	list_for_each_entry_safe(wait, next, &waits->list, list) {
		if (wait->start >= time && wait->stack == NO_STACK) {
			wait->stack = stack;
			count_if_complete(wait);
			return;
		}
		/* Its sample or its end was lost. */
		delete_wait(wait);
	}
	waits->next_stack = stack;
}

void off_cpu__switch_out(struct thread *thread, u64 time, bool preempted)
{
	struct waits *waits = waits_of(thread);
	struct wait *wait = open_wait(waits);

	/* The thread has run since, for who knows how long. */
	if (wait)
		delete_wait(wait);

	wait = checked(malloc(sizeof(*wait)));
	*wait = (struct wait){ .start = time, .stack = waits->next_stack, .preempted = preempted };
	list_add_tail(&wait->list, &waits->list);
	waits->next_stack = NO_STACK;
}

void off_cpu__switch_in(struct thread *thread, u64 time)
{
	struct waits *waits = waits_of(thread);
	struct wait *wait = open_wait(waits);

	waits->next_stack = NO_STACK;
	if (wait) {
		wait->end = time;
		count_if_complete(wait);
	}
}

static int note_if_asleep(struct thread *thread, void *time)
{
	char path[64], *status, *name_end;
	size_t size;

	snprintf(path, sizeof(path), "/proc/%d/task/%d/stat", thread__pid(thread),
		 thread__tid(thread));
	/* perf also knows the parents of its targets, but not by name. */
	if (!thread__comm_set(thread) || filename__read_str(path, &status, &size))
		return 0;

	name_end = strrchr(status, ')');
	if (name_end && name_end[1] && strspn(name_end + 2, "SDIT")) {
		waits_of(thread)->next_stack = profile__find_sleeper(thread);
		off_cpu__switch_out(thread, *(u64 *)time, false);
	}
	free(status);
	return 0;
}

void off_cpu__note_sleepers(struct machine *machine, u64 time)
{
	machine__for_each_thread(machine, note_if_asleep, &time);
}

void off_cpu__exit(struct thread *thread)
{
	waits_of(thread)->has_exited = true;
}

/* A thread's last switch looks like a sleep without end. */
static int finish_thread(struct thread *thread, void *time)
{
	if (thread__comm_set(thread) && !waits_of(thread)->has_exited)
		off_cpu__switch_in(thread, *(u64 *)time);
	return 0;
}

void off_cpu__finish(struct machine *machine, u64 time)
{
	machine__for_each_thread(machine, finish_thread, &time);
}
