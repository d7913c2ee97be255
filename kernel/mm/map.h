/* SPDX-License-Identifier: GPL-2.0 */
/* Maps, and the lists of where they are out of date. See map.c. */
#ifndef _UNWIND_USER_MAP_H
#define _UNWIND_USER_MAP_H

#include <linux/rbtree_latch.h>

#include "mapping.h"

/* Executable memory. A range may shrink while walks see it; it is freed by RCU. */
struct uw_range {
	struct latch_tree_node tree;
	unsigned long start;
	unsigned long end;
	struct uw_mapping *mapping;	/* NULL for anonymous memory */
	struct rcu_head rcu;
};

/**
 * struct uw_map - disjoint ranges; its space's mutex protects changes
 * @tree: the ranges; a look-up may interrupt a change
 * @nr: their number
 * @nr_cuts: how often part or all of a range has been taken out
 * @free_work: for freeing
 */
struct uw_map {
	struct latch_tree_root tree;
	unsigned int nr;
	unsigned int nr_cuts;
	struct rcu_work free_work;
};

/* The part of an address space where the map is out of date. */
#define UW_MAX_CHANGES	8

struct uw_changes {
	unsigned int nr;
	struct {
		unsigned long start;
		unsigned long end;
	} at[UW_MAX_CHANGES];
};

void uw_changes_add(struct uw_changes *changes, unsigned long start, unsigned long end);
void uw_changes_remove(struct uw_changes *changes, unsigned long start, unsigned long end);

static inline bool uw_changes_meet(const struct uw_changes *changes, unsigned long start,
				   unsigned long end)
{
	unsigned int i, nr = READ_ONCE(changes->nr);

	for (i = 0; i < nr; i++) {
		if (start < changes->at[i].end && changes->at[i].start < end)
			return true;
	}
	return false;
}

struct uw_map *uw_map_new(gfp_t gfp);
void uw_map_free(struct uw_map *map);
bool uw_map_clear(struct uw_map *map, unsigned long start, unsigned long end, gfp_t gfp);
bool uw_map_set(struct uw_map *map, unsigned long start, unsigned long end,
		struct uw_mapping *mapping, gfp_t gfp);

struct uw_range *uw_map_find(struct uw_map *map, unsigned long start, unsigned long end);
bool uw_map_has_file_in(struct uw_map *map, unsigned long start, unsigned long end);
bool uw_map_is_generated(struct uw_map *map, unsigned long start, unsigned long end);

#endif /* _UNWIND_USER_MAP_H */
