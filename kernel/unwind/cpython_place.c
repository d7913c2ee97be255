// SPDX-License-Identifier: GPL-2.0
/* Finds the evaluator, the interpreter's native frame, that executes each Python frame. */
#include "cpython.h"

/* An evaluator and its caller take a few hundred bytes of stack. */
#define MAX_SEARCH	4096

static __always_inline bool is_evaluator(const struct uw_py_reader *reader, unsigned int frame)
{
	/* A return address may lie just past its function. */
	u64 address = reader->walk->frames[frame] - reader->bias - !!frame;
	const struct uw_py_range *range = reader->py->evaluators;
	unsigned int i;

	for (i = 0; i < UW_PY_NR_EVALUATORS && range[i].size; i++) {
		if (address - range[i].start < range[i].size)
			return true;
	}
	return false;
}

/* Return: the index of the first evaluator from there on, or else the number of frames. */
unsigned int uw_py_next_evaluator(const struct uw_py_reader *reader, unsigned int from)
{
	for (; from < reader->walk->nr_frames; from++) {
		if (is_evaluator(reader, from))
			return from;
	}
	return reader->walk->nr_frames;
}

static unsigned int count_evaluators(const struct uw_py_reader *reader)
{
	unsigned int frame, nr = 0;

	for (frame = 0; frame < reader->walk->nr_frames; frame++)
		nr += is_evaluator(reader, frame);
	return nr;
}

enum answer { NO, YES, UNKNOWN };

/* Whether the stack of a native @frame or of its caller has a pointer to @object. */
static enum answer points_to(struct uw_walk *walk, unsigned int frame, unsigned long object)
{
	unsigned long slot, end, word;

	if (frame + 2 >= walk->nr_frames)
		return UNKNOWN;

	slot = walk->marks[frame].sp;
	end = walk->marks[frame + 2].sp;
	if (end - slot > MAX_SEARCH)
		return UNKNOWN;
	for (; slot < end; slot += sizeof(long)) {
		if (!uw_read_heap(walk, slot, &word))
			return UNKNOWN;
		if (word == object)
			return YES;
	}
	return NO;
}

/**
 * uw_py_gather_evidence() - find out where a chain of %UW_PY_LINK_NONE begins
 * @reader: the collection
 * @top: the chain's innermost frame that has an evaluator
 * @length: the number of such frames
 * @is_complete: it was followed to its end, and the thread can have no other
 *
 * An evaluator's frame is not in the chain during its first and last few instructions. A whole walk
 * shows that by its count. For others the stack has to tell: whoever calls an evaluator needs the
 * frame afterwards, so keeps it on the stack or in a register that the evaluator saves there.
 *
 * Return: the flags for the chain's first name.
 */
unsigned long uw_py_gather_evidence(struct uw_py_reader *reader, unsigned long top,
				    unsigned int length, bool is_complete)
{
	unsigned long flags = is_complete ? UW_PY_COMPLETE : 0;
	struct uw_walk *walk = reader->walk;
	bool is_whole = walk->end == UNWIND_USER_ROOT;
	unsigned int innermost, second;
	enum answer in_second;

	if (is_complete && is_whole && count_evaluators(reader) == length)
		return UW_PY_IN_INNERMOST;

	innermost = uw_py_next_evaluator(reader, 0);
	second = uw_py_next_evaluator(reader, innermost + 1);
	in_second = is_whole && second == walk->nr_frames ? NO : points_to(walk, second, top);
	if (in_second == YES)
		return flags | UW_PY_MAYBE_SECOND;
	if (in_second == NO && points_to(walk, innermost, top) == YES)
		return flags | UW_PY_IN_INNERMOST;
	return flags;
}

/* Return: the evaluator of the first of a chain's @length runs, or else the number of frames. */
static unsigned int first_evaluator(const struct uw_py_reader *reader, unsigned long flags,
				    unsigned int length)
{
	unsigned int innermost = uw_py_next_evaluator(reader, 0), nr;

	if (reader->walk->end != UNWIND_USER_ROOT)
		return flags & UW_PY_IN_INNERMOST ? innermost : reader->walk->nr_frames;

	/* With too few evaluators, somebody has linked a frame that has none. */
	nr = count_evaluators(reader);
	if (flags & UW_PY_IN_INNERMOST ? nr >= length : flags & UW_PY_COMPLETE && nr == length)
		return innermost;
	if (flags & UW_PY_COMPLETE && flags & UW_PY_MAYBE_SECOND && nr == length + 1 &&
	    innermost <= 1)
		return uw_py_next_evaluator(reader, innermost + 1);
	return reader->walk->nr_frames;
}

/* The next two place the chain that begins with @name. Return: the name after it. */

static struct uw_name *place_by_order(const struct uw_py_reader *reader, struct uw_name *name,
				      const struct uw_name *end)
{
	unsigned int frame, length = 0;
	struct uw_name *next = name;

	do {
		length += !(next++->anchor & UW_PY_PASSED);
	} while (next < end && next->kind == UW_RUNTIME_CPYTHON && !(next->anchor & UW_PY_FIRST));

	frame = first_evaluator(reader, name->anchor, length);
	for (; name < next && frame < reader->walk->nr_frames; name++) {
		name->frame = frame;
		if (!(name->anchor & UW_PY_PASSED))
			frame = uw_py_next_evaluator(reader, frame + 1);
	}
	return next;
}

/* Return: the first native frame from there on whose stack has @address, or else their number. */
static unsigned int frame_around(const struct uw_walk *walk, unsigned int from,
				 unsigned long address)
{
	for (; from + 1 < walk->nr_frames; from++) {
		unsigned long sp = walk->marks[from].sp, size = walk->marks[from + 1].sp - sp;

		/* A larger step is one to another stack. */
		if (address - sp < size && size < UW_STACK_DISTANCE)
			return from;
	}
	return walk->nr_frames;
}

static struct uw_name *place_by_address(const struct uw_py_reader *reader, struct uw_names *names,
					struct uw_name *name, const struct uw_name *end)
{
	unsigned long anchor = name->anchor & ~UW_PY_FIRST;
	unsigned int frame = 0;

	for (;; frame++) {
		unsigned int place = UW_UNPLACED;

		frame = frame_around(reader->walk, frame, anchor & ~UW_PY_CUT);
		if (frame < reader->walk->nr_frames && is_evaluator(reader, frame)) {
			place = frame;
			if (anchor & UW_PY_CUT)
				uw_cut_names(names, frame, UNWIND_USER_DEPTH_LIMIT);
		}

		do {
			name++->frame = place;
			if (name == end || name->kind != UW_RUNTIME_CPYTHON)
				return name;
		} while (name->anchor == anchor);

		anchor = name->anchor;
		if (anchor & UW_PY_FIRST)
			return name;
	}
}

/* Python's names come before those of any other runtime. */
void uw_cpython_place(struct uw_walk *walk, struct uw_names *names)
{
	struct uw_name *name = names->at, *end = name + names->nr;
	struct uw_py_reader reader = uw_py_reader_of(walk);

	/* Some of Python's frames are missing. All native ones stay, but the stack is not whole. */
	if (names->end != UNWIND_USER_ROOT && names->nr_frames == ~0U && walk->nr_frames &&
	    walk->end == UNWIND_USER_ROOT)
		uw_cut_names(names, walk->nr_frames - 1, names->end);

	while (name < end && name->kind == UW_RUNTIME_CPYTHON) {
		if (reader.py->link == UW_PY_LINK_NONE)
			name = place_by_order(&reader, name, end);
		else
			name = place_by_address(&reader, names, name, end);
	}
}
