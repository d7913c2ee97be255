// SPDX-License-Identifier: GPL-2.0
/* Finds a process's JVM and CPython for a walk, and takes the names of their frames. */
#include <linux/cleanup.h>

#include "task_walk.h"

/* The walk has come to code at @address of a runtime of that @kind. */
void uw_meet_runtime(struct task_walk *task_walk, unsigned int kind, unsigned long address)
{
	bool is_needed = kind == UW_RUNTIME_HOTSPOT || task_walk->named;
	struct uw_space *space = task_walk->space;

	if (!space || task_walk->walk.instances[kind].runtime ||
	    (!is_needed && READ_ONCE(space->runtimes[kind])))
		return;

	uw_space_note_runtime(space, kind, address);
	task_walk->met_runtime |= is_needed;
}

/* Gets the code of a runtime of that @kind, if any. Return: %false if the map cannot tell. */
static bool find_runtime(struct uw_space *space, unsigned int kind, struct uw_site *site)
{
	const struct uw_mapping *mapping = NULL;
	bool is_known = true;

	site->address = space ? READ_ONCE(space->runtimes[kind]) : 0;
	if (site->address)
		is_known = uw_space_mapping(space, site->address, &mapping) != UW_CODE_NOT_READY;
	site->mapping = (struct uw_mapping *)mapping;
	return is_known;
}

/* Return: whether @site is that of a runtime of that @kind. */
static bool use_runtime(struct task_walk *task_walk, unsigned int kind, const struct uw_site *site)
{
	enum uw_code code = uw_mapping_runtime(site->mapping, kind,
					       &task_walk->walk.instances[kind]);

	if (code == UW_CODE_NOT_READY && kind == UW_RUNTIME_HOTSPOT)
		task_walk->jvm = site;
	return code == UW_CODE_FOUND;
}

static void use_marks(struct uw_walk *walk, const struct uw_named_stack *named)
{
	walk->marks = named->marks;
	walk->max_frames = clamp(walk->max_frames, named->depth, named->max_marks);
}

void uw_enter_runtimes(struct task_walk *task_walk)
{
	struct uw_walk *walk = &task_walk->walk;
	struct uw_site python;
	bool found;

	task_walk->has_runtimes = true;
	task_walk->jvm = NULL;
	walk->absent = 0;
	if (walk->compat)
		return;

	if (!find_runtime(task_walk->space, UW_RUNTIME_HOTSPOT, &task_walk->live_jvm))
		task_walk->jvm = &task_walk->live_jvm;
	found = use_runtime(task_walk, UW_RUNTIME_HOTSPOT, &task_walk->live_jvm);
	if (task_walk->named) {
		find_runtime(task_walk->space, UW_RUNTIME_CPYTHON, &python);
		found |= use_runtime(task_walk, UW_RUNTIME_CPYTHON, &python);
	}
	if (task_walk->named && (found || task_walk->jvm))
		use_marks(walk, task_walk->named);

	/* Another task may wake meanwhile, and what is read of it then must not be remembered. */
	walk->memo = task_walk->task == current ? task_walk->memo : NULL;
	walk->seed = task_walk->space->seed;
	walk->thread_pointer = uw_arch_thread_pointer(task_walk->task);
}

/* Between walks these members are clear, so that other processes need not touch them. */
static void leave_runtimes(struct task_walk *task_walk)
{
	memset(task_walk->walk.instances, 0, sizeof(task_walk->walk.instances));
	task_walk->walk.marks = NULL;
	task_walk->jvm = NULL;
	task_walk->has_runtimes = false;
	task_walk->met_runtime = false;
}

void uw_take_names(struct task_walk *task_walk, struct uw_outcome *outcome)
{
	struct uw_named_stack *named = task_walk->named;
	struct uw_walk *walk = &task_walk->walk;

	if (walk->marks && !outcome->cut.kind)
		walk->absent = 0;
	if (walk->marks) {
		uw_start_names(walk, &named->names);
		uw_finish_names(walk, &named->names);
		if (!outcome->cut.kind && walk->absent && named->names.end != UNWIND_USER_ROOT)
			outcome->cut = (struct uw_cut_reason){ UW_CUT_DATA, walk->absent };
		if (named->names.end == walk->end)
			named->names.end = outcome->trace.end;

		named->budget = named->names.budget;
		if (task_walk->task != current)
			uw_named_spell_all(named, walk);
		outcome->trace.named = named;
	}
	leave_runtimes(task_walk);
}

/* Whether a walk with names would find a runtime. Context: Any context. */
bool uw_current_has_runtime(void)
{
	const struct uw_space *space;

	guard(rcu)();
	space = uw_space_find(current->mm);
	return space && uw_has_runtime(space, true);
}

/* Return: as uw_spell_name(), into the texts of @named. */
size_t uw_spell_live_name(struct task_walk *task_walk, struct uw_named_stack *named,
			  const struct uw_name *name)
{
	struct uw_walk *walk = &task_walk->walk;
	struct uw_site site;
	size_t length;

	guard(rcu)();
	find_runtime(uw_space_find(current->mm), name->kind, &site);
	use_runtime(task_walk, name->kind, &site);
	walk->user_end = UW_USER_END;
	walk->budget = named->budget;
	walk->absent = 0;
	pagefault_disable();
	length = uw_spell_name(walk, name, named->texts);
	pagefault_enable();
	named->budget = walk->budget;

	/* Only a walk can have a page fetched, and it reads no text that the memo has an ID for. */
	if (!length && walk->absent && !named->lacks_page) {
		memset(task_walk->memo, 0, sizeof(*task_walk->memo));
		named->lacks_page = true;
	}
	leave_runtimes(task_walk);
	return length;
}

/* Python's frames will have changed by the time that the walk goes on, so they are read now. */
void uw_keep_runtimes(struct task_walk *task_walk, struct uw_paused_walk *paused)
{
	struct uw_named_stack *named = task_walk->named;
	struct uw_walk *walk = &task_walk->walk;
	unsigned int kind;

	for (kind = UW_RUNTIME_HOTSPOT; kind < UW_NR_RUNTIMES; kind++) {
		struct uw_site *site = &paused->runtimes[kind];

		find_runtime(task_walk->space, kind, site);
		if (site->mapping)
			refcount_inc(&site->mapping->refs);
	}

	if (walk->marks) {
		uw_start_names(walk, &named->names);
		uw_named_spell_all(named, walk);
		paused->named = uw_named_keep(named, &paused->named_size);
	}
	leave_runtimes(task_walk);
}

void uw_resume_runtimes(struct task_walk *task_walk, const struct uw_paused_walk *paused,
			unsigned int named_depth)
{
	/* A JVM's frames are walked by what its memory says now. */
	if (current->mm)
		use_runtime(task_walk, UW_RUNTIME_HOTSPOT, &paused->runtimes[UW_RUNTIME_HOTSPOT]);
	use_runtime(task_walk, UW_RUNTIME_CPYTHON, &paused->runtimes[UW_RUNTIME_CPYTHON]);

	task_walk->named = paused->named ? uw_named_get(UW_NAMED_LATE, named_depth) : NULL;
	if (task_walk->named) {
		uw_named_restore(task_walk->named, paused->named);
		use_marks(&task_walk->walk, task_walk->named);
	}
}
