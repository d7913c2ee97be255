/* SPDX-License-Identifier: GPL-2.0 */
/* The walker: registers in, return addresses out. It never sleeps or allocates. */
#ifndef _UNWIND_USER_WALK_H
#define _UNWIND_USER_WALK_H

#include <asm/unwind_user_regs.h>
#include <unwind_user/end.h>
#include <unwind_user/rule.h>
#include <unwind_user/runtime.h>

/* A walk that changes stacks (sigaltstack, coroutines) remembers this many that it has left. */
#define UW_MAX_STRETCHES	16
/* A frame pointer or a signal frame that leads further up than this changes stacks. */
#define UW_STACK_DISTANCE	(64UL << 10)
/* Signal frames beyond this many are walked, but not listed. */
#define UW_MAX_SIGNAL_FRAMES	32

struct uw_cache;

/* The registers that a rule may name, by DWARF number. */
struct uw_regs {
	unsigned long ip;
	unsigned long gpr[UW_NR_REGS];
};

/**
 * struct uw_frame - where a walk stands
 * @ip: a return address, or if @exact the next instruction to run
 * @sp: the stack pointer
 * @fp: the frame pointer, or 0 if it is lost
 * @exact: this frame was interrupted; it did not make a call
 * @guessed: the step to this frame rested on an assumption
 * @by_fp: and no table had a part in it
 * @sp_is_bound: the real stack pointer may be above @sp
 * @in_java_call: it has called a Java method or the JVM, and so is as HotSpot describes it
 */
struct uw_frame {
	unsigned long ip;
	unsigned long sp;
	unsigned long fp;
	bool exact;
	bool guessed;
	bool by_fp;
	bool sp_is_bound;
	bool in_java_call;
};

/* On arm64, a frame record gives only a lower bound for the caller's stack pointer. */
static inline bool uw_sp_is_lost(const struct uw_frame *frame)
{
	return UW_MAY_LOSE_SP && frame->sp_is_bound;
}

/* What a walk notes of a frame for the sake of its names. @note is for the frame's type. */
struct uw_mark {
	unsigned long sp;
	unsigned long note;
};

/* A range of stack pointers that a walk has visited. */
struct uw_stretch {
	unsigned long low;
	unsigned long high;
};

/* A walk that stops at a table which is not ready can go on later, even without the code. */
enum uw_walk_mode {
	UW_WALK_ONCE,
	UW_WALK_RESUMABLE,	/* follow all registers, and never use the cache */
	UW_WALK_RESUMED,	/* set by uw_walk_pause() */
};

/**
 * struct uw_walk - one walk; the caller sets the first group of members
 * @regs: the registers to start from
 * @frames: where the addresses go, innermost first
 * @max_frames: room in @frames; at least 1
 * @user_end: first address past user space
 * @cache: a rule cache, or %NULL
 * @salt: tells this address space's entries in @cache from all others. It must
 *	be secret, and change whenever a rule of the address space does.
 * @compat: a 32-bit task
 * @impatient: where a table is not ready, follow the frame pointer instead of stopping
 * @after_call: the IP of @regs is a return address. Only the library's walks have this.
 * @first_sp: the stack pointer that the process began with, or 0. The library leaves it unset.
 * @mode: whether the walk starts from @regs, and whether it may be paused
 * @instances: the runtimes of the process, by their kind. The rest of this group is for them.
 * @marks: room for one with each of @frames, if names are wanted; or %NULL
 * @memo: one that no other walk uses meanwhile, or %NULL
 * @seed: tells this address space from all others for as long as it lives; secret
 * @thread_pointer: the thread's register for thread-local storage
 *
 * @nr_frames: how many of @frames were filled
 * @end: why there are no more
 * @nr_signals: how many of @signals were filled
 * @signals: indexes in @frames of signal trampolines, and of other code that interrupts. Such
 *	a frame, the one after it and frame 0 are exact; all others are return addresses.
 * @missed_at: the first code that lacked a table which may yet come, or 0
 * @absent: the last address of a runtime's memory that could not be read; the caller clears it
 *
 * @budget: how many more words of a runtime's memory may be read
 * @frame: the current frame
 * @others: its other registers, or %NULL if they were not followed this far
 * @known: which of @others are valid
 * @tracked: what @others points to, past the first frame
 * @tracking: follow the other registers from frame to frame, and check each rule before its use
 * @needs_tracking: a rule wanted one of them or led nowhere, so the walk must start again
 * @recorded: the current frame is in @frames
 * @looking_ahead: @frame is a caller that is only being checked
 * @code_unread: uw_read_code() has failed since this was cleared
 * @paused_unread: it had, for the frame-pointer rule of @paused_at
 * @made_rule: room for a rule that is made for the current frame
 * @paused_at: the frame that a resumed walk started from; @made_rule is its frame-pointer rule
 * @nr_searched: how many words have been read to check frame pointers
 * @sp_low: the lowest stack pointer visited on the current stack
 * @sp_limit: how far the stack pointer may rise without meeting one of @stretches
 * @nr_stretches: how many stacks have been left behind
 * @stretches: the last of them; to come back to one is a loop
 * @jvm: only if the process has one
 */
struct uw_walk {
	const struct uw_regs *regs;
	u64 *frames;
	unsigned int max_frames;
	unsigned long user_end;
	struct uw_cache *cache;
	u64 salt;
	bool compat;
	bool impatient;
	bool after_call;
	unsigned long first_sp;
	enum uw_walk_mode mode;
	struct uw_instance instances[UW_NR_RUNTIMES];
	struct uw_mark *marks;
	struct uw_memo *memo;
	u64 seed;
	unsigned long thread_pointer;

	unsigned int nr_frames;
	enum unwind_user_end end;
	unsigned int nr_signals;
	u16 signals[UW_MAX_SIGNAL_FRAMES];
	unsigned long missed_at;
	unsigned long absent;

	/* private: */
	long budget;
	struct uw_frame frame;
	const struct uw_regs *others;
	u64 known;
	struct uw_regs tracked;
	bool tracking;
	bool needs_tracking;
	bool recorded;
	bool looking_ahead;
	bool code_unread;
	bool paused_unread;
	struct uw_rule made_rule;
	unsigned int paused_at;
	unsigned int nr_searched;
	unsigned long sp_low;
	unsigned long sp_limit;
	unsigned int nr_stretches;
	struct uw_stretch stretches[UW_MAX_STRETCHES];
	struct uw_hotspot_state jvm;
};

void uw_walk(struct uw_walk *walk);
void uw_walk_pause(struct uw_walk *walk);

/* Such a walk can read code only around the current frame's IP. */
static inline bool uw_is_resumed(const struct uw_walk *walk)
{
	return !UW_WALKS_OWN_STACK && walk->mode == UW_WALK_RESUMED;
}

/*
 * Whoever links the walker supplies the following. They find their own state
 * by container_of() on @walk.
 */

enum uw_code {
	UW_CODE_NONE,		/* the address is not executable */
	UW_CODE_NOT_READY,	/* the answer is not known yet */
	UW_CODE_FOUND,		/* it is executable; *rule is its rule, or NULL */
	UW_CODE_FLEETING,	/* the same, but other code may come there under the same salt */
	UW_CODE_GENERATED,	/* the same, and it comes from no file */
	UW_CODE_UNSEEN,		/* generated code that the converter has yet to see as it is now */
};

enum uw_code uw_find_code(struct uw_walk *walk, unsigned long address, const struct uw_rule **rule);

/*
 * What the @word at @slot of the stack points to: no code, a file's (%UW_CODE_FOUND), or any
 * other. If it is code, the bytes before it can be read next, even in a resumed walk.
 */
enum uw_code uw_code_in_slot(struct uw_walk *walk, unsigned long slot, unsigned long word);

/* Reads eight bytes of any alignment, all of them below walk->user_end. */
bool uw_read_memory(struct uw_walk *walk, unsigned long address, unsigned long *value);

/* What @ip was before a return probe replaced it; @sp is that of its frame. */
unsigned long uw_real_return_address(struct uw_walk *walk, unsigned long ip, unsigned long sp);

/* Moves the @regs of interrupted code out of the stubs by which probes enter the kernel. */
void uw_leave_probe_stub(struct uw_walk *walk, struct uw_regs *regs);

/* Whether a signal handler is set to return to @ip. Asked if the code there is unreadable. */
bool uw_is_restorer(struct uw_walk *walk, unsigned long ip);

/* Each architecture supplies the following. */

bool uw_arch_in_trampoline_code(struct uw_walk *walk);
bool uw_arch_in_signal_trampoline(struct uw_walk *walk);
bool uw_arch_read_signal_frame(struct uw_walk *walk, struct uw_regs *regs);
/* Return: %NULL if it is plain that no chain of frames leads on from here. */
const struct uw_rule *uw_arch_frame_pointer_rule(struct uw_walk *walk);
/* Only if %UW_MAY_LOSE_SP. Return: a substitute for @rule while SP is a bound, or %NULL. */
const struct uw_rule *uw_arch_rule_without_sp(struct uw_walk *walk, const struct uw_rule *rule);
/* Whether a call ends in @code, the eight bytes before the address @ip. */
bool uw_arch_ends_in_call(unsigned long code, unsigned long ip);

/* Whose frame record the frame pointer points at; from worst to best. */
enum uw_owner {
	UW_OWNER_CALLER,	/* the current function keeps none, so following it would skip */
	UW_OWNER_UNKNOWN,
	UW_OWNER_CURRENT,
};

/* The next five only if %UW_HAS_FRAME_RECORDS. */

/* Return: where the direct call before @ip goes, past any PLT; or 0. */
unsigned long uw_arch_callee(struct uw_walk *walk, unsigned long ip);
/* Whether the function at @address begins by making a record; unknown if too little is readable. */
enum uw_owner uw_arch_owner_by_entry(struct uw_walk *walk, unsigned long address);
/* What the code before the current frame's IP says, if it can be read backwards. */
enum uw_owner uw_arch_owner_by_prologue(struct uw_walk *walk);
/* Whether some function shortly before the current frame's code makes a record. */
bool uw_arch_follows_prologue(struct uw_walk *walk);
/* The rule for a function that has put nothing on the stack. */
const struct uw_rule *uw_arch_leaf_rule(const struct uw_walk *walk);

/* The one checked read, for the walker and the architectures. */
static inline bool uw_read(struct uw_walk *walk, unsigned long address, unsigned long *value)
{
	return address <= walk->user_end - sizeof(*value) && uw_read_memory(walk, address, value);
}

/* For code that a guess rests on. Its page may be absent, and a stack copy has little of it. */
static inline bool uw_read_code(struct uw_walk *walk, unsigned long address, unsigned long *code)
{
	if (uw_read(walk, address, code))
		return true;
	walk->code_unread = true;
	return false;
}

/* Whether unread code might refute a guess. An impatient walk then guesses as the kernel does. */
static inline bool uw_lacks_evidence(const struct uw_walk *walk)
{
	return walk->code_unread && !walk->impatient;
}

/* What looks like a call may be part of other instructions, and its target may be a device. */
static inline bool uw_may_be_code(struct uw_walk *walk, unsigned long address)
{
	return uw_is_resumed(walk) || uw_code_in_slot(walk, 0, address + 1) != UW_CODE_NONE;
}

/* Return: %true if the code before @ip is readable and is a call. */
static inline bool uw_follows_call(struct uw_walk *walk, unsigned long ip)
{
	unsigned long code;

	return uw_read(walk, ip - sizeof(code), &code) && uw_arch_ends_in_call(code, ip);
}

/* Return: %false if the code before @ip is readable and is no call. */
static inline bool uw_may_follow_call(struct uw_walk *walk, unsigned long ip)
{
	unsigned long code;

	return !uw_read(walk, ip - sizeof(code), &code) || uw_arch_ends_in_call(code, ip);
}

#endif /* _UNWIND_USER_WALK_H */
