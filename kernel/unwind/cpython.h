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

/**
 * struct uw_py_reader - the state of one collection
 * @walk: the walk
 * @py: the descriptor
 * @bias: of its addresses
 * @code_type: the type that code objects have in this process
 * @file: the last file name that was hashed, or 0
 * @file_hash: its hash
 * @is_full: a frame has found no room
 */
struct uw_py_reader {
	struct uw_walk *walk;
	const struct uw_cpython *py;
	unsigned long bias;
	unsigned long code_type;
	unsigned long file;
	u64 file_hash;
	bool is_full;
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

/* Takes @nr words from the budget, for reads within the @size bytes at @address. */
static __always_inline bool uw_py_may_read(struct uw_walk *walk, unsigned long address,
					   unsigned long size, long nr)
{
	walk->budget -= nr;
	return likely(walk->budget >= 0 && address && address <= walk->user_end - size);
}

/*
 * As uw_read_heap(), for the words that hold @nr members of @object. Opening user memory costs
 * more than reading it, so that is done once.
 */
static __always_inline bool uw_py_read(struct uw_walk *walk, unsigned long object,
				       const u16 *offsets, unsigned long *words, unsigned int nr)
{
	unsigned long address;
	unsigned int i;

	if (!uw_py_may_read(walk, object, UW_PY_MAX_OFFSET, nr) || !uw_stack_open(object))
		return false;
#pragma GCC unroll 8
	for (i = 0; i < nr; i++) {
		address = object + (offsets[i] & -sizeof(long));
		uw_stack_read(walk, address, words[i], absent);
	}
	uw_stack_close();
	return true;

absent:
	uw_stack_close();
	walk->budget -= UW_COST_OF_FAULT;
	walk->absent = address;
	return false;
}

/* The member at @offset, in the low bits, from the @word that holds it. */
static inline unsigned long uw_py_narrow(unsigned long word, u16 offset)
{
	return word >> offset % sizeof(long) * 8;
}

/* Mixes @nr words into *@hash, fewer than 64 Ki. */
static __always_inline bool uw_py_hash(struct uw_walk *walk, unsigned long address,
				       unsigned long nr, u64 *hash)
{
	unsigned long end = address + nr * sizeof(long), word;
	u64 sum = *hash;

	if (!uw_py_may_read(walk, address, nr * sizeof(long), nr) || !uw_stack_open(address))
		return false;
	for (; address < end; address += sizeof(long)) {
		uw_stack_read(walk, address, word, absent);
		sum = uw_mix(sum, word);
	}
	uw_stack_close();
	*hash = sum;
	return true;

absent:
	uw_stack_close();
	walk->budget -= UW_COST_OF_FAULT;
	walk->absent = address;
	return false;
}

/* cpython.c */
bool uw_py_is_running(struct uw_py_reader *reader, unsigned long frame);

/* cpython_thread.c */
unsigned long uw_py_find_thread(struct uw_py_reader *reader, unsigned long interpreter,
				unsigned long *top);

/* cpython_name.c */
bool uw_py_identify(struct uw_py_reader *reader, unsigned long frame, unsigned long instruction,
		    struct uw_name *name);

/* cpython_line.c */
long uw_py_find_line(struct uw_py_reader *reader, unsigned long object, u32 index, u32 *line);

/* cpython_place.c */
unsigned int uw_py_next_evaluator(const struct uw_py_reader *reader, unsigned int from);
unsigned long uw_py_gather_evidence(struct uw_py_reader *reader, unsigned long top,
				    unsigned int length, bool is_complete);
unsigned long uw_py_find_thrower(struct uw_py_reader *reader, unsigned int nr_inner,
				 unsigned long *impossible);

#endif /* _UNWIND_USER_UNWIND_CPYTHON_H */
