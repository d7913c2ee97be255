// SPDX-License-Identifier: GPL-2.0
/* Finds the evaluator, the interpreter's native frame, that executes each Python frame. */
#include "cpython.h"

/* An evaluator and its caller take a few hundred bytes of stack. */
#define MAX_SEARCH	4096
/* Smaller words are numbers, and would only cost a fault. */
#define MIN_OBJECT	(4UL << 20)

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

/* Finds the stack of a native @frame and of its caller. Return: whether it may be searched. */
static bool find_slots(const struct uw_walk *walk, unsigned int frame, unsigned long *start,
		       unsigned long *end)
{
	if (frame + 2 >= walk->nr_frames)
		return false;

	*start = walk->marks[frame].sp;
	*end = walk->marks[frame + 2].sp;
	return *end - *start <= MAX_SEARCH;
}

/* Whether that stack has a pointer to @object. */
static enum answer points_to(struct uw_walk *walk, unsigned int frame, unsigned long object)
{
	unsigned long slot, end, word;

	if (!find_slots(walk, frame, &slot, &end))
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

/* Whether @frame begins a chain of running frames, one for each evaluator from @evaluator on. */
static bool matches_evaluators(struct uw_py_reader *reader, unsigned long frame,
			       unsigned int evaluator)
{
	const u16 *link = &reader->py->frame[UW_PY_FRAME_PREVIOUS];
	struct uw_walk *walk = reader->walk;
	unsigned long previous;

	while (frame >= MIN_OBJECT && !(frame % sizeof(long)) && uw_py_is_running(reader, frame) &&
	       uw_py_read(walk, frame, link, &previous, 1)) {
		unsigned int next = uw_py_next_evaluator(reader, evaluator + 1);

		walk->budget -= next - evaluator;
		/* A stale pointer may lead to another thread's chain, but not to our root. */
		if (next == walk->nr_frames)
			return !previous && points_to(walk, evaluator, frame) == YES;
		evaluator = next;
		frame = previous;
	}
	return false;
}

/* Return: the frame that @evaluator executes, if only one on its stack can be that; or 0. */
static unsigned long find_frame_of(struct uw_py_reader *reader, unsigned int evaluator)
{
	struct uw_walk *walk = reader->walk;
	unsigned long slot, end, word, found = 0;

	if (!find_slots(walk, evaluator, &slot, &end))
		return 0;
	for (; slot < end; slot += sizeof(long)) {
		if (!uw_read_heap(walk, slot, &word))
			return 0;
		if (word == found || !matches_evaluators(reader, word, evaluator))
			continue;
		if (found)
			return 0;
		found = word;
	}
	return found;
}

/**
 * uw_py_find_thrower() - find the frame that has called throw(), where nothing links to it
 * @reader: the collection, of a thread in one interpreter
 * @nr_inner: how many frames with evaluators the chain has had so far
 * @impossible: gets the flags that uw_py_gather_evidence() cannot be right about
 *
 * It is the frame of the next evaluator; or of the one after, if the innermost has none yet.
 *
 * Return: the frame, or 0.
 */
noinline unsigned long uw_py_find_thrower(struct uw_py_reader *reader, unsigned int nr_inner,
					  unsigned long *impossible)
{
	unsigned int i, innermost = uw_py_next_evaluator(reader, 0), evaluator = innermost;
	unsigned long frame, absent = reader->walk->absent;

	if (reader->walk->end != UNWIND_USER_ROOT)
		return 0;

	/* Another thread could make the chain break again and again. */
	reader->walk->budget -= reader->walk->nr_frames;
	for (i = 0; i < nr_inner; i++)
		evaluator = uw_py_next_evaluator(reader, evaluator + 1);
	frame = find_frame_of(reader, evaluator);
	if (!frame && innermost <= 1) {
		frame = find_frame_of(reader, uw_py_next_evaluator(reader, evaluator + 1));
		*impossible = UW_PY_IN_INNERMOST;
	}

	/* Few of the words were pointers. */
	reader->walk->absent = absent;
	return frame;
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
