/* SPDX-License-Identifier: GPL-2.0 */
/* What the files for CPython share. */
#ifndef _UNWIND_USER_UNWIND_CPYTHON_H
#define _UNWIND_USER_UNWIND_CPYTHON_H

#include "runtime.h"

/*
 * A name's object is its code object, and its detail is its line. Its anchor is the address of its
 * run's cframe or entry frame, with the first two of these flags. With %UW_PY_LINK_NONE it is all
 * flags, and the last three are only in the first name of a chain.
 */
#define UW_PY_FIRST		BIT(0)	/* it begins the chain of a thread state */
#define UW_PY_CUT		BIT(1)	/* the run has more frames than there was room for */
#define UW_PY_PASSED		BIT(2)	/* it has no evaluator, and joins its caller's run */
#define UW_PY_COMPLETE		BIT(3)	/* the chain should have a frame for each evaluator */
#define UW_PY_IN_INNERMOST	BIT(4)	/* the innermost evaluator executes it */
#define UW_PY_MAYBE_SECOND	BIT(5)	/* the one after that points to it */

/* The low bits of a reference to a code object may be tags. */
#define UW_PY_TAG_BITS		3UL

/**
 * struct uw_py_reader - the state of one collection
 * @walk: the walk
 * @py: the descriptor
 * @bias: of its addresses
 * @code_type: the type that code objects have in this process
 * @salt: tells the current interpreter from all others, for the memo
 * @file: the last file name that was checked, or 0
 * @nr_file_pairs: how much of it
 * @file_check: with what result
 * @is_full: a frame has found no room
 */
struct uw_py_reader {
	struct uw_walk *walk;
	const struct uw_cpython *py;
	unsigned long bias;
	unsigned long code_type;
	u64 salt;
	unsigned long file;
	unsigned int nr_file_pairs;
	u64 file_check;
	bool is_full;
};

/* How far into each of its objects lies what a name was made from; 0 if that is elsewhere. */
struct uw_py_extents {
	long name;
	long file;
	long table;
};

static inline struct uw_py_reader uw_py_reader_of(struct uw_walk *walk)
{
	const struct uw_instance *instance = &walk->instances[UW_RUNTIME_CPYTHON];
	const struct uw_cpython *py = &instance->runtime->cpython;

	return (struct uw_py_reader){
		.walk = walk,
		.py = py,
		.bias = instance->bias,
		.code_type = instance->bias + py->code_type,
	};
}

/* Takes @nr words from the budget, and opens user memory for the members of @object. */
static __always_inline bool uw_py_open(struct uw_walk *walk, unsigned long object, long nr)
{
	walk->budget -= nr;
	return likely(walk->budget >= 0 && object - 1 < walk->user_end - UW_PY_MAX_OFFSET) &&
	       uw_stack_open(object);
}

/* Context: After uw_py_open(). A member of less than a word is in the low bits of its word. */
static __always_inline bool uw_py_peek(struct uw_walk *walk, unsigned long object,
				       const u16 *offsets, unsigned long *words, unsigned int nr)
{
	unsigned int i;

#pragma GCC unroll 8
	for (i = 0; i < nr; i++) {
		if (!uw_peek(walk, object + offsets[i], &words[i]))
			return false;
	}
	return true;
}

/* As uw_read_heap(), for @nr members of @object. */
static __always_inline bool uw_py_read(struct uw_walk *walk, unsigned long object,
				       const u16 *offsets, unsigned long *words, unsigned int nr)
{
	bool is_read;

	if (!uw_py_open(walk, object, nr))
		return false;

	is_read = uw_py_peek(walk, object, offsets, words, nr);
	uw_stack_close();
	return is_read;
}

static inline bool uw_py_is_running(struct uw_py_reader *reader, unsigned long frame)
{
	const struct uw_cpython *py = reader->py;
	unsigned long word;

	return uw_py_read(reader->walk, frame, &py->frame_state, &word, 1) &&
	       (u8)word == py->running;
}

/* cpython_thread.c */
unsigned long uw_py_find_thread(struct uw_py_reader *reader, unsigned long interpreter,
				unsigned long *top);

/* cpython_name.c */
unsigned long uw_py_shared_instruction(struct uw_py_reader *reader, unsigned long frame,
				       unsigned long code, unsigned long instruction);
bool uw_py_identify(struct uw_py_reader *reader, unsigned long instruction, struct uw_name *name);

/* cpython_memo.c */
bool uw_py_recall(struct uw_py_reader *reader, unsigned long instruction, struct uw_name *name);
unsigned long uw_py_recall_frames(struct uw_py_reader *reader, struct uw_names *names,
				  unsigned long frame, unsigned long end);
void uw_py_remember(struct uw_py_reader *reader, unsigned long instruction,
		    const struct uw_name *name, const struct uw_py_extents *extents);

/* cpython_line.c */
long uw_py_find_line(struct uw_py_reader *reader, unsigned long object, u32 index, u32 *line);

/* cpython_place.c */
unsigned int uw_py_next_evaluator(const struct uw_py_reader *reader, unsigned int from);
unsigned long uw_py_gather_evidence(struct uw_py_reader *reader, unsigned long top,
				    unsigned int length, bool is_complete);
unsigned long uw_py_find_thrower(struct uw_py_reader *reader, unsigned int nr_inner,
				 unsigned long *impossible);

#endif /* _UNWIND_USER_UNWIND_CPYTHON_H */
