// SPDX-License-Identifier: GPL-2.0
/* Runs the walker on the current task, and supplies what the walker asks for. */
#include <linux/cleanup.h>
#include <linux/nospec.h>
#include <linux/percpu.h>
#include <linux/sched/signal.h>
#include <linux/uprobes.h>

#include <asm/unwind_user_probes.h>
#include <unwind_user/cache.h>

#include "mm/space.h"
#include "walk.h"

struct task_walk {
	struct uw_walk walk;
	struct task_struct *task;
	const struct uprobe_task *utask;
	struct uw_space *space;
	struct uw_user_state original;	/* the registers with uprobes undone */
	unsigned long unreadable;	/* the last address that could not be read */
	unsigned long not_ready;	/* the first that had no table yet */
	unsigned long unmapped;		/* the last that was not in the map */
	bool busy;			/* the walk itself may fire the event that asks for one */
};

struct cpu_walks {
	struct uw_cache *cache;
	struct task_walk contexts[UW_NR_CONTEXTS];
};

static DEFINE_PER_CPU(struct cpu_walks, cpu_walks);

static struct task_walk *task_walk_of(struct uw_walk *walk)
{
	return container_of(walk, struct task_walk, walk);
}

/* A signal trampoline in the vDSO is absent from the page tables until it first runs. */
static noinline bool read_absent(struct task_walk *task_walk, unsigned long address,
				 unsigned long *value)
{
	const struct uw_mapping *mapping;

	uw_space_mapping(task_walk->space, address, &mapping);
	if (mapping && mapping->image_size &&
	    address - mapping->base <= mapping->image_size - sizeof(*value)) {
		size_t offset = array_index_nospec(address - mapping->base, mapping->image_size);

		return !copy_from_kernel_nofault(value, mapping->image + offset, sizeof(*value));
	}

	task_walk->unreadable = address;
	return false;
}

bool uw_read_memory(struct uw_walk *walk, unsigned long address, unsigned long *value)
{
	return !get_user(*value, (const unsigned long __user *)address) ||
	       read_absent(task_walk_of(walk), address, value);
}

enum uw_code uw_find_code(struct uw_walk *walk, unsigned long address, const struct uw_rule **rule)
{
	struct task_walk *task_walk = task_walk_of(walk);
	enum uw_code code;

	if (address >= walk->user_end)
		return UW_CODE_NONE;

	code = uw_space_rule(task_walk->space, address, rule);
	if (code == UW_CODE_NOT_READY && !task_walk->not_ready)
		task_walk->not_ready = address;
	else if (code == UW_CODE_NONE)
		task_walk->unmapped = address;
	return code;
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

	if (uw_space_mapping(task_walk_of(walk)->space, ip, &mapping) != UW_CODE_FOUND)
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
	       uw_arch_may_follow_call(walk, *ip);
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

/* The last frame has no rule. If its file failed to load, report that as the reason. */
static enum unwind_user_end end_without_rule(struct task_walk *task_walk)
{
	const struct uw_walk *walk = &task_walk->walk;
	const struct uw_mapping *mapping;
	const struct uw_file_data *data;

	if (!walk->nr_frames)
		return UNWIND_USER_NO_RULE;

	uw_space_mapping(task_walk->space, walk->frames[walk->nr_frames - 1], &mapping);
	data = mapping && mapping->file ? uw_file_data(mapping->file) : NULL;
	return data ? end_for_faults(data) : UNWIND_USER_NO_RULE;
}

static noinline void explain_cut(struct task_walk *task_walk, struct uw_outcome *outcome)
{
	const struct uw_walk *walk = &task_walk->walk;
	struct uw_cut_reason *cut = &outcome->cut;

	if (walk->end == UNWIND_USER_NOT_READY)
		*cut = (struct uw_cut_reason){ UW_CUT_TABLE, task_walk->not_ready };
	else if (walk->end == UNWIND_USER_UNREADABLE && task_walk->unreadable)
		*cut = (struct uw_cut_reason){ UW_CUT_PAGE, task_walk->unreadable };
	else if (task_walk->unmapped)
		*cut = (struct uw_cut_reason){
			walk->frame.guessed ? UW_CUT_GUESS : UW_CUT_MAP,
			task_walk->unmapped
		};

	if (walk->end == UNWIND_USER_NO_RULE)
		outcome->trace.end = end_without_rule(task_walk);
}

static void run_walker(struct task_walk *task_walk, const struct uw_user_state *state,
		       struct uw_cache *cache, struct uw_outcome *outcome)
{
	struct uw_walk *walk = &task_walk->walk;

	guard(rcu)();
	task_walk->task = state->task;
	task_walk->utask = READ_ONCE(state->task->utask);
	task_walk->space = uw_space_find(current->mm);
	task_walk->unreadable = 0;
	task_walk->not_ready = 0;
	task_walk->unmapped = 0;
	walk->regs = &state->regs;
	walk->compat = state->compat;
	walk->user_end = UW_USER_END;
	walk->cache = task_walk->space ? cache : NULL;
	if (walk->cache)
		walk->salt = uw_space_salt(task_walk->space);

	pagefault_disable();
	if (unlikely(task_walk->utask))
		walk->regs = undo_uprobes(task_walk, state);
	uw_walk(walk);
	pagefault_enable();

	outcome->trace.nr_frames = walk->nr_frames;
	outcome->trace.end = walk->end;
	outcome->trace.nr_signals = walk->nr_signals;
	if (walk->nr_signals)
		memcpy(outcome->signals, walk->signals, sizeof(walk->signals));
	if (walk->end > UNWIND_USER_DEPTH_LIMIT)
		explain_cut(task_walk, outcome);
}

/**
 * uw_walk_task() - walk a stack in the current address space with what is at hand
 * @state: the task's registers
 * @frames: where the addresses go
 * @max_frames: room in @frames; at least 1
 * @fp_fallback: follow the frame pointer where a table is not ready
 * @outcome: gets the trace, and what would have to be done to make it longer
 *
 * Context: Any context, with preemption disabled, if the task has a user stack.
 */
void uw_walk_task(const struct uw_user_state *state, u64 *frames, unsigned int max_frames,
		  bool fp_fallback, struct uw_outcome *outcome)
{
	struct cpu_walks *cpu = this_cpu_ptr(&cpu_walks);
	struct task_walk *task_walk = &cpu->contexts[interrupt_context_level()];

	outcome->trace.task = state->task;
	outcome->trace.frames = frames;
	outcome->trace.signals = outcome->signals;
	outcome->cut.kind = UW_CUT_NONE;

	if (unlikely(task_walk->busy || !rcu_is_watching() || !uw_arch_user_memory_is_current())) {
		frames[0] = state->regs.ip;
		outcome->trace.nr_frames = state->regs.ip < UW_USER_END;
		outcome->trace.nr_signals = 0;
		outcome->trace.end = UNWIND_USER_UNREADABLE;
		return;
	}

	task_walk->busy = true;
	barrier();
	task_walk->walk.frames = frames;
	task_walk->walk.max_frames = min_t(unsigned int, max_frames, UNWIND_USER_MAX_FRAMES);
	task_walk->walk.impatient = fp_fallback;
	run_walker(task_walk, state, cpu->cache, outcome);
	barrier();
	task_walk->busy = false;
}

int __init uw_task_walk_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct uw_cache *cache;

		cache = kvzalloc_node(sizeof(*cache), GFP_KERNEL, cpu_to_node(cpu));
		if (!cache) {
			uw_task_walk_exit();
			return -ENOMEM;
		}
		per_cpu(cpu_walks, cpu).cache = cache;
	}
	return 0;
}

void uw_task_walk_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		kvfree(per_cpu(cpu_walks, cpu).cache);
}
