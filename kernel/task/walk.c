// SPDX-License-Identifier: GPL-2.0
/* Runs the walker on the current task or on a copy of a stack, and says why a stack was cut. */
#include <linux/cleanup.h>
#include <linux/percpu.h>

#include <unwind_user/cache.h>

#include "mm/vmas.h"
#include "task_walk.h"

struct cpu_walks {
	struct uw_cache *cache;
	struct task_walk contexts[UW_NR_CONTEXTS];
};

static DEFINE_PER_CPU(struct cpu_walks, cpu_walks);

static enum unwind_user_end end_for_faults(const struct uw_file_data *data)
{
	switch (data->file_fault) {
	case UW_OK:
	case UW_FAULT_NOT_ELF:
		return data->converter_fault ? UNWIND_USER_NO_TABLE : UNWIND_USER_NO_RULE;
	case UW_FAULT_QUOTA:
		return UNWIND_USER_MEMORY_LIMIT;
	case UW_FAULT_NO_MEMORY:
	case UW_FAULT_READ:
	case UW_FAULT_READ_TIMEOUT:
	case UW_FAULT_CHANGED:
		return UNWIND_USER_NO_TABLE;
	default:
		return UNWIND_USER_BAD_TABLE;
	}
}

/* The last frame, in @mapping, has no rule. If its file failed to load, that is the reason. */
static enum unwind_user_end end_without_rule(const struct uw_mapping *mapping)
{
	const struct uw_file_data *data;

	data = mapping && mapping->file ? uw_file_data(mapping->file) : NULL;
	return data ? end_for_faults(data) : UNWIND_USER_NO_RULE;
}

/* The rules for a JVM's generated code come with the table of its library. */
static unsigned long lacking_address(struct task_walk *task_walk)
{
	unsigned long address = task_walk->walk.missed_at;
	const struct uw_mapping *mapping;

	if (task_walk->jvm && uw_find_mapping(task_walk, address, &mapping) == UW_CODE_FOUND &&
	    uw_mapping_may_be_generated(mapping, address))
		return task_walk->jvm->address;
	return address;
}

static noinline void explain_cut(struct task_walk *task_walk, struct uw_outcome *outcome)
{
	const struct uw_walk *walk = &task_walk->walk;
	struct uw_cut_reason *cut = &outcome->cut;
	const struct uw_mapping *mapping;

	if (walk->end == UNWIND_USER_NOT_READY)
		*cut = (struct uw_cut_reason){ UW_CUT_TABLE, lacking_address(task_walk) };
	else if (task_walk->has_runtimes && walk->absent)
		*cut = (struct uw_cut_reason){ UW_CUT_DATA, walk->absent };
	else if (walk->end == UNWIND_USER_UNREADABLE && task_walk->unreadable)
		*cut = (struct uw_cut_reason){ UW_CUT_PAGE, task_walk->unreadable };
	else if (task_walk->unmapped)
		*cut = (struct uw_cut_reason){
			walk->frame.guessed ? UW_CUT_GUESS : UW_CUT_MAP,
			task_walk->unmapped
		};

	if (walk->end == UNWIND_USER_NO_RULE && walk->nr_frames) {
		uw_find_mapping(task_walk, walk->frames[walk->nr_frames - 1], &mapping);
		outcome->trace.end = end_without_rule(mapping);
	}
}

static __always_inline void take_result(const struct uw_walk *walk, struct uw_outcome *outcome)
{
	outcome->trace.nr_frames = walk->nr_frames;
	outcome->trace.end = walk->end;
	outcome->trace.nr_signals = walk->nr_signals;
	if (walk->nr_signals)
		memcpy(outcome->signals, walk->signals, sizeof(walk->signals));
}

static void run_walker(struct task_walk *task_walk, const struct uw_user_state *state,
		       struct uw_cache *cache, struct uw_outcome *outcome)
{
	struct uw_walk *walk = &task_walk->walk;
	struct uw_space *space;

	guard(rcu)();
	space = uw_space_find(current->mm);
	task_walk->task = state->task;
	task_walk->utask = READ_ONCE(state->task->utask);
	task_walk->space = space;
	task_walk->unreadable = 0;
	task_walk->unmapped = 0;
	walk->regs = &state->regs;
	walk->compat = state->compat;
	walk->user_end = UW_USER_END;
	walk->first_sp = current->mm ? current->mm->start_stack : 0;
	walk->cache = space ? cache : NULL;
	if (walk->cache)
		walk->salt = uw_space_salt(space);

	pagefault_disable();
	if (unlikely(task_walk->utask))
		walk->regs = uw_undo_uprobes(task_walk, state);
	if (unlikely(space && uw_has_runtime(space, task_walk->named)))
		uw_enter_runtimes(task_walk);
	uw_walk(walk);
	if (unlikely(task_walk->met_runtime)) {
		uw_enter_runtimes(task_walk);
		uw_walk(walk);
	}

	take_result(walk, outcome);
	if (walk->end > UNWIND_USER_DEPTH_LIMIT)
		explain_cut(task_walk, outcome);
	if (unlikely(task_walk->has_runtimes) && walk->mode == UW_WALK_ONCE)
		uw_take_names(task_walk, outcome);
	pagefault_enable();

	outcome->lacks_map = task_walk->vmas >= VMAS_LOCKED;
	if (unlikely(task_walk->vmas == VMAS_LOCKED))
		uw_vmas_unlock();
}

/**
 * uw_walk_task() - walk a stack in the current address space with what is at hand
 * @state: the task's registers
 * @frames: where the addresses go
 * @max_frames: room in @frames; at least 1
 * @flags: %UW_WALK_BY_VMAS, %UW_WALK_GUESS
 * @named: room for the frames of Java and Python, or %NULL; @frames then has room for its depth
 * @outcome: gets the trace, and what would have to be done to make it longer
 *
 * Context: Any context, with preemption disabled, if the task has a user stack.
 */
void uw_walk_task(const struct uw_user_state *state, u64 *frames, unsigned int max_frames,
		  unsigned int flags, struct uw_named_stack *named, struct uw_outcome *outcome)
{
	struct cpu_walks *cpu = this_cpu_ptr(&cpu_walks);
	struct task_walk *task_walk = &cpu->contexts[interrupt_context_level()];

	outcome->trace.task = state->task;
	outcome->trace.frames = frames;
	outcome->trace.signals = outcome->signals;
	outcome->trace.mappings = NULL;
	outcome->trace.named = NULL;
	outcome->cut.kind = UW_CUT_NONE;

	if (unlikely(task_walk->busy || !rcu_is_watching() || !uw_arch_user_memory_is_current())) {
		frames[0] = state->regs.ip;
		outcome->trace.nr_frames = state->regs.ip < UW_USER_END;
		outcome->trace.nr_signals = 0;
		outcome->trace.end = UNWIND_USER_UNREADABLE;
		outcome->lacks_map = false;
		return;
	}

	task_walk->busy = true;
	barrier();
	task_walk->walk.frames = frames;
	task_walk->walk.max_frames = min_t(unsigned int, max_frames, UNWIND_USER_MAX_FRAMES);
	task_walk->walk.impatient = flags & UW_WALK_GUESS;
	task_walk->vmas = flags & UW_WALK_BY_VMAS ? VMAS_ALLOWED : VMAS_FORBIDDEN;
	task_walk->named = named;
	run_walker(task_walk, state, cpu->cache, outcome);
	barrier();
	task_walk->busy = false;
}

/**
 * uw_text_of_name() - spell out a name of a stack that is being delivered
 * @named: the stack's names
 * @name: one of them
 *
 * The stack of the current task is spelled on demand, since most of its names are known already.
 * Its frames keep what they name alive until the task runs on.
 *
 * Context: As for a client's deliver().
 * Return: the text, which lasts until the next call; or %NULL if it could not be read.
 */
const char *uw_text_of_name(struct uw_named_stack *named, const struct uw_name *name)
{
	struct task_walk *task_walk = &this_cpu_ptr(&cpu_walks)->contexts[0];
	size_t length;

	if (name->text || named->texts_size > UW_TEXT_SIZE)
		return name->text;
	if (!in_task() || task_walk->busy || !uw_arch_user_memory_is_current())
		return NULL;

	/* A fault may fire an event that walks. */
	task_walk->busy = true;
	barrier();
	length = uw_spell_live_name(task_walk, named, name);
	barrier();
	task_walk->busy = false;
	return length ? named->texts : NULL;
}

/**
 * uw_walk_and_pause() - walk up to the first table that is not ready
 * @state: the task's registers
 * @frames: where the addresses go
 * @max_frames: room in @frames; %UW_COPY_MAX_FRAMES
 * @with_names: whether the frames of Java and Python are wanted
 * @paused: zeroed; gets the walk, for uw_copy_stack(), uw_resume_walk() and uw_paused_walk_free()
 *
 * Context: Process context, in the task's address space.
 * Return: whether the walk has met such a table.
 */
noinline bool uw_walk_and_pause(const struct uw_user_state *state, u64 *frames,
				unsigned int max_frames, bool with_names,
				struct uw_paused_walk *paused)
{
	struct task_walk task_walk = {
		.walk = { .frames = frames, .max_frames = max_frames, .mode = UW_WALK_RESUMABLE },
	};
	struct uw_outcome outcome;

	guard(preempt)();
	guard(rcu)();
	if (!uw_arch_user_memory_is_current())
		return false;

	task_walk.named = uw_named_get(UW_NAMED_PAUSED, with_names ? max_frames : 0);
	run_walker(&task_walk, state, NULL, &outcome);
	if (task_walk.walk.end != UNWIND_USER_NOT_READY)
		return false;

	pagefault_disable();
	uw_walk_pause(&task_walk.walk);
	if (task_walk.has_runtimes)
		uw_keep_runtimes(&task_walk, paused);
	pagefault_enable();
	paused->walk = task_walk.walk;
	return true;
}

/* Context: Process context. It does not sleep. */
void uw_paused_walk_free(struct uw_paused_walk *paused)
{
	unsigned int kind;

	for (kind = 0; kind < UW_NR_RUNTIMES; kind++)
		uw_mapping_put(paused->runtimes[kind].mapping);
	kfree(paused->named);
}

/**
 * uw_resume_walk() - walk on from a copy
 * @resumed: gets the stack, which lasts as long as @copy
 * @paused: from uw_walk_and_pause()
 * @copy: of the rest of the stack
 * @task: whose stack it is
 * @max_frames: how many frames are wanted; at least 1
 * @named_depth: how many with names, or 0
 *
 * Context: The one worker for late stacks; in the task's address space, or in none.
 * Return: the site whose table the walk lacks, or %NULL if it has ended for another reason.
 */
const struct uw_site *uw_resume_walk(struct uw_resumed_walk *resumed,
				     const struct uw_paused_walk *paused,
				     const struct uw_copy *copy, struct task_struct *task,
				     unsigned int max_frames, unsigned int named_depth)
{
	struct from_copy from = { UW_COPY_READER(copy), resumed->mappings };
	struct task_walk task_walk = { .walk = paused->walk, .task = task, .copy = &from };
	struct unwind_user_trace *trace = &resumed->outcome.trace;
	struct uw_walk *walk = &task_walk.walk;
	struct uw_named_stack *named;

	uw_copy_resume(copy, resumed->frames, resumed->mappings);
	walk->frames = resumed->frames;
	walk->max_frames = clamp_t(unsigned int, max_frames, walk->nr_frames + 1,
				   UNWIND_USER_MAX_FRAMES);

	guard(rcu)();
	uw_resume_runtimes(&task_walk, paused, named_depth);
	named = task_walk.named;
	pagefault_disable();
	uw_walk(walk);
	if (named) {
		uw_finish_names(walk, &named->names);
		/* Python's have their texts, or never will. */
		walk->instances[UW_RUNTIME_CPYTHON].runtime = NULL;
		uw_named_spell_all(named, walk);
	}
	pagefault_enable();

	*trace = (struct unwind_user_trace){
		.task = task,
		.frames = resumed->frames,
		.signals = resumed->outcome.signals,
		.mappings = resumed->mappings,
		.named = named,
	};
	take_result(walk, &resumed->outcome);

	/* The live stack might have gone on where the copy does not. */
	if ((walk->end == UNWIND_USER_UNREADABLE && !from.reader.absent) ||
	    (walk->end > UNWIND_USER_DEPTH_LIMIT && !uw_copy_is_complete(copy)))
		trace->end = UNWIND_USER_NOT_READY;
	else if (walk->end == UNWIND_USER_NO_RULE && walk->nr_frames)
		trace->end = end_without_rule(resumed->mappings[walk->nr_frames - 1]);
	if (named && named->names.end == walk->end)
		named->names.end = trace->end;
	return walk->end == UNWIND_USER_NOT_READY ? from.lacking : NULL;
}

int __init uw_task_walk_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct cpu_walks *walks = per_cpu_ptr(&cpu_walks, cpu);
		struct task_walk *task = &walks->contexts[0];

		/* This rounds the size up, but the direct map spares a walk misses of the TLB. */
		walks->cache = kvzalloc_node(sizeof(*walks->cache), GFP_KERNEL, cpu_to_node(cpu));
		task->memo = vzalloc_node(sizeof(*task->memo), cpu_to_node(cpu));
		if (!walks->cache || !task->memo) {
			uw_task_walk_exit();
			return -ENOMEM;
		}
	}
	return 0;
}

void uw_task_walk_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		kvfree(per_cpu(cpu_walks, cpu).cache);
		vfree(per_cpu(cpu_walks, cpu).contexts[0].memo);
	}
	uw_named_exit();
}
