// SPDX-License-Identifier: GPL-2.0
/* Changes and searches maps. A map is a copy of an mm's executable VMAs that an NMI can read. */
#include <linux/cleanup.h>

#include "base/core.h"
#include "map.h"

struct interval {
	unsigned long start;
	unsigned long end;
};

/* Past %UW_MAX_CHANGES, the nearest interval grows to take in the new one. */
void uw_changes_add(struct uw_changes *changes, unsigned long start, unsigned long end)
{
	unsigned long least = ULONG_MAX;
	unsigned int i, nearest = 0;

	for (i = 0; i < changes->nr; i++) {
		unsigned long low = max(start, changes->at[i].start);
		unsigned long high = min(end, changes->at[i].end);
		unsigned long gap = low > high ? low - high : 0;

		if (gap < least) {
			least = gap;
			nearest = i;
		}
	}

	if (least && changes->nr < UW_MAX_CHANGES) {
		nearest = changes->nr++;
	} else {
		start = min(start, changes->at[nearest].start);
		end = max(end, changes->at[nearest].end);
	}
	changes->at[nearest].start = start;
	changes->at[nearest].end = end;
}

/* Takes [@start, @end) off the front of each interval that begins in it. */
void uw_changes_remove(struct uw_changes *changes, unsigned long start, unsigned long end)
{
	unsigned int i = changes->nr;

	while (i--) {
		if (changes->at[i].start < start || changes->at[i].start >= end)
			continue;
		if (changes->at[i].end > end)
			changes->at[i].start = end;
		else
			changes->at[i] = changes->at[--changes->nr];
	}
}

static struct uw_range *range_of(struct latch_tree_node *tree)
{
	return container_of(tree, struct uw_range, tree);
}

static __always_inline bool is_before(struct latch_tree_node *a, struct latch_tree_node *b)
{
	return range_of(a)->start < range_of(b)->start;
}

static __always_inline int compare_interval(void *key, struct latch_tree_node *tree)
{
	const struct interval *interval = key;

	if (interval->end <= READ_ONCE(range_of(tree)->start))
		return -1;
	return interval->start >= READ_ONCE(range_of(tree)->end);
}

static const struct latch_tree_ops tree_ops = {
	.less = is_before,
	.comp = compare_interval,
};

/* Context: Any context, under rcu_read_lock(). Return: a range that meets [@start, @end). */
struct uw_range *uw_map_find(struct uw_map *map, unsigned long start, unsigned long end)
{
	struct interval interval = { start, end };
	struct latch_tree_node *found = latch_tree_find(&interval, &map->tree, &tree_ops);

	return found ? range_of(found) : NULL;
}

static const struct uw_range *find_lowest(struct uw_map *map, unsigned long start,
					  unsigned long end)
{
	const struct uw_range *range, *lowest = NULL;

	while (start < end && (range = uw_map_find(map, start, end))) {
		lowest = range;
		end = READ_ONCE(range->start);
	}
	return lowest;
}

/* Context: This and the next, under the mmap write lock and rcu_read_lock(). */
bool uw_map_has_file_in(struct uw_map *map, unsigned long start, unsigned long end)
{
	const struct uw_range *range;

	for (; (range = find_lowest(map, start, end)); start = range->end) {
		if (range->mapping)
			return true;
	}
	return false;
}

/* Whether all of [@start, @end) is code that comes from no file. */
bool uw_map_is_generated(struct uw_map *map, unsigned long start, unsigned long end)
{
	const struct uw_range *range;

	for (; start < end; start = range->end) {
		range = uw_map_find(map, start, start + 1);
		if (!range || range->mapping)
			return false;
	}
	return true;
}

static void free_range(struct rcu_head *rcu)
{
	struct uw_range *range = container_of(rcu, struct uw_range, rcu);

	uw_mapping_put(range->mapping);
	kfree(range);
}

static bool insert(struct uw_map *map, unsigned long start, unsigned long end,
		   struct uw_mapping *mapping, gfp_t gfp)
{
	struct uw_range *range = kmalloc(sizeof(*range), gfp | __GFP_ACCOUNT);

	if (!range)
		return false;

	if (mapping)
		refcount_inc(&mapping->refs);
	*range = (struct uw_range){ .start = start, .end = end, .mapping = mapping };
	latch_tree_insert(&range->tree, &map->tree, &tree_ops);
	map->nr++;
	return true;
}

/**
 * uw_map_clear() - take an interval out of a map
 * @map: the map
 * @start: where the interval starts
 * @end: where it ends
 * @gfp: for splitting a range
 *
 * A walk finds the addresses outside the interval all the while.
 *
 * Return: %false if there is no memory.
 */
bool uw_map_clear(struct uw_map *map, unsigned long start, unsigned long end, gfp_t gfp)
{
	while (start < end) {
		struct uw_range *range;

		/* Only the holder of the mutex frees ranges. */
		scoped_guard(rcu)
			range = uw_map_find(map, start, end);
		if (!range)
			break;

		if (range->start < start) {
			if (range->end > end && !insert(map, end, range->end, range->mapping, gfp))
				return false;
			WRITE_ONCE(range->end, start);
		} else if (range->end > end) {
			WRITE_ONCE(range->start, end);
		} else {
			latch_tree_erase(&range->tree, &map->tree, &tree_ops);
			map->nr--;
			call_rcu(&range->rcu, free_range);
		}
		map->nr_cuts++;
	}
	return true;
}

/* As uw_map_clear(), and then has @mapping there. The map takes a reference of its own. */
bool uw_map_set(struct uw_map *map, unsigned long start, unsigned long end,
		struct uw_mapping *mapping, gfp_t gfp)
{
	return uw_map_clear(map, start, end, gfp) && insert(map, start, end, mapping, gfp);
}

static void free_map(struct work_struct *work)
{
	struct uw_map *map = container_of(to_rcu_work(work), struct uw_map, free_work);
	struct uw_range *range, *next;

	rbtree_postorder_for_each_entry_safe(range, next, &map->tree.tree[0], tree.node[0]) {
		free_range(&range->rcu);
		cond_resched();
	}
	kfree(map);
}

struct uw_map *uw_map_new(gfp_t gfp)
{
	struct uw_map *map = kzalloc(sizeof(*map), gfp | __GFP_ACCOUNT);

	if (map) {
		seqcount_latch_init(&map->tree.seq);
		INIT_RCU_WORK(&map->free_work, free_map);
	}
	return map;
}

/* Context: Any context but NMI. Walks may still be reading @map. */
void uw_map_free(struct uw_map *map)
{
	if (map)
		queue_rcu_work(uw_workqueue, &map->free_work);
}
