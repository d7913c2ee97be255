// SPDX-License-Identifier: GPL-2.0
/*
 * Follows a thread's chain of Python frames. The thread may have been stopped at any instruction,
 * with a frame half linked. So a run counts only if it ends where it should; otherwise all of it
 * is left out, and the interpreter's native frame shows in its place.
 */
#include "cpython.h"

#define MAX_INTERPRETERS	256
/* A thread has one for each interpreter that it is in. Each costs a pass over the native frames. */
#define MAX_CHAINS		4
/* The low bits of a reference to a code object may be tags. */
#define TAG_BITS		3UL

static bool are_valid(const u16 *offsets, unsigned int nr)
{
	while (nr--) {
		if (offsets[nr] >= UW_PY_MAX_OFFSET)
			return false;
	}
	return true;
}

/* All else only goes into addresses, which are checked when they are read. */
bool uw_cpython_is_valid(const struct uw_cpython *py)
{
	return are_valid(py->thread, UW_PY_NR_THREAD) &&
	       are_valid(py->datastack, UW_PY_NR_DATASTACK) &&
	       are_valid(py->cframe, UW_PY_NR_CFRAME) && are_valid(py->frame, UW_PY_NR_FRAME) &&
	       are_valid(py->code, UW_PY_NR_CODE) && are_valid(py->string, UW_PY_NR_STRING) &&
	       py->frame_copy < UW_PY_MAX_OFFSET && py->bytes_size < UW_PY_MAX_OFFSET &&
	       py->kind_shift < 32 &&
	       py->link < UW_PY_NR_LINKS && py->lines < UW_PY_NR_LINES;
}

/* Where the reading of a thread state's frames stands. */
struct chain {
	struct uw_py_reader *reader;
	struct uw_names *names;
	unsigned long frame;
	unsigned long members[UW_PY_NR_FRAME];	/* of @frame */
	unsigned long last_instruction;		/* that of @last */
	const struct uw_name *last;		/* the name before, or NULL */
	bool is_full;				/* a frame has found no room */
};

static __always_inline bool read_frame(struct chain *chain)
{
	return uw_py_read(chain->reader->walk, chain->frame, chain->reader->py->frame,
			  chain->members, UW_PY_NR_FRAME);
}

static __always_inline bool is_entry(const struct chain *chain)
{
	const struct uw_cpython *py = chain->reader->py;

	return (u8)uw_py_narrow(chain->members[UW_PY_FRAME_OWNER], py->frame[UW_PY_FRAME_OWNER]) >=
	       py->entry_owner;
}

/* Return: %false if the current frame makes no sense. */
static __always_inline bool add_frame(struct chain *chain)
{
	unsigned long code = chain->members[UW_PY_FRAME_CODE] & ~TAG_BITS;
	unsigned long instruction = chain->members[UW_PY_FRAME_INSTRUCTION];
	const struct uw_py_range *shims = &chain->reader->py->shims;
	struct uw_names *names = chain->names;
	struct uw_name *name = &names->at[names->nr];

	if (code - chain->reader->bias - shims->start < shims->size)
		return true;
	if (names->nr == names->max) {
		chain->is_full = true;
		return true;
	}

	/* Recursion repeats a name. */
	if (chain->last && chain->last->object == code && chain->last_instruction == instruction) {
		*name = *chain->last;
	} else {
		*name = (struct uw_name){
			.object = code, .frame = UW_UNPLACED, .kind = UW_RUNTIME_CPYTHON,
		};
		if (!uw_py_identify(chain->reader, chain->frame, instruction, name))
			return false;
	}
	chain->last = name;
	chain->last_instruction = instruction;
	names->nr++;
	return true;
}

static __always_inline void keep_run(struct chain *chain, unsigned int first, unsigned long anchor)
{
	anchor = (anchor & -sizeof(long)) | (chain->is_full ? UW_PY_CUT : 0);
	for (; first < chain->names->nr; first++)
		chain->names->at[first].anchor = anchor;
}

static __always_inline void drop_run(struct chain *chain, unsigned int first)
{
	chain->names->nr = first;
	chain->last = NULL;
	chain->is_full = false;
}

static noinline void follow_entries(struct uw_py_reader *reader, struct uw_names *names,
				    unsigned long top)
{
	struct chain chain = { .reader = reader, .names = names, .frame = top };
	unsigned int first = names->nr;
	bool is_sound = true;

	for (; read_frame(&chain); chain.frame = chain.members[UW_PY_FRAME_PREVIOUS]) {
		if (!is_entry(&chain)) {
			is_sound = is_sound && add_frame(&chain);
			continue;
		}

		if (is_sound)
			keep_run(&chain, first, chain.frame);
		else
			drop_run(&chain, first);
		if (chain.is_full)
			return;
		first = names->nr;
		is_sound = true;
	}
	drop_run(&chain, first);
}

/*
 * A new cframe is linked before its frame is set, so it may point to one that has been popped.
 * Such frames lie in the free part of the @datastack.
 */
static __always_inline bool add_run(struct chain *chain, unsigned long end,
				    const unsigned long *datastack)
{
	for (; chain->frame != end; chain->frame = chain->members[UW_PY_FRAME_PREVIOUS]) {
		if (!read_frame(chain))
			return false;
		if (is_entry(chain) || (chain->frame >= datastack[UW_PY_DATASTACK_TOP] &&
					chain->frame < datastack[UW_PY_DATASTACK_LIMIT]))
			continue;
		if (!add_frame(chain))
			return false;
	}
	return true;
}

static noinline void follow_cframes(struct uw_py_reader *reader, struct uw_names *names,
				    unsigned long state, unsigned long cframe)
{
	unsigned long datastack[UW_PY_NR_DATASTACK], members[UW_PY_NR_CFRAME];
	struct chain chain = { .reader = reader, .names = names };
	const struct uw_cpython *py = reader->py;
	struct uw_walk *walk = reader->walk;

	if (!uw_py_read(walk, state, py->datastack, datastack, UW_PY_NR_DATASTACK) ||
	    !uw_py_read(walk, cframe, py->cframe, members, UW_PY_NR_CFRAME))
		return;

	while (!chain.is_full) {
		unsigned long outer = members[UW_PY_CFRAME_PREVIOUS];
		unsigned int first = names->nr;

		chain.frame = members[UW_PY_CFRAME_FRAME];
		if (!uw_py_read(walk, outer, py->cframe, members, UW_PY_NR_CFRAME))
			return;

		if (add_run(&chain, members[UW_PY_CFRAME_FRAME], datastack))
			keep_run(&chain, first, cframe);
		else
			drop_run(&chain, first);
		cframe = outer;
	}
}

static noinline void follow_frames(struct uw_py_reader *reader, struct uw_names *names,
				   unsigned long top, bool is_only_interpreter)
{
	struct chain chain = { .reader = reader, .names = names, .frame = top };
	unsigned int first = names->nr;

	for (; read_frame(&chain); chain.frame = chain.members[UW_PY_FRAME_PREVIOUS]) {
		/* throw() links a delegating generator without its callers or an evaluator. */
		if (!chain.members[UW_PY_FRAME_PREVIOUS] && chain.members[UW_PY_FRAME_OWNER])
			break;
		if (!add_frame(&chain) || chain.is_full)
			break;
	}
	if (first < names->nr)
		names->at[first].anchor = uw_py_gather_evidence(reader, top, names->nr - first,
								is_only_interpreter &&
								!chain.frame);
}

/* Return: whether the thread has frames in @interpreter. */
static bool add_chain(struct uw_py_reader *reader, struct uw_names *names,
		      unsigned long interpreter, bool is_only)
{
	unsigned long top, state = uw_py_find_thread(reader, interpreter, &top);
	unsigned int first = names->nr;

	if (!state)
		return false;

	if (reader->py->link == UW_PY_LINK_ENTRY)
		follow_entries(reader, names, top);
	else if (reader->py->link == UW_PY_LINK_CFRAME)
		follow_cframes(reader, names, state, top);
	else
		follow_frames(reader, names, top, is_only);
	if (first < names->nr)
		names->at[first].anchor |= UW_PY_FIRST;
	return true;
}

void uw_cpython_collect(struct uw_walk *walk, struct uw_names *names)
{
	struct uw_py_reader reader = uw_py_reader_of(walk);
	unsigned long interpreter, next;
	unsigned int i, nr_chains = 0;

	/* This spares the threads of native libraries a search that would fail. */
	if (walk->end != UNWIND_USER_NOT_READY &&
	    uw_py_next_evaluator(&reader, 0) == walk->nr_frames)
		return;

	if (!uw_read_heap(walk, reader.bias + reader.py->interpreters, &interpreter))
		interpreter = 0;
	for (i = 0; interpreter && i < MAX_INTERPRETERS && nr_chains < MAX_CHAINS; i++) {
		if (!uw_read_heap(walk, interpreter + reader.py->interpreter_next, &next))
			break;
		nr_chains += add_chain(&reader, names, interpreter, !i && !next);
		interpreter = next;
	}

	/* All native frames stay. But the stack is not whole, and the page is worth fetching. */
	if (walk->absent && walk->end == UNWIND_USER_ROOT && walk->nr_frames)
		uw_cut_names(names, walk->nr_frames - 1, UNWIND_USER_UNREADABLE);
}
