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
#define MAX_EMPTY_RUNS		8

static bool are_valid(const u16 *offsets, unsigned int nr)
{
	while (nr--) {
		if (offsets[nr] > UW_PY_MAX_OFFSET - sizeof(long))
			return false;
	}
	return true;
}

/* Whether the word of a @member comes before the @data. */
static bool is_before(u16 member, u16 data)
{
	return member + sizeof(long) <= data && data < UW_PY_MAX_OFFSET;
}

/* All else only goes into addresses, which are checked when they are read. */
bool uw_cpython_is_valid(const struct uw_cpython *py)
{
	return are_valid(py->thread, UW_PY_NR_THREAD) &&
	       are_valid(py->datastack, UW_PY_NR_DATASTACK) &&
	       are_valid(py->cframe, UW_PY_NR_CFRAME) && are_valid(py->frame, UW_PY_NR_FRAME) &&
	       are_valid(py->code, UW_PY_NR_CODE) &&
	       is_before(py->string[UW_PY_STRING_LENGTH], py->string[UW_PY_STRING_STATE]) &&
	       is_before(py->string[UW_PY_STRING_STATE], py->ascii_data) &&
	       is_before(py->string[UW_PY_STRING_STATE], py->string_data) &&
	       is_before(py->bytes_size, py->bytes_data) && py->kind_shift < 32 &&
	       are_valid(&py->code_version, 1) && are_valid(&py->frame_copy, 1) &&
	       are_valid(&py->frame_state, 1) && are_valid(&py->string_hash, 1) &&
	       py->link < UW_PY_NR_LINKS && py->lines < UW_PY_NR_LINES;
}

/* Where the reading of a thread state's frames stands. */
struct chain {
	struct uw_py_reader *reader;
	struct uw_names *names;
	unsigned long frame;
	unsigned long members[UW_PY_NR_FRAME];	/* of @frame */
	unsigned long last_code;		/* that of the name before, or 0 */
	unsigned long last_instruction;
};

/* A fault is slow, and the walk will be tried again with that page. */
static bool must_stop(const struct uw_py_reader *reader)
{
	return reader->is_full || reader->walk->absent;
}

static __always_inline bool read_frame(struct chain *chain)
{
	return uw_py_read(chain->reader->walk, chain->frame, chain->reader->py->frame,
			  chain->members, UW_PY_NR_FRAME);
}

static __always_inline bool is_entry(const struct chain *chain)
{
	return (u8)chain->members[UW_PY_FRAME_OWNER] >= chain->reader->py->entry_owner;
}

/* Return: %false if the current frame makes no sense. */
static __always_inline bool add_frame(struct chain *chain)
{
	unsigned long code = chain->members[UW_PY_FRAME_CODE] & ~UW_PY_TAG_BITS;
	unsigned long instruction = chain->members[UW_PY_FRAME_INSTRUCTION];
	struct uw_py_reader *reader = chain->reader;
	const struct uw_cpython *py = reader->py;
	struct uw_names *names = chain->names;
	struct uw_name *name = &names->at[names->nr];

	if (unlikely(code - reader->bias - py->shims.start < py->shims.size))
		return true;
	if (unlikely(names->nr == names->max)) {
		reader->is_full = true;
		return true;
	}
	if (unlikely(py->code_copies))
		instruction = uw_py_shared_instruction(reader, chain->frame, code, instruction);

	uw_set_name(name, UW_RUNTIME_CPYTHON, code, UW_UNPLACED);
	/* Recursion repeats a name. */
	if (unlikely(code == chain->last_code) && code && instruction == chain->last_instruction) {
		name->id = name[-1].id;
		name->detail = name[-1].detail;
	} else if (!uw_py_recall(reader, instruction, name) &&
		   !uw_py_identify(reader, instruction, name)) {
		return false;
	}
	chain->last_code = code;
	chain->last_instruction = instruction;
	names->nr++;
	return true;
}

/* Goes on from a frame that has been added, and past the simple ones that follow, up to @end. */
static __always_inline void go_on(struct chain *chain, unsigned long end)
{
	unsigned long next = chain->members[UW_PY_FRAME_PREVIOUS];

	chain->frame = next == end || !chain->reader->py->code_version ? next :
		       uw_py_recall_frames(chain->reader, chain->names, next, end);
	if (chain->frame != next)
		chain->last_code = 0;
}

static __always_inline void keep_run(struct chain *chain, unsigned int first, unsigned long anchor)
{
	anchor = (anchor & -sizeof(long)) | (chain->reader->is_full ? UW_PY_CUT : 0);
	for (; first < chain->names->nr; first++)
		chain->names->at[first].anchor = anchor;
}

static __always_inline void drop_run(struct chain *chain, unsigned int first)
{
	chain->names->nr = first;
	chain->last_code = 0;
}

static noinline void follow_entries(struct uw_py_reader *reader, struct uw_names *names,
				    unsigned long top)
{
	struct chain chain = { .reader = reader, .names = names, .frame = top };
	unsigned int first = names->nr;
	bool is_sound = true;

	for (; read_frame(&chain); go_on(&chain, 0)) {
		if (!is_entry(&chain)) {
			is_sound = is_sound && add_frame(&chain);
			continue;
		}

		if (is_sound)
			keep_run(&chain, first, chain.frame);
		else
			drop_run(&chain, first);
		if (must_stop(reader))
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
	bool is_at_entry = true;
	unsigned long last = 0;

	while (chain->frame != end) {
		if (!read_frame(chain))
			return false;

		last = chain->frame;
		is_at_entry = is_entry(chain);
		if (is_at_entry && !chain->reader->py->entry_has_code)
			return chain->members[UW_PY_FRAME_PREVIOUS] == end;
		if (chain->frame >= datastack[UW_PY_DATASTACK_TOP] &&
		    chain->frame < datastack[UW_PY_DATASTACK_LIMIT])
			chain->frame = chain->members[UW_PY_FRAME_PREVIOUS];
		else if (add_frame(chain))
			go_on(chain, end);
		else
			return false;
	}
	/*
	 * The outermost run ends at NULL. So may a frame that has yet to be linked, at once or by a
	 * stale link to a generator that has stopped.
	 */
	return is_at_entry && (end || !last || uw_py_is_running(chain->reader, last));
}

static noinline void follow_cframes(struct uw_py_reader *reader, struct uw_names *names,
				    unsigned long state, unsigned long cframe)
{
	unsigned long datastack[UW_PY_NR_DATASTACK], members[UW_PY_NR_CFRAME];
	struct chain chain = { .reader = reader, .names = names };
	const struct uw_cpython *py = reader->py;
	struct uw_walk *walk = reader->walk;
	unsigned int nr_empty = 0;

	if (!uw_py_read(walk, state, py->datastack, datastack, UW_PY_NR_DATASTACK) ||
	    !uw_py_read(walk, cframe, py->cframe, members, UW_PY_NR_CFRAME))
		return;

	while (!must_stop(reader)) {
		unsigned long outer = members[UW_PY_CFRAME_PREVIOUS];
		unsigned int first = names->nr;

		/* A new cframe may lack its link yet, and what is there may lead in a circle. */
		if (nr_empty > MAX_EMPTY_RUNS)
			return;

		chain.frame = members[UW_PY_CFRAME_FRAME];
		if (!uw_py_read(walk, outer, py->cframe, members, UW_PY_NR_CFRAME))
			return;

		if (add_run(&chain, members[UW_PY_CFRAME_FRAME], datastack))
			keep_run(&chain, first, cframe);
		else
			drop_run(&chain, first);
		nr_empty += first == names->nr;
		cframe = outer;
	}
}

/* Whether the current frame, of %UW_PY_LINK_NONE, is a generator's that is not running. */
static bool is_suspended(struct chain *chain)
{
	return chain->members[UW_PY_FRAME_OWNER] && !uw_py_is_running(chain->reader, chain->frame);
}

/*
 * On its way to the innermost generator, throw() links those that delegate to it, and runs no
 * evaluator for them. One that is just being resumed looks the same, so the top one is left out.
 * In 3.9 the chain ends in the last of them, and goes on with the frame that called throw().
 */
static noinline void follow_frames(struct uw_py_reader *reader, struct uw_names *names,
				   unsigned long top, bool is_only_interpreter)
{
	struct chain chain = { .reader = reader, .names = names, .frame = top };
	unsigned int first = names->nr, end = first, length = 0;
	bool calls_generator = true, is_passed = false, is_complete;
	unsigned long innermost = 0, impossible = 0;

	for (; read_frame(&chain); chain.frame = chain.members[UW_PY_FRAME_PREVIOUS]) {
		unsigned long *previous = &chain.members[UW_PY_FRAME_PREVIOUS];
		unsigned int at = names->nr;

		is_passed = (calls_generator || !*previous) && is_suspended(&chain);
		calls_generator = chain.members[UW_PY_FRAME_OWNER];
		if (is_passed && !*previous) {
			if (is_only_interpreter)
				*previous = uw_py_find_thrower(reader, length, &impossible);
			continue;
		}
		if (is_passed && chain.frame == top)
			continue;
		if (!add_frame(&chain) || names->nr == at)
			break;

		names->at[at].anchor = is_passed ? UW_PY_PASSED : 0;
		if (!is_passed) {
			innermost = innermost ?: chain.frame;
			end = names->nr;
			length++;
		}
	}

	names->nr = end;
	is_complete = is_only_interpreter && !chain.frame && !is_passed;
	if (length)
		names->at[first].anchor |= uw_py_gather_evidence(reader, innermost, length,
								 is_complete) & ~impossible;
}

/* Return: whether the thread has frames in @interpreter. */
static bool add_chain(struct uw_py_reader *reader, struct uw_names *names,
		      unsigned long interpreter, bool is_only)
{
	unsigned long id = 0, top, state = uw_py_find_thread(reader, interpreter, &top);
	unsigned int first = names->nr;

	if (!state)
		return false;

	/* Each interpreter counts its code by itself. */
	if (reader->py->code_version &&
	    !uw_read_heap(reader->walk, interpreter + reader->py->interpreter_id, &id))
		return false;
	reader->salt = uw_mix(reader->walk->seed, id);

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
	unsigned long interpreter, next, absent = walk->absent;
	unsigned int i, nr_chains = 0;

	names->end = UNWIND_USER_ROOT;
	/* This spares the threads of native libraries a search that would fail. */
	if (walk->end != UNWIND_USER_NOT_READY &&
	    uw_py_next_evaluator(&reader, 0) == walk->nr_frames)
		return;

	walk->absent = 0;
	if (!uw_read_heap(walk, reader.bias + reader.py->interpreters, &interpreter))
		interpreter = 0;
	for (i = 0; interpreter && i < MAX_INTERPRETERS && nr_chains < MAX_CHAINS; i++) {
		if (must_stop(&reader) ||
		    !uw_read_heap(walk, interpreter + reader.py->interpreter_next, &next))
			break;
		nr_chains += add_chain(&reader, names, interpreter, !i && !next);
		interpreter = next;
	}

	/* uw_cpython_place() makes a cut of this, once it is known where the native frames end. */
	if (walk->absent)
		names->end = UNWIND_USER_UNREADABLE;
	else if (reader.is_full || walk->budget < 0)
		names->end = UNWIND_USER_DEPTH_LIMIT;
	walk->absent = walk->absent ?: absent;
}
