// SPDX-License-Identifier: GPL-2.0
/* Implements prctl(PR_UNWIND_USER). It is unprivileged: a section affects only its own process. */
#include <linux/cleanup.h>
#include <linux/security.h>
#include <linux/sizes.h>

#include <asm/unwind_user_task.h>
#include <unwind_user/sframe.h>

#include "base/stats.h"
#include "compat/hooks.h"
#include "mm/sections.h"
#include "mm/space.h"
#include "prctl.h"

#define MAX_SECTION_SIZE	SZ_32M
#define MAX_SECTION_ROWS	SZ_4M
#define MAX_PROCESS_SECTIONS	SZ_64K
#define MAX_PROCESS_BYTES	SZ_64M

static bool is_user_range(u64 start, u64 size)
{
	return start && size && start < UW_USER_END && size <= UW_USER_END - start;
}

/* The section is copied first, so that it cannot change between the checks and their use. */
static enum uw_fault make_table(const struct unwind_user_section *args, struct uw_table **table)
{
	struct uw_section section = {
		.size = args->sframe_size,
		.address = uw_arch_untag(args->sframe_start, UW_USER_END),
	};
	const struct uw_table_spec spec = {
		.abi = UW_SFRAME_ABI,
		.code_start = args->code_start,
		.code_end = args->code_start + args->code_size,
		.max_rows = MAX_SECTION_ROWS,
	};
	enum uw_fault fault = UW_FAULT_ADDRESS;
	void *copy;

	if (section.size > MAX_SECTION_SIZE)
		return UW_FAULT_TOO_BIG;

	copy = uw_zalloc(section.size);
	if (!copy)
		return UW_FAULT_NO_MEMORY;

	section.data = copy;
	if (!copy_from_user(copy, u64_to_user_ptr(args->sframe_start), section.size))
		fault = uw_table_build(&section, 1, &spec, table);
	uw_free(copy);
	return fault;
}

static u64 backing_at(unsigned long address)
{
	struct vm_area_struct *vma;
	u64 backing;

	mmap_read_lock(current->mm);
	vma = vma_lookup(current->mm, address);
	backing = vma ? uw_vma_backing(vma) : UW_ANY_BACKING;
	mmap_read_unlock(current->mm);
	return backing;
}

static enum uw_fault check_room(struct uw_sections *sections,
				const struct uw_registration *registration)
{
	const struct unwind_user_section *args = &registration->args;

	guard(rcu)();
	if (uw_sections_find(sections, args->code_start, args->code_size))
		return UW_FAULT_EXISTS;

	if (sections && (sections->nr == MAX_PROCESS_SECTIONS ||
			 sections->bytes + registration->table->bytes > MAX_PROCESS_BYTES))
		return UW_FAULT_QUOTA;
	return UW_OK;
}

static enum uw_fault add(const struct unwind_user_section *args)
{
	struct uw_section_node *node;
	struct uw_space *space;
	struct uw_table *table;
	enum uw_fault fault;

	if (!is_user_range(args->code_start, args->code_size) ||
	    !args->sframe_start || !args->sframe_size ||
	    args->sframe_start + args->sframe_size < args->sframe_start)
		return UW_FAULT_ARGUMENT;

	fault = make_table(args, &table);
	/*
	 * Newer kernels leave it to a worker to free what a failed vmalloc() had got. Until that
	 * has run the cgroup is full, and the caller's next page fault would have it killed.
	 */
	if (fault == UW_FAULT_NO_MEMORY)
		schedule_timeout_killable(HZ / 50);
	if (fault)
		return fault;

	space = uw_space_get(current->mm, GFP_KERNEL);
	node = space ? uw_section_node_new(args, backing_at(args->code_start), table) : NULL;
	if (!node) {
		uw_table_free(table);
		return UW_FAULT_NO_MEMORY;
	}

	guard(mutex)(&space->mutex);
	fault = check_room(uw_space_sections(space), node->registration);
	if (!fault && !uw_space_change_sections(space, node, 0))
		fault = UW_FAULT_NO_MEMORY;
	if (fault)
		uw_section_node_free(node);
	return fault;
}

/* Replaces @args by those of the section that holds its code_start. */
static enum uw_fault find(struct unwind_user_section *args)
{
	struct uw_section_node *node = NULL;
	struct uw_space *space;

	guard(rcu)();
	space = uw_space_find(current->mm);
	if (space && args->code_start < UW_USER_END)
		node = uw_sections_find(rcu_dereference(space->sections), args->code_start, 1);
	if (!node)
		return UW_FAULT_NOT_FOUND;

	*args = node->registration->args;
	return UW_OK;
}

static enum uw_fault remove(const struct unwind_user_section *args)
{
	struct uw_space *space = uw_space_get(current->mm, GFP_KERNEL);
	struct unwind_user_section found = *args;

	if (!space)
		return UW_FAULT_NO_MEMORY;

	guard(mutex)(&space->mutex);
	if (find(&found) || found.code_start != args->code_start ||
	    (args->code_size && found.code_size != args->code_size))
		return UW_FAULT_NOT_FOUND;
	return uw_space_change_sections(space, NULL, args->code_start) ? UW_OK : UW_FAULT_NO_MEMORY;
}

static enum uw_fault query(struct unwind_user_section *args, void __user *argument)
{
	return find(args) ?: copy_to_user(argument, args, sizeof(*args)) ? UW_FAULT_ADDRESS : UW_OK;
}

static enum uw_fault handle(unsigned long operation, void __user *argument, unsigned long size)
{
	struct unwind_user_section args;
	int error;

	if (operation < PR_UNWIND_USER_ADD || operation > PR_UNWIND_USER_QUERY ||
	    size < UNWIND_USER_SECTION_SIZE_VER0)
		return UW_FAULT_ARGUMENT;

	error = size > PAGE_SIZE ? -E2BIG :
				   copy_struct_from_user(&args, sizeof(args), argument, size);
	if (error)
		return error == -E2BIG ? UW_FAULT_ARGUMENT_SIZE : UW_FAULT_ADDRESS;
	if (args.flags)
		return UW_FAULT_ARGUMENT;

	switch (operation) {
	case PR_UNWIND_USER_ADD:
		return add(&args);
	case PR_UNWIND_USER_REMOVE:
		return remove(&args);
	default:
		return query(&args, argument);
	}
}

UW_DEFINE_ORIGINAL(security_task_prctl);

/* Runs in place of security_task_prctl(), where security modules add their own options. */
static int handle_prctl(int option, unsigned long operation, unsigned long argument,
			unsigned long size, unsigned long reserved)
{
	/* A security module may refuse the call; otherwise it says that it knows no such option. */
	int result = uw_original(security_task_prctl)(option, operation, argument, size, reserved);

	if (result == -ENOSYS)
		result = uw_count_fault(reserved ? UW_FAULT_ARGUMENT :
					handle(operation, (void __user *)argument, size));
	module_put(THIS_MODULE);
	return result;
}

UW_DEFINE_PINNED(security_task_prctl, handle_prctl);

UW_REDIRECT_TARGET(security_task_prctl, fregs)
{
	return uw_argument(fregs, 0, int) == PR_UNWIND_USER ? uw_pinned(handle_prctl) : NULL;
}

static struct uw_hook hook = UW_REDIRECT(security_task_prctl, "sys_prctl");

int __init uw_prctl_init(void)
{
	return uw_hooks_locate(&hook, 1) ?:
	       uw_bind_original(security_task_prctl) ?:
	       uw_hooks_attach(&hook, 1);
}

void uw_prctl_exit(void)
{
	uw_hooks_detach(&hook, 1);
}
