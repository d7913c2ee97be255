// SPDX-License-Identifier: GPL-2.0
/* Supplies what the walker asks for, of a live task or from a copy: memory, and rules. */
#include <linux/sched/signal.h>

#include "mm/generated.h"
#include "mm/vmas.h"
#include "task_walk.h"

static noinline enum uw_code find_by_vma(struct task_walk *task_walk, unsigned long address,
					 const struct uw_mapping **mapping)
{
	if (task_walk->vmas == VMAS_ALLOWED)
		task_walk->vmas = uw_vmas_trylock() ? VMAS_LOCKED : VMAS_BUSY;
	if (task_walk->vmas != VMAS_LOCKED)
		return UW_CODE_NOT_READY;

	/* No hook would tell the rule cache of a change there. */
	return uw_vmas_mapping(address, &task_walk->vma_mapping, mapping) ? UW_CODE_FLEETING :
									    UW_CODE_NONE;
}

/* What a live task has at @address. *@mapping lasts until the next call. */
enum uw_code uw_find_mapping(struct task_walk *task_walk, unsigned long address,
			     const struct uw_mapping **mapping)
{
	enum uw_code code = uw_space_mapping(task_walk->space, address, mapping);

	return likely(code != UW_CODE_NOT_READY) ? code : find_by_vma(task_walk, address, mapping);
}

static noinline bool read_absent(struct task_walk *task_walk, unsigned long address,
				 unsigned long *value)
{
	const struct uw_mapping *mapping;

	uw_find_mapping(task_walk, address, &mapping);
	if (uw_mapping_read_image(mapping, address, value))
		return true;

	task_walk->unreadable = address;
	return false;
}

/* Where a frame record has lost SP, the callee's epilogue is read too. */
static noinline bool read_copy(const struct uw_walk *walk, struct uw_copy_reader *reader,
			       unsigned long address, unsigned long *value)
{
	struct uw_frame callee = { .sp = walk->frame.sp };

	if (uw_copy_read(reader, &walk->frame, address, value))
		return true;
	if (!uw_sp_is_lost(&walk->frame) || !walk->nr_frames)
		return false;

	callee.ip = walk->frames[walk->nr_frames - 1];
	return uw_copy_read(reader, &callee, address, value);
}

bool uw_read_memory(struct uw_walk *walk, unsigned long address, unsigned long *value)
{
	struct task_walk *task_walk = task_walk_of(walk);

	if (unlikely(task_walk->copy))
		return read_copy(walk, &task_walk->copy->reader, address, value);
	return !get_user(*value, (const unsigned long __user *)address) ||
	       read_absent(task_walk, address, value);
}

/* Return: as uw_mapping_rule(). A registered section wins over the file's table. */
static __always_inline enum uw_code find_rule(const struct uw_walk *walk,
					      const struct uw_registration *registration,
					      const struct uw_mapping *mapping,
					      unsigned long address, const struct uw_rule **rule)
{
	enum uw_code code;

	*rule = registration && !walk->compat ? uw_table_find(registration->table, address) : NULL;
	if (*rule)
		return UW_CODE_FOUND;

	/* No rules are inferred for generated 32-bit code. */
	code = uw_mapping_rule(mapping, address, walk->compat, rule);
	return code == UW_CODE_GENERATED && walk->compat ? UW_CODE_FOUND : code;
}

static noinline enum uw_code find_code_in_copy(struct uw_walk *walk, struct from_copy *copy,
					       unsigned long address, const struct uw_rule **rule)
{
	const struct uw_site *site = uw_copy_find(&copy->reader, address, walk->frame.sp);
	enum uw_code code;

	if (walk->nr_frames < walk->max_frames && !walk->looking_ahead)
		copy->mappings[walk->nr_frames] = site ? site->mapping : NULL;
	if (!site)
		return UW_CODE_NONE;

	code = find_rule(walk, site->registration, site->mapping, address, rule);
	if (code == UW_CODE_GENERATED && task_walk_of(walk)->jvm) {
		copy->lacking = task_walk_of(walk)->jvm;
		return UW_CODE_NOT_READY;
	}
	if (code == UW_CODE_GENERATED)
		code = uw_snapshot_rule(site->snapshot, address, rule);
	if (code == UW_CODE_NOT_READY || code == UW_CODE_UNSEEN)
		copy->lacking = site;
	return code;
}

static noinline enum uw_code find_generated(struct task_walk *task_walk, unsigned long address,
					    const struct uw_rule **rule)
{
	if (task_walk->jvm)
		return task_walk->walk.impatient ? UW_CODE_UNSEEN : UW_CODE_NOT_READY;
	return uw_generated_rule(task_walk->space, address, rule);
}

enum uw_code uw_find_code(struct uw_walk *walk, unsigned long address, const struct uw_rule **rule)
{
	struct task_walk *task_walk = task_walk_of(walk);
	const struct uw_registration *registration = NULL;
	struct uw_space *space = task_walk->space;
	const struct uw_mapping *mapping;
	enum uw_code mapped, code;
	unsigned int kind;

	if (address >= walk->user_end)
		return UW_CODE_NONE;
	if (unlikely(task_walk->copy))
		return find_code_in_copy(walk, task_walk->copy, address, rule);

	mapped = uw_find_mapping(task_walk, address, &mapping);
	if (mapped == UW_CODE_NONE)
		task_walk->unmapped = address;
	if (mapped == UW_CODE_NONE || mapped == UW_CODE_NOT_READY)
		return mapped;

	if (space && rcu_access_pointer(space->sections))
		registration = uw_space_registration(space, address, mapping);
	code = find_rule(walk, registration, mapping, address, rule);
	if (unlikely(code == UW_CODE_GENERATED))
		return find_generated(task_walk, address, rule);

	kind = mapping && mapping->file ? READ_ONCE(mapping->file->runtime_kind) : 0;
	if (unlikely(kind))
		uw_meet_runtime(task_walk, kind, address);
	return code == UW_CODE_FOUND ? mapped : code;
}

enum uw_code uw_code_in_slot(struct uw_walk *walk, unsigned long slot, unsigned long word)
{
	struct task_walk *task_walk = task_walk_of(walk);
	const struct uw_mapping *mapping;
	const struct uw_site *site;

	if (word <= PAGE_SIZE || word >= walk->user_end)
		return UW_CODE_NONE;

	if (task_walk->copy) {
		site = uw_copy_find_at(&task_walk->copy->reader, slot, word);
		if (!site)
			return UW_CODE_NONE;
		mapping = site->mapping;
	} else if (uw_find_mapping(task_walk, word - 1, &mapping) == UW_CODE_NONE) {
		return UW_CODE_NONE;
	}
	return uw_mapping_may_be_generated(mapping, word - 1) ? UW_CODE_GENERATED : UW_CODE_FOUND;
}

bool uw_is_restorer(struct uw_walk *walk, unsigned long ip)
{
	const struct sighand_struct *handlers = rcu_dereference(task_walk_of(walk)->task->sighand);
	unsigned int i;

	for (i = 0; handlers && i < _NSIG; i++) {
		const struct sigaction *action = &handlers->action[i].sa;

		if (READ_ONCE(action->sa_flags) & SA_RESTORER &&
		    (__force unsigned long)READ_ONCE(action->sa_restorer) == ip)
			return true;
	}
	return false;
}
