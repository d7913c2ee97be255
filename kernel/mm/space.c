// SPDX-License-Identifier: GPL-2.0
/*
 * A space is the module's state for one mm: its map, its registered sections and its salt. This
 * file leads from an mm and an address to a rule, without a lock.
 *
 * The hooks cannot sleep, so they only note where a map is out of date. A walk that reaches such an
 * address is told "not ready", and has the task make a new map.
 */
#include <linux/cleanup.h>
#include <linux/hashtable.h>
#include <linux/sched/mm.h>

#include "base/charge.h"
#include "base/core.h"
#include "base/stats.h"
#include "space.h"

/* Building a map visits every VMA, so larger address spaces do not rebuild it at each mmap(). */
#define MAX_EAGER_VMAS	1024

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

	uw_map_put(rcu_dereference_protected(space->map, true));
	uw_sections_put(rcu_dereference_protected(space->sections, true));
	mmdrop(space->mm);
	kfree(space);
}

static struct uw_space *new_space(struct mm_struct *mm, gfp_t gfp)
{
	struct uw_space *space = kzalloc(sizeof(*space), gfp | __GFP_ACCOUNT);

	if (!space)
		return NULL;

	space->mm = mm;
	space->salt = uw_new_salt();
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
 *
 * Context: May sleep.
 * Return: the state, or %NULL if there is no memory.
 */
struct uw_space *uw_space_get(struct mm_struct *mm)
{
	struct uw_space *space, *added;

	scoped_guard(rcu)
		space = uw_space_find(mm);
	if (space)
		return space;

	space = new_space(mm, GFP_KERNEL);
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
	const struct uw_map *map;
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

/**
 * uw_space_describe() - put an address in terms that outlive the process
 * @space: the address space, or %NULL if it has no state yet
 * @address: the address
 * @offset: gets its offset in the file
 *
 * Context: Any context, under rcu_read_lock().
 * Return: the mapping, whose path is the file's; %NULL if no file is known.
 */
const struct uw_mapping *uw_space_describe(struct uw_space *space, unsigned long address,
					   u64 *offset)
{
	const struct uw_mapping *mapping;
	const struct uw_file_data *data;
	struct uw_extent place;

	uw_space_mapping(space, address, &mapping);
	if (!mapping)
		return NULL;

	if (mapping->kind == UW_MAPPING_FILE || mapping->kind == UW_MAPPING_KERNEL) {
		*offset = address - mapping->base;
		return mapping;
	}

	data = uw_file_data(mapping->file);
	if (!data || !uw_mapping_locate(mapping, &data->elf, address, &place))
		return NULL;

	*offset = place.offset;
	return mapping;
}

static const struct uw_rule *registered_rule(struct uw_space *space, unsigned long address,
					     const struct uw_mapping *mapping)
{
	const struct uw_registration *registration;
	const struct uw_section_node *node;

	node = uw_sections_find(rcu_dereference(space->sections), address, 1);
	if (!node)
		return NULL;

	registration = node->registration;
	if (registration->backing != UW_ANY_BACKING &&
	    registration->backing != (mapping ? mapping->backing : 0))
		return NULL;
	return uw_table_find(registration->table, address);
}

/* As uw_find_code(). Context: Any context, under rcu_read_lock(). */
enum uw_code uw_space_rule(struct uw_space *space, unsigned long address,
			   const struct uw_rule **rule)
{
	static const struct uw_rule stop = { .kind = UW_RULE_STOP };
	const struct uw_mapping *mapping;
	const struct uw_file_data *data;
	struct uw_extent place;
	enum uw_code code;

	*rule = NULL;
	code = uw_space_mapping(space, address, &mapping);
	if (code != UW_CODE_FOUND)
		return code;

	if (rcu_access_pointer(space->sections))
		*rule = registered_rule(space, address, mapping);
	if (*rule || !mapping)
		return UW_CODE_FOUND;

	if (mapping->kind == UW_MAPPING_KERNEL) {
		*rule = &stop;
		return UW_CODE_FOUND;
	}

	data = uw_file_data(mapping->file);
	if (!data)
		return UW_CODE_NOT_READY;

	if (data->table && uw_mapping_locate(mapping, &data->elf, address, &place))
		*rule = uw_table_find(data->table, place.address);
	return UW_CODE_FOUND;
}

/* Context: Under the lock. Return: the old map, for uw_map_put(). */
static struct uw_map *replace_map(struct uw_space *space, struct uw_map *map, bool current_now)
{
	struct uw_map *old = locked(space, map);

	write_seqcount_begin(&space->seq);
	rcu_assign_pointer(space->map, map);
	if (current_now)
		WRITE_ONCE(space->changes.nr, 0);
	write_seqcount_end(&space->seq);
	change_salt(space);
	return old;
}

/**
 * uw_space_update_map() - bring the map up to date
 * @space: the address space
 * @force: make a new one although no change was seen
 *
 * Context: Within uw_watch_begin(), holding the mutex and the mmap lock. May sleep.
 * Return: %false if there is no memory.
 */
bool uw_space_update_map(struct uw_space *space, bool force)
{
	struct uw_map *map, *old;
	struct uw_changes changes;
	unsigned int seq;

	scoped_guard(raw_spinlock, &space->lock) {
		old = locked(space, map);
		changes = space->changes;
		seq = raw_read_seqcount(&space->seq);
	}
	if (old && !changes.nr && !force)
		return true;

	map = uw_map_build(space->mm, old, &changes);
	if (!map) {
		uw_count_fault(UW_FAULT_NO_MEMORY);
		return false;
	}

	/* Keep changes noted meanwhile: truncation and munmap() can run beside a reader. */
	scoped_guard(raw_spinlock, &space->lock)
		old = replace_map(space, map, seq == raw_read_seqcount(&space->seq));
	uw_map_put(old);
	return true;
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

/* Context: A hook. What is in [@start, @end) may have changed. */
void uw_space_changed(struct mm_struct *mm, unsigned long start, unsigned long end,
		      enum uw_change change)
{
	const struct uw_map *map;
	struct uw_space *space;
	bool was_executable;

	guard(rcu)();
	space = uw_space_find(mm);
	map = space ? rcu_dereference(space->map) : NULL;
	if (!map)
		return;

	was_executable = uw_map_find(map, start, end);
	if ((change == UW_NOW_DATA && !was_executable) ||
	    (change == UW_NOW_WRITABLE && !uw_map_has_file_in(map, start, end)) ||
	    (change == UW_NOW_GENERATED && uw_map_is_generated(map, start, end)))
		return;

	guard(raw_spinlock)(&space->lock);
	write_seqcount_begin(&space->seq);
	uw_changes_add(&space->changes, start, end);
	write_seqcount_end(&space->seq);
	if (was_executable)
		change_salt(space);
}

/* Context: A hook. Return: whether a change may be left until a walk runs into it. */
bool uw_space_map_can_wait(struct mm_struct *mm)
{
	struct uw_space *space;

	if (mm->map_count <= MAX_EAGER_VMAS)
		return false;

	/* Once the list is full, changes are merged and would cover valid code between them. */
	guard(rcu)();
	space = uw_space_find(mm);
	return space && rcu_access_pointer(space->map) && !READ_ONCE(space->prepared) &&
	       READ_ONCE(space->changes.nr) < UW_MAX_CHANGES;
}

/* Context: A hook, under the parent's mmap lock. */
void uw_space_fork(struct mm_struct *parent_mm, struct mm_struct *child_mm)
{
	struct uw_space *parent, *child;
	struct uw_sections *sections;
	struct uw_map *map = NULL;

	guard(rcu)();
	parent = uw_space_find(parent_mm);
	if (!parent || (!rcu_access_pointer(parent->map) && !rcu_access_pointer(parent->sections)))
		return;

	child = new_space(child_mm, GFP_ATOMIC | __GFP_NOWARN);
	if (!child) {
		uw_count_fault(UW_FAULT_NO_MEMORY);
		return;
	}

	scoped_guard(raw_spinlock, &parent->lock) {
		/* Copy no map while the watch ends: uw_spaces_stop_watching() could miss it. */
		if (uw_spaces_are_watched())
			map = locked(parent, map);
		if (map)
			refcount_inc(&map->refs);
		sections = locked(parent, sections);
		if (sections)
			refcount_inc(&sections->refs);
		child->changes = parent->changes;
	}

	RCU_INIT_POINTER(child->map, map);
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

/* Only tries the locks: the task that starts the watch must not block on another process. */
static void try_to_make_map(struct uw_space *space)
{
	CLASS(uw_charge_mm, charge)(space->mm);

	if (!mutex_trylock(&space->mutex))
		return;

	if (mmap_read_trylock(space->mm)) {
		uw_space_update_map(space, false);
		mmap_read_unlock(space->mm);
	}
	mutex_unlock(&space->mutex);
}

/* Context: Within uw_watch_begin(). May sleep. */
void uw_spaces_make_prepared_maps(void)
{
	struct uw_space *space;
	unsigned int bucket;

	rcu_read_lock();
	hash_for_each_rcu(spaces, bucket, space, node) {
		/* The space stays in its chain for as long as its mm has a user. */
		if (!READ_ONCE(space->prepared) || !mmget_not_zero(space->mm))
			continue;

		rcu_read_unlock();
		try_to_make_map(space);
		rcu_read_lock();
		mmput_async(space->mm);
	}
	rcu_read_unlock();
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
	/* Wait for forks that still saw the watch on, since they may copy a map. */
	synchronize_rcu();

	for (bucket = 0; bucket < HASH_SIZE(spaces); bucket++) {
		guard(rcu)();
		hlist_for_each_entry_rcu(space, &spaces[bucket], node) {
			struct uw_map *old;

			scoped_guard(raw_spinlock, &space->lock)
				old = replace_map(space, NULL, true);
			uw_map_put(old);
		}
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
