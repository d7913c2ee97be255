/* SPDX-License-Identifier: GPL-2.0 */
/* The module's state for each address space. See space.c. */
#ifndef _UNWIND_USER_SPACE_H
#define _UNWIND_USER_SPACE_H

#include <linux/seqlock.h>

#include <unwind_user/walk.h>

#include "files/salt.h"
#include "map.h"
#include "sections.h"

#define UW_CUTS_PER_SPACE	16

/* A place where stacks were cut. @file is the ID of a &struct uw_file, or 0 for none. */
struct uw_space_cut {
	u64 file;
	u64 offset;
	u32 count;
	enum unwind_user_end end;
};

/* The walks of one process. A walk only tries @cuts_lock: it may have interrupted the holder. */
struct uw_space_counts {
	atomic_long_t ends[UNWIND_USER_NR_ENDS];
	raw_spinlock_t cuts_lock;
	struct uw_space_cut cuts[UW_CUTS_PER_SPACE];
};

/**
 * struct uw_space - an address space; it lives for as long as @mm has users
 * @node: in the hash by @mm
 * @mm: grabbed, so that no other can get its address meanwhile
 * @salt: see &struct uw_walk
 * @seed: likewise
 * @runtimes: for each kind of runtime, an address where its code was seen, or 0; only a hint
 * @map: its executable VMAs, or %NULL. There is one only while it is sampled.
 * @snapshots: of its generated code, or %NULL; they go with @map
 * @next_snapshot: in jiffies, for the limit on their rate; under @mutex
 * @id: tells it from all others, past or future; not 0
 * @sections: its registered sections, or %NULL
 * @seq: lets walks read @map and @changes together
 * @changes: where @map is out of date
 * @lock: protects all that changes above; hooks take it, walks do not
 * @mutex: held to change the map or @sections; outside the mmap lock
 * @nr_walks: the sum of @counts when it was last looked at, under @mutex
 * @last_sampled: in jiffies, when that was seen to have changed
 * @free_work: for freeing
 * @counts: for "unwindctl status --pid"; last, away from what walks read
 */
struct uw_space {
	struct hlist_node node;
	struct mm_struct *mm;
	u64 salt;
	u64 seed;
	unsigned long runtimes[UW_NR_RUNTIMES];
	struct uw_map __rcu *map;
	struct uw_map __rcu *snapshots;
	unsigned long next_snapshot;
	u64 id;
	struct uw_sections __rcu *sections;
	seqcount_raw_spinlock_t seq;
	struct uw_changes changes;
	raw_spinlock_t lock;
	struct mutex mutex;	/* see above */
	unsigned long nr_walks;
	unsigned long last_sampled;
	struct rcu_work free_work;
	struct uw_space_counts counts;
};

/* Read the salt before looking up any rule that will be cached under it. */
static inline u64 uw_space_salt(const struct uw_space *space)
{
	u64 salt = READ_ONCE(space->salt) + atomic64_read(&uw_global_salt);

	/* Pairs with change_salt() and uw_forget_cached_rules(). */
	smp_rmb();
	return salt;
}

/* Context: Any context. Any address in the runtime's code will do, so threads may race. */
static inline void uw_space_note_runtime(struct uw_space *space, enum uw_runtime_kind kind,
					 unsigned long address)
{
	WRITE_ONCE(space->runtimes[kind], address);
}

static inline struct uw_sections *uw_space_sections(const struct uw_space *space)
{
	return rcu_dereference_protected(space->sections, lockdep_is_held(&space->mutex));
}

struct uw_space *uw_space_find(const struct mm_struct *mm);
struct uw_space *uw_space_get(struct mm_struct *mm, gfp_t gfp);
enum uw_code uw_space_mapping(struct uw_space *space, unsigned long address,
			      const struct uw_mapping **mapping);
struct uw_registration *uw_space_registration(struct uw_space *space, unsigned long address,
					      const struct uw_mapping *mapping);

struct uw_map *uw_space_get_map(struct uw_space *space, gfp_t gfp);
bool uw_space_drop_idle_map(struct mm_struct *mm);
void uw_space_add_change(struct uw_space *space, unsigned long start, unsigned long end,
			 bool rules_changed);
bool uw_space_next_change(struct uw_space *space, unsigned long *start, unsigned long *end);
void uw_space_remove_change(struct uw_space *space, unsigned long start, unsigned long end,
			    bool rules_changed);
bool uw_space_change_sections(struct uw_space *space, struct uw_section_node *add, u64 remove);

enum uw_change {
	UW_NOW_CODE,
	UW_NOW_GENERATED,	/* code in anonymous memory */
	UW_NOW_DATA,		/* or nothing */
	UW_NOW_WRITABLE,	/* the same anonymous memory, but not executable */
};

bool uw_space_changed(struct mm_struct *mm, unsigned long start, unsigned long end,
		      enum uw_change change);
bool uw_space_has_sections(const struct mm_struct *mm);
void uw_space_fork(struct mm_struct *parent_mm, struct mm_struct *child_mm);
void uw_space_exit(struct mm_struct *mm);

bool uw_spaces_are_watched(void);
void uw_spaces_start_watching(void);
void uw_spaces_stop_watching(void);
void uw_spaces_reset_counts(void);
unsigned long uw_spaces_count(void);
void uw_spaces_exit(void);

#endif /* _UNWIND_USER_SPACE_H */
