// SPDX-License-Identifier: GPL-2.0
/*
 * Defers walks. A request from any context gets a cookie, and one walk on the way back to user mode
 * serves all the requests of a kernel entry.
 *
 * A slot belongs to one task, so it races only with the interrupts and probes that hit that task.
 * Code that changes a slot or delivers marks the CPU busy. A request that finds the CPU busy is
 * refused unless it would change nothing; the client then walks at once.
 */
#include <linux/cleanup.h>
#include <linux/export.h>
#include <linux/hash.h>

#include <asm/unwind_user_probes.h>

#include "base/stats.h"
#include "client.h"
#include "deferred.h"
#include "mm/counts.h"
#include "off_cpu.h"
#include "prepare.h"
#include "request_queue.h"
#include "slot.h"

/* The most frames that are walked under the runqueue lock; and names, and words read for those. */
#define MAX_FRAMES_AT_SWITCH	512
#define MAX_NAMES_AT_SWITCH	256
#define BUDGET_AT_SWITCH	8192
#define ID_CPU_SHIFT		48
/* The longest system call instruction of any architecture, in bytes. */
#define MAX_SYSCALL_SIZE	4
#define MAX_REPEATS		2

/**
 * struct cpu_state - what deferral keeps for a CPU
 * @busy: a slot is being changed or a stack delivered on this CPU
 * @last_id: for cookies and walk IDs, which never look like user addresses or perf's markers
 * @done_task: the task that last finished its work here
 * @done_entry: its entry_fingerprint() then
 * @nr_repeats: how often interrupts have had it do more work since, in the same kernel entry
 * @walk_id: the walk that @outcome and @frames hold
 * @counted: that walk is in the statistics
 * @outcome: its result
 * @frames: room for %UNWIND_USER_MAX_FRAMES
 */
struct cpu_state {
	bool busy;
	u64 last_id;
	const struct task_struct *done_task;
	unsigned long done_entry;
	unsigned int nr_repeats;
	u64 walk_id;
	bool counted;
	struct uw_outcome outcome;
	u64 *frames;
};

static DEFINE_PER_CPU(struct cpu_state, cpu_states);
DEFINE_PER_CPU(const struct task_struct *, uw_leaving_task);

/* Return: %NULL if this has interrupted another user of the CPU's state. */
static __always_inline struct cpu_state *enter(void)
{
	struct cpu_state *cpu;

	preempt_disable();
	cpu = this_cpu_ptr(&cpu_states);
	if (unlikely(READ_ONCE(cpu->busy))) {
		preempt_enable();
		return NULL;
	}

	/* No atomics needed: an interrupt between the test and the store finishes first. */
	WRITE_ONCE(cpu->busy, true);
	barrier();
	return cpu;
}

static __always_inline void leave(struct cpu_state *cpu)
{
	barrier();
	WRITE_ONCE(cpu->busy, false);
	preempt_enable();
}

/*
 * An interrupt may have taken the snapshot between the stores to IP and to SP by
 * which a signal handler is entered or left. Otherwise only uprobes change just one,
 * and the restart of a system call, which takes IP back by an instruction.
 */
static bool snapshot_is_torn(const struct uw_slot *slot, struct pt_regs *live)
{
	bool same_ip = slot->state.regs.ip - instruction_pointer(live) <= MAX_SYSCALL_SIZE;
	bool same_sp = slot->state.regs.gpr[UW_REG_SP] == user_stack_pointer(live);

	return same_ip != same_sp && !current->utask;
}

static struct uw_named_stack *room_for_names(const struct uw_slot *slot, unsigned int limit)
{
	struct uw_named_stack *named;

	named = uw_named_get(UW_NAMED_DEFERRED, min_t(unsigned int, slot->named_depth, limit));
	if (named && limit == MAX_FRAMES_AT_SWITCH) {
		named->names.max = MAX_NAMES_AT_SWITCH;
		named->names.budget = BUDGET_AT_SWITCH;
	}
	return named;
}

static __always_inline void walk(struct cpu_state *cpu, struct uw_slot *slot,
				 unsigned int limit, unsigned int flags)
{
	struct pt_regs *live = task_pt_regs(current);
	struct uw_named_stack *named = NULL;

	if (!slot->have_state || snapshot_is_torn(slot, live)) {
		uw_capture(live, &slot->state);
		slot->have_state = true;
	}

	if (unlikely(slot->named_depth))
		named = room_for_names(slot, limit);
	uw_walk_task(&slot->state, cpu->frames, min_t(unsigned int, slot->max_frames, limit), flags,
		     named, &cpu->outcome);
	cpu->walk_id = ++cpu->last_id;
	cpu->counted = false;
	slot->walk_id = cpu->walk_id;
}

/* With @late, the clients that can wait get the stack from that. This takes @late over. */
static __always_inline void deliver(struct cpu_state *cpu, struct uw_slot *slot,
				    struct uw_late_stack *late)
{
	unsigned long waiting = xchg(&slot->waiting, 0), left;

	for (left = waiting; left; left &= left - 1) {
		struct unwind_user_client *client = uw_first_client_in(left);

		if (client)
			uw_call_client(client, slot, &cpu->outcome.trace, late);
	}

	if (unlikely(late) && uw_late_submit(late, slot->cookie, slot->max_frames))
		return;

	if (waiting && !cpu->counted) {
		uw_count(UW_STAT_DEFERRED_WALKS);
		uw_count_walk(&cpu->outcome.trace, current->mm);
		cpu->counted = true;
	}
}

static __always_inline void walk_if_needed(struct cpu_state *cpu, struct uw_slot *slot,
					   unsigned int limit, unsigned int flags)
{
	if (slot->walk_id != cpu->walk_id || !slot->walk_id)
		walk(cpu, slot, limit, flags);
}

static void set_end(struct unwind_user_trace *trace, enum unwind_user_end end)
{
	if (trace->named && trace->named->names.end == trace->end)
		trace->named->names.end = end;
	trace->end = end;
}

/* Fetches what the walk lacks and delivers. It leaves the CPU's state, and enters it again. */
static noinline struct cpu_state *serve_cut_stack(struct cpu_state *cpu, struct uw_slot *slot)
{
	struct uw_late_stack *late = NULL;
	struct uw_attempts attempts = {};
	enum uw_resolution result;

	do {
		struct uw_cut_reason cut = cpu->outcome.cut;

		leave(cpu);
		result = uw_resolve_cut(cut, slot->state.regs.gpr[UW_REG_SP], &attempts);
		if (result == UW_TABLE_IS_LOADING && uw_late_clients(READ_ONCE(slot->waiting)))
			late = uw_late_prepare(&slot->state, READ_ONCE(slot->named_depth));

		cpu = enter();
		if (result == UW_WOULD_WAIT && cut.kind == UW_CUT_TABLE)
			uw_queue_request(cut.address);
		if (result != UW_UNRESOLVED)
			slot->walk_id = 0;
		walk_if_needed(cpu, slot, UINT_MAX,
			       result == UW_WOULD_WAIT ? UW_WALK_BY_VMAS : 0);
	} while (result == UW_RESOLVED && cpu->outcome.cut.kind);

	if (IS_ERR(late)) {
		if (cpu->outcome.trace.end == UNWIND_USER_NOT_READY)
			set_end(&cpu->outcome.trace, UNWIND_USER_MEMORY_LIMIT);
		late = NULL;
	} else if (late && cpu->outcome.trace.end != UNWIND_USER_NOT_READY) {
		/* The table has come meanwhile. */
		uw_late_free(late);
		late = NULL;
	}
	deliver(cpu, slot, late);
	return cpu;
}

static noinline void do_work(struct uw_slot *slot)
{
	unsigned int flags = READ_ONCE(slot->work_flags);

	if (flags & UW_WORK_ATTACH)
		uw_prepare_for_profiler();
	if (flags & UW_WORK_FETCH)
		uw_fetch(READ_ONCE(slot->lacking));
	else if (flags & UW_WORK_MAP)
		uw_prepare_for_new_code();
}

/*
 * Does all that the slot asks for, and also serves requests that arrive meanwhile.
 * Return: the CPU's state, marked busy so that no further request is accepted.
 */
static __always_inline struct cpu_state *serve(struct uw_slot *slot)
{
	struct cpu_state *cpu;

	WRITE_ONCE(slot->working, true);
	if (unlikely(READ_ONCE(slot->work_flags)))
		do_work(slot);

	/* enter() cannot fail: preemptible task context has interrupted nobody. */
	cpu = enter();
	if (!slot->waiting)
		return cpu;

	walk_if_needed(cpu, slot, UINT_MAX, 0);
	if (unlikely(cpu->outcome.cut.kind))
		return serve_cut_stack(cpu, slot);

	deliver(cpu, slot, NULL);
	return cpu;
}

static noinline struct cpu_state *serve_again(struct cpu_state *cpu, struct uw_slot *slot)
{
	leave(cpu);
	return serve(slot);
}

/* As serve(). A sample that interrupts the delivery is too late for it, and gets a second one. */
static __always_inline struct cpu_state *serve_with_latecomers(struct uw_slot *slot)
{
	struct cpu_state *cpu;

	WRITE_ONCE(slot->takes_latecomers, true);
	cpu = serve(slot);
	WRITE_ONCE(slot->takes_latecomers, false);
	barrier();
	return unlikely(READ_ONCE(slot->waiting)) ? serve_again(cpu, slot) : cpu;
}

/* Differs between two entries to the kernel if any one register does, and most likely if more. */
static unsigned long entry_fingerprint(void)
{
	const unsigned long *words = (const unsigned long *)task_pt_regs(current);
	unsigned long hash = 0;
	unsigned int i;

#pragma GCC unroll 64
	for (i = 0; i < DIV_ROUND_UP(UW_ENTRY_REGS_SIZE, sizeof(*words)); i++)
		hash = hash * GOLDEN_RATIO_64 + words[i];
	return hash;
}

static void run_work(struct callback_head *work)
{
	struct uw_slot *slot = container_of(work, struct uw_slot, work);
	struct cpu_state *cpu;

	/* An exiting task was served while it had its memory. */
	cpu = current->flags & PF_EXITING ? enter() : serve_with_latecomers(slot);

	/* Only a walk can cause the loop that would_loop() detects. */
	if (slot->cookie || slot->work_flags & UW_WORK_FETCH) {
		cpu->done_task = current;
		cpu->done_entry = entry_fingerprint();
	}
	uw_slot_release(slot);
	leave(cpu);
}

/*
 * If the way to user mode fires an event, and the event queues work, the task never
 * gets there. Such an event finds the registers as the last work left them. So does a timer that
 * falls there by chance, which is why an interrupt gets a few more turns.
 */
static bool would_loop(struct cpu_state *cpu, bool new_entry)
{
	if (new_entry || cpu->done_task != current ||
	    cpu->done_entry != entry_fingerprint()) {
		cpu->nr_repeats = 0;
		return false;
	}
	if (in_task() || cpu->nr_repeats == MAX_REPEATS)
		return true;

	cpu->nr_repeats++;
	return false;
}

static __always_inline struct uw_slot *get_slot(struct cpu_state *cpu, bool new_entry)
{
	struct uw_slot *slot;

	if (!uw_has_user_stack() || current->flags & PF_EXITING)
		return ERR_PTR(-ESRCH);

	slot = uw_slot_find();
	if (slot)
		return slot;
	if (would_loop(cpu, new_entry))
		return ERR_PTR(-ELOOP);
	return uw_slot_claim(run_work) ?: ERR_PTR(-ENOSPC);
}

static bool is_for_another_stack(const struct uw_slot *slot)
{
	return slot->have_state &&
	       slot->state.regs.gpr[UW_REG_SP] != user_stack_pointer(task_pt_regs(current));
}

/* Whether the snapshot may have been taken while the kernel was handling a uprobe. */
static bool may_be_amid_probe(const struct uw_slot *slot)
{
	unsigned long advance = slot->state.regs.ip - instruction_pointer(task_pt_regs(current));

	return !current->in_execve && (!slot->have_state || slot->state.from_interrupt ||
				       (advance && advance == UW_BREAKPOINT_ADVANCE));
}

/* Lets a request that interrupted a walk share the pending delivery, if that satisfies it. */
static noinline int join(struct unwind_user_client *client, unsigned int max_frames,
			 unsigned int flags, u64 *cookie)
{
	struct uw_slot *slot = uw_slot_find();

	if (!slot || !slot->cookie || max_frames > slot->max_frames ||
	    flags >> UW_NAMED_DEPTH_SHIFT > slot->named_depth ||
	    (flags & UNWIND_USER_THIS_CPU && !slot->this_cpu) || is_for_another_stack(slot))
		return -EBUSY;

	/* An event that the delivery itself has fired would only be fired again. */
	if (READ_ONCE(slot->takes_latecomers) && client->redeliver && !in_task())
		set_bit(client->index, &slot->waiting);
	if (!test_bit(client->index, &slot->waiting))
		return -EBUSY;

	*cookie = slot->cookie;
	return 0;
}

/* Return: %false if the slot is for another stack than the task has now. */
static __always_inline bool ask_for_stack(struct cpu_state *cpu, struct uw_slot *slot,
					  unsigned int max_frames)
{
	struct pt_regs *live = task_pt_regs(current);

	if (!slot->cookie) {
		slot->cookie = ++cpu->last_id;
		slot->served = 0;
		slot->max_frames = 0;
		slot->named_depth = 0;
		slot->this_cpu = false;

		/*
		 * An NMI may come before the registers are saved. In exec the memory may be
		 * the new program's already, and that program's registers are yet to come.
		 */
		slot->have_state = !in_nmi() && !current->in_execve;
		if (slot->have_state)
			uw_capture(live, &slot->state);
	} else if (is_for_another_stack(slot)) {
		return false;
	} else if (unlikely(current->utask) && in_task() && may_be_amid_probe(slot)) {
		uw_capture(live, &slot->state);
		slot->have_state = true;
		slot->walk_id = 0;
	}

	if (max_frames > slot->max_frames) {
		slot->max_frames = max_frames;
		slot->walk_id = 0;
	}
	return true;
}

static bool can_deliver_early(const struct uw_slot *slot)
{
	/* During a uprobe the registers may be half updated, and the task can sleep there. */
	return READ_ONCE(slot->waiting) && !slot->working && !current->in_execve && current->mm &&
	       !(unlikely(current->utask) && may_be_amid_probe(slot));
}

/*
 * A context-switch event or an NMI can ask for a stack after uw_deferred_switch_out() has
 * run. If the task is going to sleep, only the off-CPU worker can deliver it in time.
 */
static noinline void serve_late_request(struct uw_slot *slot)
{
	if (task_is_running(current) || !can_deliver_early(slot))
		return;

	/* In the scheduler the registers have been saved, whatever the context. */
	if (!slot->have_state) {
		uw_capture(task_pt_regs(current), &slot->state);
		slot->have_state = true;
	}
	uw_off_cpu_add(slot);
}

/**
 * unwind_user_request() - ask for the current task's user stack
 * @client: a registered client
 * @max_frames: how many frames it wants; more than %UNWIND_USER_MAX_FRAMES are not given
 * @flags: %UNWIND_USER_THIS_CPU, %UNWIND_USER_NEW_ENTRY
 * @cookie: gets what the stack will be delivered under. It is never 0, and is the
 *	same for all requests of one kernel entry.
 *
 * The stack is delivered before the task returns to user mode, exits or execs; and
 * before it sleeps, if it can be walked without waiting. If a table is not ready, the
 * stack is cut there, unless the client has set @late.
 *
 * Context: Any context, NMI included.
 * Return: 0; -ESRCH if the task has no user stack or is exiting; -EINVAL for no
 * frames; or, if unwind_user_walk_now() is the way to get it, -EBUSY, -ELOOP or -ENOSPC.
 */
int unwind_user_request(struct unwind_user_client *client, unsigned int max_frames,
			unsigned int flags, u64 *cookie)
{
	struct cpu_state *cpu;
	struct uw_slot *slot;
	int error = 0;

	if (!max_frames)
		return -EINVAL;

	uw_count(UW_STAT_REQUESTS);
	max_frames = min_t(unsigned int, max_frames, UNWIND_USER_MAX_FRAMES);
	cpu = enter();
	if (!cpu)
		return join(client, max_frames, flags, cookie);

	slot = get_slot(cpu, flags & UNWIND_USER_NEW_ENTRY);
	if (IS_ERR(slot)) {
		error = PTR_ERR(slot);
	} else if (!ask_for_stack(cpu, slot, max_frames)) {
		error = -EBUSY;
	} else {
		if (!test_bit(client->index, &slot->served))
			set_bit(client->index, &slot->waiting);
		slot->this_cpu |= !!(flags & UNWIND_USER_THIS_CPU);
		if (unlikely(flags >> UW_NAMED_DEPTH_SHIFT > slot->named_depth)) {
			slot->named_depth = flags >> UW_NAMED_DEPTH_SHIFT;
			slot->walk_id = 0;
		}
		*cookie = slot->cookie;
		if (unlikely(uw_is_leaving_cpu()))
			serve_late_request(slot);
	}
	leave(cpu);
	return error;
}
EXPORT_SYMBOL_GPL(unwind_user_request);

static int defer(unsigned int flag, bool new_entry, unsigned long lacking)
{
	struct cpu_state *cpu = enter();
	struct uw_slot *slot;

	if (!cpu)
		return -EBUSY;

	slot = get_slot(cpu, new_entry);
	if (!IS_ERR(slot)) {
		slot->work_flags |= flag;
		if (flag == UW_WORK_FETCH)
			WRITE_ONCE(slot->lacking, lacking);
	}
	leave(cpu);
	return PTR_ERR_OR_ZERO(slot);
}

/* Context: Any context. If this fails, the first walk that needs the work has it done. */
void uw_defer_work(unsigned int flag)
{
	/* Nothing on the way to user mode maps code or opens events. */
	defer(flag, true, 0);
}

/* Has the task call uw_fetch(). Context: Any context. Return: as for unwind_user_request(). */
int uw_defer_fetch(unsigned long address)
{
	return defer(UW_WORK_FETCH, false, address);
}

/* True even after delivery, because exec must not pass the cookie on to the new program. */
bool uw_deferred_is_pending(void)
{
	struct uw_slot *slot = READ_ONCE(current->task_works) ? uw_slot_find() : NULL;

	return slot && READ_ONCE(slot->cookie);
}

/* Context: The current task is about to lose its memory. It may fault in its stack. */
void uw_deferred_flush(void)
{
	struct uw_slot *slot = uw_slot_find();
	struct cpu_state *cpu;

	if (!slot)
		return;

	/* The work stays queued, and serves what is asked for the new program. */
	cpu = serve(slot);
	slot->cookie = 0;
	slot->work_flags &= ~UW_WORK_FETCH;
	slot->working = false;
	leave(cpu);
}

/* Whether a walk outside the scheduler would give more. */
static bool has_met_limit(const struct uw_slot *slot, const struct unwind_user_trace *trace)
{
	unsigned int depth = max_t(unsigned int, slot->max_frames,
				   trace->named ? slot->named_depth : 0);

	if (trace->named && (trace->named->names.nr_frames < trace->nr_frames ||
			     trace->named->names.end != trace->end))
		return true;
	return trace->end == UNWIND_USER_DEPTH_LIMIT && trace->nr_frames < depth;
}

/**
 * uw_deferred_switch_out() - deliver before the current task leaves the CPU
 * @sleeps: it is not merely preempted
 *
 * A recording may end before a sleeping task wakes, and a preempted one may go on
 * where the recording does not look. A stack that would be longer after some
 * waiting is left to the off-CPU worker, or to the task when it runs again.
 *
 * Context: Under the runqueue lock.
 */
void uw_deferred_switch_out(bool sleeps)
{
	struct uw_slot *slot = uw_slot_find();
	struct cpu_state *cpu;

	if (!slot)
		return;

	slot->left_to_worker = false;
	if (!can_deliver_early(slot) ||
	    !(sleeps || (slot->this_cpu && current->nr_cpus_allowed > 1)))
		return;

	cpu = enter();
	if (!cpu)
		return;

	walk_if_needed(cpu, slot, MAX_FRAMES_AT_SWITCH, 0);
	if (uw_cut_may_resolve(cpu->outcome.cut) || has_met_limit(slot, &cpu->outcome.trace)) {
		slot->walk_id = 0;
		if (sleeps)
			uw_off_cpu_add(slot);
	} else {
		deliver(cpu, slot, NULL);
	}
	leave(cpu);
}

int __init uw_deferred_init(void)
{
	int number, error = uw_slots_init();

	for_each_possible_cpu(number) {
		struct cpu_state *cpu = per_cpu_ptr(&cpu_states, number);

		cpu->last_id = (number + 1ULL) << ID_CPU_SHIFT;
		cpu->frames = kvmalloc_node(UNWIND_USER_MAX_FRAMES * sizeof(u64), GFP_KERNEL,
					    cpu_to_node(number));
		if (!cpu->frames)
			error = -ENOMEM;
	}

	if (error)
		uw_deferred_exit();
	return error;
}

void uw_deferred_exit(void)
{
	int number;

	for_each_possible_cpu(number)
		kvfree(per_cpu(cpu_states, number).frames);
	uw_slots_exit();
}
