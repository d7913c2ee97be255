// SPDX-License-Identifier: GPL-2.0
/* Keeps sets of registered sections, in a tree because a JIT may add thousands. */
#include "base/core.h"
#include "sections.h"

static atomic_long_t total_sections, total_bytes;

struct interval {
	u64 start;
	u64 end;
};

static const struct unwind_user_section *args_of(struct latch_tree_node *tree)
{
	return &container_of(tree, struct uw_section_node, tree)->registration->args;
}

static __always_inline bool is_before(struct latch_tree_node *a, struct latch_tree_node *b)
{
	return args_of(a)->code_start < args_of(b)->code_start;
}

static __always_inline int compare_interval(void *key, struct latch_tree_node *tree)
{
	const struct unwind_user_section *args = args_of(tree);
	const struct interval *interval = key;

	if (interval->end <= args->code_start)
		return -1;
	return interval->start >= args->code_start + args->code_size;
}

static const struct latch_tree_ops tree_ops = {
	.less = is_before,
	.comp = compare_interval,
};

/* Takes over @table, unless there is no memory. */
struct uw_section_node *uw_section_node_new(const struct unwind_user_section *args, u64 backing,
					    struct uw_table *table)
{
	struct uw_registration *registration = kzalloc(sizeof(*registration), GFP_KERNEL_ACCOUNT);
	struct uw_section_node *node = kzalloc(sizeof(*node), GFP_KERNEL_ACCOUNT);

	if (!registration || !node) {
		kfree(registration);
		kfree(node);
		return NULL;
	}

	refcount_set(&registration->refs, 1);
	registration->args = *args;
	registration->backing = backing;
	registration->table = table;
	node->registration = registration;
	atomic_long_inc(&total_sections);
	atomic_long_add(table->bytes, &total_bytes);
	return node;
}

static void free_registration(struct rcu_head *rcu)
{
	struct uw_registration *registration = container_of(rcu, struct uw_registration, rcu);

	uw_table_free(registration->table);
	kfree(registration);
}

/* Context: Any context but NMI; which vfree() would not allow. */
void uw_registration_put(struct uw_registration *registration)
{
	if (!registration || !refcount_dec_and_test(&registration->refs))
		return;

	atomic_long_dec(&total_sections);
	atomic_long_sub(registration->table->bytes, &total_bytes);
	call_rcu(&registration->rcu, free_registration);
}

/* For a node that no walk can see. */
void uw_section_node_free(struct uw_section_node *node)
{
	uw_registration_put(node->registration);
	kfree(node);
}

static void free_node_rcu(struct rcu_head *rcu)
{
	uw_section_node_free(container_of(rcu, struct uw_section_node, rcu));
}

/* Context: Any context, under rcu_read_lock(). Return: a section that meets the range. */
struct uw_section_node *uw_sections_find(struct uw_sections *sections, u64 start, u64 size)
{
	struct interval interval = { start, start + size };
	struct latch_tree_node *found;

	found = sections ? latch_tree_find(&interval, &sections->tree, &tree_ops) : NULL;
	return found ? container_of(found, struct uw_section_node, tree) : NULL;
}

/* Context: The caller is the set's only owner, and keeps it from being shared meanwhile. */
void uw_sections_insert(struct uw_sections *sections, struct uw_section_node *node)
{
	latch_tree_insert(&node->tree, &sections->tree, &tree_ops);
	list_add(&node->list, &sections->list);
	sections->nr++;
	sections->bytes += node->registration->table->bytes;
}

/* Context: As for uw_sections_insert(). */
void uw_sections_erase(struct uw_sections *sections, struct uw_section_node *node)
{
	latch_tree_erase(&node->tree, &sections->tree, &tree_ops);
	list_del(&node->list);
	sections->nr--;
	sections->bytes -= node->registration->table->bytes;
	call_rcu(&node->rcu, free_node_rcu);
}

static void free_sections(struct work_struct *work)
{
	struct uw_sections *sections = container_of(to_rcu_work(work), struct uw_sections,
						    free_work);
	struct uw_section_node *node, *next;

	list_for_each_entry_safe(node, next, &sections->list, list) {
		uw_section_node_free(node);
		cond_resched();
	}
	kfree(sections);
}

/* Context: Any context but NMI. */
void uw_sections_put(struct uw_sections *sections)
{
	if (sections && refcount_dec_and_test(&sections->refs))
		queue_rcu_work(uw_workqueue, &sections->free_work);
}

/* Return: an unshared set of the same sections, none for %NULL; %NULL without memory. */
struct uw_sections *uw_sections_copy(const struct uw_sections *sections)
{
	struct uw_sections *copy = kzalloc(sizeof(*copy), GFP_KERNEL_ACCOUNT);
	const struct uw_section_node *original;

	if (!copy)
		return NULL;

	refcount_set(&copy->refs, 1);
	seqcount_latch_init(&copy->tree.seq);
	INIT_LIST_HEAD(&copy->list);
	INIT_RCU_WORK(&copy->free_work, free_sections);
	if (!sections)
		return copy;

	list_for_each_entry(original, &sections->list, list) {
		struct uw_section_node *node = kzalloc(sizeof(*node), GFP_KERNEL_ACCOUNT);

		if (!node) {
			uw_sections_put(copy);
			return NULL;
		}
		node->registration = original->registration;
		refcount_inc(&node->registration->refs);
		uw_sections_insert(copy, node);
		cond_resched();
	}
	return copy;
}

void uw_sections_usage(unsigned long *nr, size_t *bytes)
{
	*nr = atomic_long_read(&total_sections);
	*bytes = atomic_long_read(&total_bytes);
}
