/* SPDX-License-Identifier: GPL-2.0 */
/* The sections that an address space has registered by prctl. */
#ifndef _UNWIND_USER_SECTIONS_H
#define _UNWIND_USER_SECTIONS_H

#include <linux/rbtree_latch.h>
#include <linux/refcount.h>
#include <linux/unwind_user_prctl.h>

#include <unwind_user/table.h>

/* Nothing was mapped when the section was added, so it goes with whatever is. */
#define UW_ANY_BACKING	U64_MAX

/**
 * struct uw_registration - one section; immutable, shared after fork
 * @refs: one for each set that holds it, and for each address in a stack copy
 * @args: what it was added with
 * @backing: what its code was mapped from; see uw_vma_backing()
 * @table: its rules, by run-time address
 * @rcu: for freeing
 */
struct uw_registration {
	refcount_t refs;
	struct unwind_user_section args;
	u64 backing;
	struct uw_table *table;
	struct rcu_head rcu;
};

struct uw_section_node {
	struct latch_tree_node tree;
	struct list_head list;
	struct uw_registration *registration;
	struct rcu_head rcu;
};

/**
 * struct uw_sections - a set of sections with disjoint code ranges
 * @refs: one for each address space. A shared set does not change: fork cannot
 *	sleep to copy it, so the first to change it afterwards does.
 * @tree: for look-ups, which may interrupt a change
 * @list: the same nodes
 * @nr: their number
 * @bytes: the size of their tables
 * @free_work: for freeing
 */
struct uw_sections {
	refcount_t refs;
	struct latch_tree_root tree;
	struct list_head list;
	unsigned int nr;
	size_t bytes;
	struct rcu_work free_work;
};

struct uw_section_node *uw_section_node_new(const struct unwind_user_section *args, u64 backing,
					    struct uw_table *table);
void uw_section_node_free(struct uw_section_node *node);
void uw_registration_put(struct uw_registration *registration);

struct uw_sections *uw_sections_copy(const struct uw_sections *sections);
void uw_sections_put(struct uw_sections *sections);
struct uw_section_node *uw_sections_find(struct uw_sections *sections, u64 start, u64 size);
void uw_sections_insert(struct uw_sections *sections, struct uw_section_node *node);
void uw_sections_erase(struct uw_sections *sections, struct uw_section_node *node);

void uw_sections_usage(unsigned long *nr, size_t *bytes);

#endif /* _UNWIND_USER_SECTIONS_H */
