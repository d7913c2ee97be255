// SPDX-License-Identifier: GPL-2.0
/* Gives the walker the registers and return addresses that a task would have without uprobes. */
#include <linux/uprobes.h>

#include <asm/unwind_user_probes.h>

#include "task_walk.h"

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
	enum uw_code code = uw_find_mapping(task_walk_of(walk), ip, &mapping);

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
const struct uw_regs *uw_undo_uprobes(struct task_walk *task_walk,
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
