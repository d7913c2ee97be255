/* SPDX-License-Identifier: GPL-2.0 */
/* The state that walk.c shares with the files that serve its walks. */
#ifndef _UNWIND_USER_TASK_TASK_WALK_H
#define _UNWIND_USER_TASK_TASK_WALK_H

#include "mm/space.h"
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
	struct uw_memo *memo;		/* the CPU's, in task context */
	const struct uw_site *jvm;	/* its library, if that has yet to be converted */
	struct uw_site live_jvm;
	bool has_runtimes;		/* the walk's members for them are set */
	bool met_runtime;		/* one that it should have known of */
	bool busy;			/* the walk itself may fire the event that asks for one */
};

static inline struct task_walk *task_walk_of(struct uw_walk *walk)
{
	return container_of(walk, struct task_walk, walk);
}

/* look_up.c */
enum uw_code uw_find_mapping(struct task_walk *task_walk, unsigned long address,
			     const struct uw_mapping **mapping);

/* uprobes.c */
const struct uw_regs *uw_undo_uprobes(struct task_walk *task_walk,
				      const struct uw_user_state *state);

/* runtimes.c */
void uw_meet_runtime(struct task_walk *task_walk, unsigned int kind, unsigned long address);
void uw_enter_runtimes(struct task_walk *task_walk);
void uw_take_names(struct task_walk *task_walk, struct uw_outcome *outcome);
void uw_keep_runtimes(struct task_walk *task_walk, struct uw_paused_walk *paused);
void uw_resume_runtimes(struct task_walk *task_walk, const struct uw_paused_walk *paused,
			unsigned int named_depth);
size_t uw_spell_live_name(struct task_walk *task_walk, struct uw_named_stack *named,
			  const struct uw_name *name);

static __always_inline bool uw_has_runtime(const struct uw_space *space, bool with_names)
{
	return READ_ONCE(space->runtimes[UW_RUNTIME_HOTSPOT]) ||
	       (with_names && READ_ONCE(space->runtimes[UW_RUNTIME_CPYTHON]));
}

#endif /* _UNWIND_USER_TASK_TASK_WALK_H */
