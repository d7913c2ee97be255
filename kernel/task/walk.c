// SPDX-License-Identifier: GPL-2.0
/* Runs the walker on the current task or on a copy of a stack, and supplies what it asks for. */
#include <linux/cleanup.h>
#include <linux/percpu.h>
#include <linux/sched/signal.h>
#include <linux/uprobes.h>

#include <asm/unwind_user_probes.h>
#include <unwind_user/cache.h>

#include "mm/generated.h"
#include "mm/vmas.h"
#include "walk.h"

enum vma_access { VMAS_FORBIDDEN, VMAS_ALLOWED, VMAS_LOCKED, VMAS_BUSY };

/* The state of a resumed walk. */
struct from_copy {
	struct uw_copy_reader reader;
	const struct uw_mapping **mappings;	/* of each frame */
	const struct uw_site *lacking;		/* the last site whose table was not ready */
};

struct task_walk {
	struct uw_walk walk;
	struct task_struct *task;
	const struct uprobe_task *utask;
	struct uw_space *space;
	struct from_copy *copy;		/* NULL for a live task */
	enum vma_access vmas;
	struct uw_mapping vma_mapping;	/* what the last VMA that was looked at holds */
	struct uw_user_state original;	/* the registers with uprobes undone */
	unsigned long unreadable;	/* the last address that could not be read */
	unsigned long unmapped;		/* the last that was not in the map */
	struct uw_named_stack *named;	/* if names are wanted */
	const struct uw_site *jvm;	/* its library, if that has yet to be converted */
	struct uw_site live_jvm;
	bool has_runtimes;		/* the walk's members for them are set */
	bool met_runtime;		/* one that it should have known of */
	bool busy;			/* the walk itself may fire the event that asks for one */
};

struct cpu_walks {
	struct uw_cache *cache;
	struct uw_memo *memo;		/* for walks in task context */
	struct task_walk contexts[UW_NR_CONTEXTS];
};

static DEFINE_PER_CPU(struct cpu_walks, cpu_walks);

static struct task_walk *task_walk_of(struct uw_walk *walk)
{
	return container_of(walk, struct task_walk, walk);
}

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
static enum uw_code find_mapping(struct task_walk *task_walk, unsigned long address,
				 const struct uw_mapping **mapping)
{
	enum uw_code code = uw_space_mapping(task_walk->space, address, mapping);

	return likely(code != UW_CODE_NOT_READY) ? code : find_by_vma(task_walk, address, mapping);
}

static noinline bool read_absent(struct task_walk *task_walk, unsigned long address,
				 unsigned long *value)
{
	const struct uw_mapping *mapping;

	find_mapping(task_walk, address, &mapping);
	if (uw_mapping_read_image(mapping, address, value))
		return true;

	task_walk->unreadable = address;
	return false;
}

bool uw_read_memory(struct uw_walk *walk, unsigned long address, unsigned long *value)
{
	struct task_walk *task_walk = task_walk_of(walk);

	if (unlikely(task_walk->copy))
		return uw_copy_read(&task_walk->copy->reader, &walk->frame, address, value);
	return !get_user(*value, (const unsigned long __user *)address) ||
	       read_absent(task_walk, address, value);
}

/* Return: as uw_mapping_rule(). A registered section wins over the file's table. */
static enum uw_code find_rule(const struct uw_walk *walk,
			      const struct uw_registration *registration,
			      const struct uw_mapping *mapping, unsigned long address,
			      const struct uw_rule **rule)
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

static noinline void meet_runtime(struct task_walk *task_walk, unsigned int kind,
				  unsigned long address)
{
	bool is_needed = kind == UW_RUNTIME_HOTSPOT || task_walk->named;
	struct uw_space *space = task_walk->space;

	if (!space || task_walk->walk.instances[kind].runtime ||
	    (!is_needed && READ_ONCE(space->runtimes[kind])))
		return;

	uw_space_note_runtime(space, kind, address);
	task_walk->met_runtime |= is_needed;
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

	mapped = find_mapping(task_walk, address, &mapping);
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
		meet_runtime(task_walk, kind, address);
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
	} else if (find_mapping(task_walk, word - 1, &mapping) == UW_CODE_NONE) {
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

/*
 * Older kernels free an instance before they unlink it, and this may have
 * interrupted that; and an off-CPU task may wake and exit. So the reads must not fault,
 * and the list may be anything.
 */
static unsigned long hijacked_return_address(struct uw_walk *walk, unsigned long ip,
					     unsigned long entry_sp)
{
	struct return_instance *instance;
	unsigned long stack, original;
	unsigned int i;

	if (get_kernel_nofault(instance, &task_walk_of(walk)->utask->return_instances))
		return ip;

	for (i = 0; instance && i < MAX_URETPROBE_DEPTH; i++) {
		if (get_kernel_nofault(stack, &instance->stack) ||
		    get_kernel_nofault(original, &instance->orig_ret_vaddr) ||
		    get_kernel_nofault(instance, &instance->next))
			break;
		if (uw_arch_untag(stack, walk->user_end) == entry_sp)
			return uw_arch_untag(original, walk->user_end);
	}
	return ip;
}

/* No hook sees the uprobes' pages being mapped, so the answer may be @unknown. */
static bool in_uprobes_page(struct uw_walk *walk, unsigned long ip, bool unknown)
{
	const struct uw_mapping *mapping;
	enum uw_code code = find_mapping(task_walk_of(walk), ip, &mapping);

	if (code == UW_CODE_NONE || code == UW_CODE_NOT_READY)
		return unknown;
	return mapping && mapping->kind == UW_MAPPING_KERNEL;
}

/* Turns an address in the copy of an instruction that is being stepped into the original's. */
static unsigned long undo_step(unsigned long ip)
{
	const struct uprobe_task *utask = current->utask;

	if (!utask->active_uprobe || ip - utask->xol_vaddr > UPROBE_XOL_SLOT_BYTES)
		return ip;
	return utask->vaddr + (ip - utask->xol_vaddr);
}

unsigned long uw_real_return_address(struct uw_walk *walk, unsigned long ip, unsigned long sp)
{
	if (likely(!task_walk_of(walk)->utask))
		return ip;

	/* The trampoline of return probes starts a page. */
	if (!offset_in_page(ip) && in_uprobes_page(walk, ip, true))
		return hijacked_return_address(walk, ip, uw_arch_entry_sp(sp, walk->compat));
	return current->utask ? undo_step(ip) : ip;
}

/* Context: Any context. */
void uw_capture(struct pt_regs *regs, struct uw_user_state *state)
{
	state->task = current;
	state->compat = uw_arch_capture_regs(regs, &state->regs);
	state->from_interrupt = !in_task();

	if (unlikely(current->utask && current->utask->active_uprobe))
		state->regs.ip = undo_step(state->regs.ip);
	else if (unlikely(test_thread_flag(TIF_UPROBE)))
		state->regs.ip -= UW_BREAKPOINT_ADVANCE;
}

static bool read_return_address(struct uw_walk *walk, unsigned long slot, unsigned long *ip)
{
	const struct uw_rule *rule;

	return uw_read(walk, slot, ip) && uw_find_code(walk, *ip - 1, &rule) != UW_CODE_NONE &&
	       uw_may_follow_call(walk, *ip);
}

/* Moves @regs, if they are in or about to enter a stub of the uprobes', to where it will return. */
static void leave_stub(struct uw_walk *walk, struct uw_regs *regs)
{
	unsigned long ip = 0, stub = uw_arch_stub_being_called(walk, regs);
	struct uw_stub_exit exit;

	if (stub && in_uprobes_page(walk, stub, true)) {
		uw_arch_skip_stub_call(regs);
		return;
	}

	if (offset_in_page(regs->ip) >= UW_PROBE_STUB_SIZE ||
	    !in_uprobes_page(walk, regs->ip, false))
		return;

	/* The trampoline's page is absent until it first runs, which a signal may come before. */
	if (!uw_arch_find_stub_exit(walk, regs, &exit)) {
		regs->ip = uw_real_return_address(walk, regs->ip, regs->gpr[UW_REG_SP]);
		return;
	}

	/* The kernel puts the address back in its slot when it has done with the instance. */
	if (!exit.was_called) {
		unsigned long sp = regs->gpr[UW_REG_SP];

		ip = hijacked_return_address(walk, 0, exit.slot);
		if (!ip) {
			/* The stub's system call pops its registers before it moves IP. */
			ip = hijacked_return_address(walk, 0, uw_arch_entry_sp(sp, walk->compat));
			exit.sp = ip ? sp : exit.sp;
		}
	}
	if (!ip && !read_return_address(walk, exit.slot, &ip))
		return;

	regs->ip = ip;
	regs->gpr[UW_REG_SP] = exit.sp;
}

void uw_leave_probe_stub(struct uw_walk *walk, struct uw_regs *regs)
{
	if (unlikely(task_walk_of(walk)->utask))
		leave_stub(walk, regs);
}

/* Return: the registers that the task would have if it had met no probe. */
static noinline const struct uw_regs *undo_uprobes(struct task_walk *task_walk,
						   const struct uw_user_state *state)
{
	struct uw_user_state *original = &task_walk->original;

	/*
	 * The kernel changes IP, SP and the stack one by one as it handles a probe, and an
	 * interrupt sees each stage. By the time of a deferred walk they agree again.
	 */
	if (state->from_interrupt && in_task() && state->task == current)
		uw_capture(task_pt_regs(current), original);
	else
		*original = *state;

	task_walk->walk.compat = original->compat;
	leave_stub(&task_walk->walk, &original->regs);
	return &original->regs;
}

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

	if (task_walk->jvm && find_mapping(task_walk, address, &mapping) == UW_CODE_FOUND &&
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
		find_mapping(task_walk, walk->frames[walk->nr_frames - 1], &mapping);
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

static noinline void enter_runtimes(struct task_walk *task_walk)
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

static noinline void take_names(struct task_walk *task_walk, struct uw_outcome *outcome)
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

static __always_inline bool has_runtime(const struct uw_space *space, bool with_names)
{
	return READ_ONCE(space->runtimes[UW_RUNTIME_HOTSPOT]) ||
	       (with_names && READ_ONCE(space->runtimes[UW_RUNTIME_CPYTHON]));
}

/* Whether a walk with names would find a runtime. Context: Any context. */
bool uw_current_has_runtime(void)
{
	const struct uw_space *space;

	guard(rcu)();
	space = uw_space_find(current->mm);
	return space && has_runtime(space, true);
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
		walk->regs = undo_uprobes(task_walk, state);
	if (unlikely(space && has_runtime(space, task_walk->named)))
		enter_runtimes(task_walk);
	uw_walk(walk);
	if (unlikely(task_walk->met_runtime)) {
		enter_runtimes(task_walk);
		uw_walk(walk);
	}

	take_result(walk, outcome);
	if (walk->end > UNWIND_USER_DEPTH_LIMIT)
		explain_cut(task_walk, outcome);
	if (unlikely(task_walk->has_runtimes) && walk->mode == UW_WALK_ONCE)
		take_names(task_walk, outcome);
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
	struct uw_walk *walk = &task_walk->walk;
	struct uw_site site;
	size_t length = 0;

	if (name->text || named->texts_size > UW_TEXT_SIZE)
		return name->text;
	if (!in_task() || task_walk->busy || !uw_arch_user_memory_is_current())
		return NULL;

	/* A fault may fire an event that walks. */
	task_walk->busy = true;
	barrier();
	scoped_guard(rcu) {
		find_runtime(uw_space_find(current->mm), name->kind, &site);
		use_runtime(task_walk, name->kind, &site);
		walk->user_end = UW_USER_END;
		walk->budget = named->budget;
		pagefault_disable();
		length = uw_spell_name(walk, name, named->texts);
		pagefault_enable();
		named->budget = walk->budget;
		leave_runtimes(task_walk);
	}
	barrier();
	task_walk->busy = false;
	return length ? named->texts : NULL;
}

/* Python's frames will have changed by the time that the walk goes on, so they are read now. */
static void keep_runtimes(struct task_walk *task_walk, struct uw_paused_walk *paused)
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
		keep_runtimes(&task_walk, paused);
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

static void resume_runtimes(struct task_walk *task_walk, const struct uw_paused_walk *paused,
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
	resume_runtimes(&task_walk, paused, named_depth);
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

		walks->cache = kvzalloc_node(sizeof(*walks->cache), GFP_KERNEL, cpu_to_node(cpu));
		walks->memo = kvzalloc_node(sizeof(*walks->memo), GFP_KERNEL, cpu_to_node(cpu));
		walks->contexts[0].walk.memo = walks->memo;
		if (!walks->cache || !walks->memo) {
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
		kvfree(per_cpu(cpu_walks, cpu).memo);
	}
	uw_named_exit();
}
