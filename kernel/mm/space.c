// SPDX-License-Identifier: GPL-2.0
/*
 * A space is the module's state for one mm: its map, its registered sections and its salt. This
 * file leads from an mm and an address to a rule, without a lock.
 *
 * The hooks only note where a map is out of date, and update.c corrects it afterwards. A walk that
 * reaches such an address meanwhile is told "not ready".
 */
#include <linux/cleanup.h>
#include <linux/hashtable.h>
#include <linux/sched/mm.h>

#include "base/core.h"
#include "space.h"

/* A process that has had no walk for this long no longer pays for a map. */
#define MAP_IDLE_TIME	(10 * HZ)

static DEFINE_HASHTABLE(spaces, 12);
static DEFINE_RAW_SPINLOCK(spaces_lock);
static unsigned long nr_spaces;

/* Whether the watch (see watch.c) is on. Maps exist only while it is. */
static bool watched;

/* Context: Under the space's lock, after a change. Whoever sees the new salt sees the change. */
static void change_salt(struct uw_space *space)
{
	/* Pairs with the smp_rmb() in uw_space_salt(). */
	smp_store_release(&space->salt, uw_new_salt());
}

#define locked(space, member) \
	rcu_dereference_protected((space)->member, lockdep_is_held(&(space)->lock))

bool uw_spaces_are_watched(void)
{
	/* Pairs with the release in uw_spaces_start_watching(). */
	return smp_load_acquire(&watched);
}

/* Context: Any context, under rcu_read_lock(). */
struct uw_space *uw_space_find(const struct mm_struct *mm)
{
	struct uw_space *space;

	hash_for_each_possible_rcu(spaces, space, node, (unsigned long)mm) {
		if (space->mm == mm)
			return space;
	}
	return NULL;
}

static void free_space(struct work_struct *work)
{
	struct uw_space *space = container_of(to_rcu_work(work), struct uw_space, free_work);

	uw_map_free(rcu_dereference_protected(space->map, true));
	uw_map_free(rcu_dereference_protected(space->snapshots, true));
	uw_sections_put(rcu_dereference_protected(space->sections, true));
	mmdrop(space->mm);
	kfree(space);
}

static struct uw_space *new_space(struct mm_struct *mm, gfp_t gfp)
{
	static atomic64_t last_id;
	struct uw_space *space = kzalloc(sizeof(*space), gfp);

	if (!space)
		return NULL;

	space->mm = mm;
	space->id = atomic64_inc_return(&last_id);
	space->next_snapshot = jiffies;
	space->salt = uw_new_salt();
	space->seed = uw_new_salt();
	raw_spin_lock_init(&space->lock);
	seqcount_raw_spinlock_init(&space->seq, &space->lock);
	mutex_init(&space->mutex);
	raw_spin_lock_init(&space->counts.cuts_lock);
	INIT_RCU_WORK(&space->free_work, free_space);
	return space;
}

/* Return: @space, or the one that another thread has added first. */
static struct uw_space *add_space(struct uw_space *space)
{
	struct uw_space *present;

	guard(rcu)();
	guard(raw_spinlock)(&spaces_lock);
	present = uw_space_find(space->mm);
	if (present)
		return present;

	mmgrab(space->mm);
	hash_add_rcu(spaces, &space->node, (unsigned long)space->mm);
	WRITE_ONCE(nr_spaces, nr_spaces + 1);
	return space;
}

static void remove_space(struct uw_space *space)
{
	scoped_guard(raw_spinlock, &spaces_lock) {
		hash_del_rcu(&space->node);
		WRITE_ONCE(nr_spaces, nr_spaces - 1);
	}
	queue_rcu_work(uw_workqueue, &space->free_work);
}

/**
 * uw_space_get() - find or make the state of an address space
 * @mm: one that the caller is a user of, and stays so while it uses the result
 * @gfp: how to allocate it
 *
 * Return: the state, or %NULL if there is no memory.
 */
struct uw_space *uw_space_get(struct mm_struct *mm, gfp_t gfp)
{
	struct uw_space *space, *added;

	scoped_guard(rcu)
		space = uw_space_find(mm);
	if (space)
		return space;

	space = new_space(mm, gfp | __GFP_ACCOUNT);
	if (!space)
		return NULL;

	added = add_space(space);
	if (added != space)
		kfree(space);
	return added;
}

/**
 * uw_space_mapping() - what is mapped at an address
 * @space: the address space, or %NULL if it has no state yet
 * @address: the address
 * @mapping: gets the mapping, or %NULL for anonymous memory
 *
 * Context: Any context, under rcu_read_lock().
 * Return: whether @address is executable, if that is known.
 */
enum uw_code uw_space_mapping(struct uw_space *space, unsigned long address,
			      const struct uw_mapping **mapping)
{
	const struct uw_range *range;
	struct uw_map *map;
	unsigned int seq;

	*mapping = NULL;
	if (!space)
		return UW_CODE_NOT_READY;

	/* A walk may have interrupted the writer, so it must not spin on the seqcount. */
	seq = raw_seqcount_begin(&space->seq);
	map = rcu_dereference(space->map);
	if (!map || uw_changes_meet(&space->changes, address, address + 1) ||
	    read_seqcount_retry(&space->seq, seq))
		return UW_CODE_NOT_READY;

	range = uw_map_find(map, address, address + 1);
	if (!range)
		return UW_CODE_NONE;

	*mapping = range->mapping;
	return UW_CODE_FOUND;
}

/* Context: Any context, under rcu_read_lock(). Return: the section for this code, or %NULL. */
struct uw_registration *uw_space_registration(struct uw_space *space, unsigned long address,
					      const struct uw_mapping *mapping)
{
	const struct uw_section_node *node;
	u64 backing;

	node = uw_sections_find(rcu_dereference(space->sections), address, 1);
	if (!node)
		return NULL;

	backing = node->registration->backing;
	return backing == UW_ANY_BACKING || backing == (mapping ? mapping->backing : 0) ?
	       node->registration : NULL;
}

/* A new @map is out of date everywhere. */
static void replace_map(struct uw_space *space, struct uw_map *map)
{
	struct uw_map *old, *snapshots;

	scoped_guard(raw_spinlock, &space->lock) {
		old = locked(space, map);
		snapshots = locked(space, snapshots);
		RCU_INIT_POINTER(space->snapshots, NULL);
		write_seqcount_begin(&space->seq);
		rcu_assign_pointer(space->map, map);
		space->changes = (struct uw_changes){ 1, { { 0, ULONG_MAX } } };
		write_seqcount_end(&space->seq);
		change_salt(space);
	}
	uw_map_free(old);
	uw_map_free(snapshots);
}

/**
 * uw_space_get_map() - find or make a space's map
 * @space: the address space
 * @gfp: how to allocate it
 *
 * Context: Within uw_watch_begin(), holding the mutex and the mmap lock.
 * Return: the map, which lasts for as long as they are held; %NULL without memory.
 */
struct uw_map *uw_space_get_map(struct uw_space *space, gfp_t gfp)
{
	struct uw_map *map = rcu_dereference_protected(space->map, lockdep_is_held(&space->mutex));

	if (map)
		return map;

	map = uw_map_new(gfp);
	if (map)
		replace_map(space, map);
	space->last_sampled = jiffies;
	return map;
}

/* Context: A user of @mm. It does not sleep. Return: whether the map was idle, and is gone. */
bool uw_space_drop_idle_map(struct mm_struct *mm)
{
	unsigned long nr_walks = 0;
	struct uw_space *space;
	unsigned int end;
	bool idle;

	scoped_guard(rcu)
		space = uw_space_find(mm);
	if (!space || !mutex_trylock(&space->mutex))
		return false;

	for (end = 0; end < UNWIND_USER_NR_ENDS; end++)
		nr_walks += atomic_long_read(&space->counts.ends[end]);
	if (nr_walks != space->nr_walks)
		space->last_sampled = jiffies;
	space->nr_walks = nr_walks;

	idle = time_after(jiffies, space->last_sampled + MAP_IDLE_TIME);
	if (idle)
		replace_map(space, NULL);
	mutex_unlock(&space->mutex);
	return idle;
}

/* Notes that the map is out of date in [@start, @end). Context: Not an interrupt. */
void uw_space_add_change(struct uw_space *space, unsigned long start, unsigned long end,
			 bool rules_changed)
{
	guard(raw_spinlock)(&space->lock);
	write_seqcount_begin(&space->seq);
	uw_changes_add(&space->changes, start, end);
	write_seqcount_end(&space->seq);
	if (rules_changed)
		change_salt(space);
}

/* Return: whether the map is out of date anywhere; if so, [*@start, *@end) is one such place. */
bool uw_space_next_change(struct uw_space *space, unsigned long *start, unsigned long *end)
{
	guard(raw_spinlock)(&space->lock);
	*start = space->changes.at[0].start;
	*end = space->changes.at[0].end;
	return space->changes.nr;
}

/*
 * Notes that the map is right in [@start, @end). The caller holds the mmap lock, so a change
 * that a hook has noted since the VMAs were read was visible in them already.
 */
void uw_space_remove_change(struct uw_space *space, unsigned long start, unsigned long end,
			    bool rules_changed)
{
	guard(raw_spinlock)(&space->lock);
	write_seqcount_begin(&space->seq);
	uw_changes_remove(&space->changes, start, end);
	write_seqcount_end(&space->seq);
	if (rules_changed)
		change_salt(space);
}

/* Context: Under the lock, on a set that is not shared. */
static void apply_change(struct uw_sections *sections, struct uw_section_node *add, u64 remove)
{
	guard(rcu)();
	if (add)
		uw_sections_insert(sections, add);
	else
		uw_sections_erase(sections, uw_sections_find(sections, remove, 1));
}

/**
 * uw_space_change_sections() - add or remove a registered section
 * @space: the address space
 * @add: a section that overlaps none, or %NULL
 * @remove: otherwise, an address within the one to remove
 *
 * Context: Holding the mutex. May sleep.
 * Return: %false if there is no memory.
 */
bool uw_space_change_sections(struct uw_space *space, struct uw_section_node *add, u64 remove)
{
	struct uw_sections *sections = uw_space_sections(space), *copy;

	/* fork shares the set under the lock, so a count of one cannot rise meanwhile. */
	scoped_guard(raw_spinlock, &space->lock) {
		if (sections && refcount_read(&sections->refs) == 1) {
			/* Pairs with the release in the last other owner's put. */
			smp_acquire__after_ctrl_dep();
			apply_change(sections, add, remove);
			change_salt(space);
			return true;
		}
	}

	copy = uw_sections_copy(sections);
	if (!copy)
		return false;

	scoped_guard(raw_spinlock, &space->lock) {
		apply_change(copy, add, remove);
		rcu_assign_pointer(space->sections, copy);
		change_salt(space);
	}
	uw_sections_put(sections);
	return true;
}

/**
 * uw_space_changed() - note that what is mapped in an interval may have changed
 * @mm: the address space
 * @start: where the interval starts
 * @end: where it ends
 * @change: what it holds now
 *
 * Context: A hook.
 * Return: whether there is a map, and it should be updated now.
 */
bool uw_space_changed(struct mm_struct *mm, unsigned long start, unsigned long end,
		      enum uw_change change)
{
	struct uw_space *space;
	bool was_executable;
	struct uw_map *map;

	guard(rcu)();
	space = uw_space_find(mm);
	map = space ? rcu_dereference(space->map) : NULL;
	if (!map || start >= end)
		return false;

	was_executable = uw_map_find(map, start, end);
	if ((change == UW_NOW_DATA && !was_executable) ||
	    (change == UW_NOW_WRITABLE && !uw_map_has_file_in(map, start, end)) ||
	    (change == UW_NOW_GENERATED && uw_map_is_generated(map, start, end)))
		return false;

	uw_space_add_change(space, start, end, was_executable);
	/* Code that has gone can wait for the next update, while the list has room. */
	return change != UW_NOW_DATA || READ_ONCE(space->changes.nr) > UW_MAX_CHANGES / 2;
}

/* Context: Any context. */
bool uw_space_has_sections(const struct mm_struct *mm)
{
	const struct uw_space *space;

	guard(rcu)();
	space = uw_space_find(mm);
	return space && rcu_access_pointer(space->sections);
}

/**
 * uw_space_fork() - give a child its parent's registered sections
 * @parent_mm: an address space that has some
 * @child_mm: its copy, which gets a map when it is sampled
 *
 * Context: fork(), which this cannot make fail. It sleeps only if the reserves are used up.
 */
void uw_space_fork(struct mm_struct *parent_mm, struct mm_struct *child_mm)
{
	struct uw_space *child = new_space(child_mm, UW_GFP_NOWAIT | __GFP_ACCOUNT) ?:
				 new_space(child_mm, GFP_ATOMIC | __GFP_NOWARN) ?:
				 new_space(child_mm, GFP_KERNEL | __GFP_NOFAIL);
	struct uw_sections *sections;
	struct uw_space *parent;

	guard(rcu)();
	parent = uw_space_find(parent_mm);
	scoped_guard(raw_spinlock, &parent->lock) {
		sections = locked(parent, sections);
		refcount_inc(&sections->refs);
	}
	RCU_INIT_POINTER(child->sections, sections);
	add_space(child);
}

/* Context: A hook. */
void uw_space_exit(struct mm_struct *mm)
{
	struct uw_space *space;

	guard(rcu)();
	space = uw_space_find(mm);
	if (space)
		remove_space(space);
}

/* Context: The hooks on mappings have been attached. */
void uw_spaces_start_watching(void)
{
	/* Pairs with uw_spaces_are_watched(): the hooks are in place before any VMA is read. */
	smp_store_release(&watched, true);
}

/* Drops all maps. Context: Nobody makes a map meanwhile. May sleep. */
void uw_spaces_stop_watching(void)
{
	struct uw_space *space;
	unsigned int bucket;

	WRITE_ONCE(watched, false);
	for (bucket = 0; bucket < HASH_SIZE(spaces); bucket++) {
		guard(rcu)();
		hlist_for_each_entry_rcu(space, &spaces[bucket], node)
			replace_map(space, NULL);
	}
}

/* Context: May sleep. */
void uw_spaces_reset_counts(void)
{
	struct uw_space *space;
	unsigned int bucket, end;

	for (bucket = 0; bucket < HASH_SIZE(spaces); bucket++) {
		guard(rcu)();
		hlist_for_each_entry_rcu(space, &spaces[bucket], node) {
			struct uw_space_counts *counts = &space->counts;

			for (end = 0; end < UNWIND_USER_NR_ENDS; end++)
				atomic_long_set(&counts->ends[end], 0);
			scoped_guard(raw_spinlock_irqsave, &counts->cuts_lock)
				memset(counts->cuts, 0, sizeof(counts->cuts));
		}
	}
}

unsigned long uw_spaces_count(void)
{
	return READ_ONCE(nr_spaces);
}

/* Context: All hooks are detached. */
void uw_spaces_exit(void)
{
	struct hlist_node *next;
	struct uw_space *space;
	unsigned int bucket, round;

	hash_for_each_safe(spaces, bucket, next, space, node)
		remove_space(space);

	/* Two rounds: freeing a space queues further RCU work for its map and its sections. */
	for (round = 0; round < 2; round++) {
		rcu_barrier();
		flush_workqueue(uw_workqueue);
	}
}
