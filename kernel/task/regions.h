/* SPDX-License-Identifier: GPL-2.0 */
/* The memory that a paused walk may go on to read. See regions.c. */
#ifndef _UNWIND_USER_REGIONS_H
#define _UNWIND_USER_REGIONS_H

#include "mm/space.h"

#define UW_MAX_REGIONS	48
#define UW_MAX_GO_THREADS 4
/* Leaf functions keep things below the stack pointer, and s390x's return address lies above. */
#define UW_AROUND_SP	256

enum uw_region_kind {
	UW_REGION_STACK,
	UW_REGION_OPEN_STACK,	/* it may end long before the region does */
	UW_REGION_LINK,		/* a structure that leads from one stack to another */
};

struct uw_region {
	unsigned long start;
	unsigned long end;
	enum uw_region_kind kind;
};

/**
 * struct uw_regions - a growing list; regions may overlap
 * @space: the current address space
 * @sp: that of the paused walk, whose stack is the first region
 * @probes_left: how many more pointers may be looked behind
 * @nr_threads: the number of @threads
 * @threads: those of Go whose structures are in the list
 * @has_own_thread: one of them has the stack at @sp
 * @nr: the number of @at
 * @at: the regions
 */
struct uw_regions {
	struct uw_space *space;
	unsigned long sp;
	int probes_left;
	unsigned int nr_threads;
	unsigned long threads[UW_MAX_GO_THREADS];
	bool has_own_thread;
	unsigned int nr;
	struct uw_region at[UW_MAX_REGIONS];
};

void uw_regions_init(struct uw_regions *regions, struct uw_space *space, unsigned long sp,
		     const struct uw_region *previous);
bool uw_regions_follow(struct uw_regions *regions, const struct uw_region *from,
		       const unsigned long *words, unsigned long *leads, unsigned int nr);

#endif /* _UNWIND_USER_REGIONS_H */
