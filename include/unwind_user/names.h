/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The frames of a runtime's own language. They have no address, so each gets an ID, which changes
 * with its name, file and line. A client spells an ID out only the first time that it meets it.
 */
#ifndef _UNWIND_USER_NAMES_H
#define _UNWIND_USER_NAMES_H

#include <unwind_user/walk.h>

/* An ID has these four bits on top, as no address on x86-64 or arm64 has. */
#define UW_ID_TAG	(4ULL << 60)
#define UW_ID_BITS	((1ULL << 60) - 1)

/* Of a name's text, with its NUL: as much as perf takes. */
#define UW_TEXT_SIZE	512
#define UW_UNPLACED	0xffff

/* Words of the runtime's memory that one stack may read: to find its names, and to spell them. */
#define UW_NAMES_BUDGET	65536

/**
 * struct uw_name - a frame of a runtime's language
 * @id: from uw_make_id()
 * @object: for the runtime's own use, such as the address of the method
 * @anchor: likewise, such as the place on the stack that decides @frame
 * @text: what uw_spell_name() gave, if that has to outlive the task's memory; or %NULL
 * @detail: for the runtime's own use, such as the instruction
 * @frame: index of the native frame that executes it, and that it comes before; or %UW_UNPLACED
 * @kind: an &enum uw_runtime_kind
 */
struct uw_name {
	u64 id;
	unsigned long object;
	unsigned long anchor;
	const char *text;
	u32 detail;
	u16 frame;
	u8 kind;
};

/**
 * struct uw_names - the named frames of one stack
 * @at: innermost first
 * @nr: their number
 * @max: room in @at
 * @budget: if not 0, a lower one than %UW_NAMES_BUDGET
 * @nr_native: how many native frames have had their names collected
 * @nr_frames: the stack is cut after this many native frames and their names, or %UINT_MAX
 * @end: why
 */
struct uw_names {
	struct uw_name *at;
	unsigned int nr;
	unsigned int max;
	unsigned int budget;
	unsigned int nr_native;
	unsigned int nr_frames;
	enum unwind_user_end end;
};

static __always_inline u64 uw_fold(u64 a, u64 b)
{
	return a * b ^ (u64)((__uint128_t)a * b >> 64);
}

/* A hash that begins with a secret cannot be made to equal another. */
static __always_inline u64 uw_mix(u64 hash, u64 word)
{
	/* With the high half of the product, no few bytes can undo a change in others. */
	return uw_fold(hash ^ word, GOLDEN_RATIO_64);
}

void uw_start_names(struct uw_walk *walk, struct uw_names *names);
void uw_finish_names(struct uw_walk *walk, struct uw_names *names);
size_t uw_spell_name(struct uw_walk *walk, const struct uw_name *name, char *text);

#endif /* _UNWIND_USER_NAMES_H */
