// SPDX-License-Identifier: GPL-2.0
/* Runs the module's walker on this process, and libgcc's where that gets stuck. */
#include <unwind_user/cache.h>

#include "library.h"

/* All threads share it. It needs no lock, and once it is warm nobody writes to it. */
static struct uw_cache cache __aligned(64);

/* Only what the walker reads is set: clearing all would cost as much as several frames. */
static __always_inline void walk_from(struct own_walk *own, const struct uw_regs *regs,
				      bool after_call, void **buffer, unsigned int size)
{
	struct uw_walk *walk = &own->walk;

	own->nr_pages = 0;
	walk->regs = regs;
	walk->frames = (u64 *)buffer;
	walk->max_frames = size;
	walk->user_end = machine_user_end();
	walk->cache = &cache;
	walk->salt = PERMANENT_SALT;
	walk->compat = false;
	walk->impatient = false;
	walk->after_call = after_call;
	uw_walk(walk);
}

/* Whether the walk stopped at a real frame for lack of a usable rule, with room for more. */
static bool is_stuck(const struct uw_walk *walk)
{
	return (walk->end == UNWIND_USER_NO_RULE || walk->end == UNWIND_USER_BAD_TABLE) &&
	       walk->nr_frames && walk->nr_frames < walk->max_frames &&
	       walk->frames[walk->nr_frames - 1] == walk->frame.ip;
}

static noinline int finish_by_dwarf(struct own_walk *own, void **buffer, unsigned int size)
{
	struct uw_regs last = {};
	unsigned int nr = continue_by_dwarf(&own->walk, &last);

	if (!last.ip || nr == size)
		return nr;

	/* libgcc may have stopped too, in an object that has only SFrame: walk on from there. */
	walk_from(own, &last, true, buffer + nr - 1, size - nr + 1);
	return nr - 1 + max(own->walk.nr_frames, 1U);
}

static __always_inline int backtrace_from(const struct uw_regs *regs, bool after_call,
					  void **buffer, int size)
{
	struct own_walk own;

	if (size <= 0)
		return 0;

	walk_from(&own, regs, after_call, buffer, size);
	if (unlikely(is_stuck(&own.walk)))
		return finish_by_dwarf(&own, buffer, size);
	return own.walk.nr_frames;
}

int backtrace_of_caller(void **buffer, int size, const struct uw_regs *regs)
{
	return backtrace_from(regs, true, buffer, size);
}

int unwind_user_backtrace_context(const ucontext_t *context, void **buffer, int size)
{
	struct uw_regs regs;

	machine_read_context(context, &regs);
	return backtrace_from(&regs, false, buffer, size);
}
