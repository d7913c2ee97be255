// SPDX-License-Identifier: GPL-2.0
/* Walks any stack by any section that a task could register; task.c reads the input. */
#include <unwind_user/cache.h>

#include "task.h"

#define MAX_FRAMES		256
/* A walk may make two passes, and each may try two steps for a frame. */
#define STEPS_PER_FRAME		4
/*
 * The costliest step looks twelve instructions ahead in 32-bit code, at three reads each, and
 * checks the caller. That can happen twice for a frame, if its rule fails.
 */
#define READS_PER_STEP		96
#define LOOK_UPS_PER_STEP	4
/* Each pass may search 4,096 words for rival return addresses, however many frames it has. */
#define READS_FOR_SEARCHES	(2 * 4096 * 3)

struct result {
	struct uw_walk walk;
	u64 frames[MAX_FRAMES];
};

static struct uw_cache cache;

/* Signal frames past the end of the list are not known, so any frame there may be one. */
static bool may_be_signal(const struct uw_walk *walk, unsigned int index)
{
	for (unsigned int i = 0; i < walk->nr_signals; i++) {
		if (walk->signals[i] == index)
			return true;
	}
	return walk->nr_signals == UW_MAX_SIGNAL_FRAMES &&
	       index > walk->signals[UW_MAX_SIGNAL_FRAMES - 1];
}

static bool may_be_interrupted(const struct uw_walk *walk, unsigned int i)
{
	return !i || may_be_signal(walk, i - 1) || has_landing_rule(walk->frames[i - 1]) ||
	       has_landing_rule(walk->frames[i - 1] - 1);
}

/* Code that has been made writable follows a call, if it can be read, and returns to real code. */
static bool may_be_protected(struct uw_walk *walk, unsigned int i)
{
	task.reads_left = 1;
	return uw_may_follow_call(walk, walk->frames[i]) &&
	       (i == walk->nr_frames - 1 || is_code(walk->frames[i + 1] - 1));
}

static void check_frame(struct uw_walk *walk, unsigned int i)
{
	u64 ip = walk->frames[i];

	/* perf would take a higher address for a kernel frame or a context marker. */
	assert(ip < USER_END);

	if (is_code(ip - 1) || (i && may_be_protected(walk, i)))
		return;

	/* An interrupted frame may lie outside any code, but then it must be the last. */
	if (may_be_interrupted(walk, i))
		assert(is_code(ip) || i == walk->nr_frames - 1);
	else
		assert(is_code(ip) && may_be_signal(walk, i));
}

static void check_walk(struct uw_walk *walk)
{
	assert(walk->nr_frames <= walk->max_frames);
	assert(walk->end < UNWIND_USER_NR_ENDS);
	assert(walk->end != UNWIND_USER_DEPTH_LIMIT || walk->nr_frames == walk->max_frames);
	assert(walk->nr_frames ? walk->frames[0] == walk->regs->ip : walk->regs->ip >= USER_END);

	assert(walk->nr_signals <= UW_MAX_SIGNAL_FRAMES);
	for (unsigned int i = 0; i < walk->nr_signals; i++) {
		assert(walk->signals[i] < walk->nr_frames);
		assert(!i || walk->signals[i] > walk->signals[i - 1]);
	}
	for (unsigned int i = 0; i < walk->nr_frames; i++)
		check_frame(walk, i);
}

static void walk_within_budget(struct uw_walk *walk)
{
	unsigned int max_steps = STEPS_PER_FRAME * task.max_frames, unused_frames;

	task.reads_left = max_steps * READS_PER_STEP + READS_FOR_SEARCHES;
	task.look_ups_left = max_steps * LOOK_UPS_PER_STEP;
	uw_walk(walk);

	/* A short walk must leave the budget of the frames that it did not reach. */
	unused_frames = task.max_frames - min(walk->nr_frames + 1, task.max_frames);
	if (walk->tracking && walk->mode == UW_WALK_ONCE)
		unused_frames = 0;	/* The first pass may have gone further. */
	assert(task.reads_left >= unused_frames * STEPS_PER_FRAME * READS_PER_STEP +
				  (walk->nr_searched || walk->tracking ? 0 : READS_FOR_SEARCHES));
	assert(task.look_ups_left >= unused_frames * STEPS_PER_FRAME * LOOK_UPS_PER_STEP);
	check_walk(walk);
}

/* The frames are placed at the end of @result, so that ASan catches a write past the last. */
static void walk_into(struct result *result, const struct uw_regs *regs, struct uw_cache *cache,
		      u64 salt)
{
	struct uw_walk *walk = &result->walk;

	/* Fill with junk, since the walker must initialize the fields that are not set here. */
	memset(walk, 0xa5, sizeof(*walk));
	walk->regs = regs;
	walk->frames = result->frames + MAX_FRAMES - task.max_frames;
	walk->max_frames = task.max_frames;
	walk->user_end = USER_END;
	walk->first_sp = 0;
	walk->cache = cache;
	walk->salt = salt;
	walk->compat = task.compat;
	walk->impatient = task.impatient;
	walk->mode = UW_WALK_ONCE;
	memset(walk->instances, 0, sizeof(walk->instances));
	walk->marks = NULL;
	walk->memo = NULL;
	walk_within_budget(walk);
}

/* Walks again as the module does when it can wait for a table, and goes on once that has come. */
static void check_late_walk(struct uw_walk *walk)
{
	if (walk->end != UNWIND_USER_NOT_READY || walk->impatient)
		return;

	walk->mode = UW_WALK_RESUMABLE;
	walk_within_budget(walk);
	if (walk->end != UNWIND_USER_NOT_READY)
		return;

	uw_walk_pause(walk);
	task.tables_have_come = true;
	walk_within_budget(walk);
	assert(walk->end != UNWIND_USER_NOT_READY && walk->nr_frames >= walk->paused_at);
}

static void check_cached_walk(const struct uw_walk *plain, u64 salt)
{
	struct result result;
	const struct uw_walk *cached = &result.walk;

	walk_into(&result, plain->regs, &cache, salt);
	assert(cached->nr_frames == plain->nr_frames);
	assert(!memcmp(cached->frames, plain->frames, plain->nr_frames * sizeof(u64)));
	assert(cached->end == plain->end);
	assert(cached->nr_signals == plain->nr_signals);
	assert(!memcmp(cached->signals, plain->signals, plain->nr_signals * sizeof(u16)));
}

/* The real salt is secret, but the fuzzer sees comparisons. Hashing the input keeps it unknown. */
static u64 salt_for(struct input input)
{
	u64 salt = 1;

	for (size_t i = 0; i < input.size; i += sizeof(u64)) {
		u64 word = 0;

		memcpy(&word, input.data + i, min(sizeof(word), input.size - i));
		salt = (salt + word) * GOLDEN_RATIO_64;
		salt ^= salt >> 32;
	}
	return salt;
}

bool fuzz_one(struct input input)
{
	struct result first, second;
	u64 salt = salt_for(input);

	if (!task_begin(input))
		return false;

	walk_into(&first, &task.regs[0], NULL, 0);
	walk_into(&second, &task.regs[1], NULL, 0);

	/* Walk with a cache that is cold, warm, filled from another stack, and from both. */
	memset(&cache, 0, sizeof(cache));
	check_cached_walk(&first.walk, salt);
	check_cached_walk(&first.walk, salt);
	check_cached_walk(&second.walk, salt);
	check_cached_walk(&first.walk, salt);

	check_late_walk(&second.walk);
	task_end();
	return first.walk.nr_frames > 3;
}
