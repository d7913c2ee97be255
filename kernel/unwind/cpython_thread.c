// SPDX-License-Identifier: GPL-2.0
/*
 * Finds a thread's own state, whoever holds the GIL. Each state has its thread's pthread_self(),
 * which survives fork(), and which every C library keeps at or just below the thread pointer. So
 * nothing needs to be known of the library's thread-local storage.
 */
#include "cpython.h"

#define MAX_THREADS	8192

static bool is_own(const struct uw_py_reader *reader, unsigned long id)
{
	return reader->walk->thread_pointer - id <= reader->py->thread_id_reach;
}

/*
 * Return: the innermost frame or cframe of a @state that is this thread's, is still in the list
 * that begins with @head, and runs Python; or 0. The state for a new thread has its creator's ID
 * at first, but no frames.
 */
static unsigned long top_of(struct uw_py_reader *reader, unsigned long state, unsigned long head)
{
	unsigned long members[UW_PY_NR_THREAD], top, below;
	const struct uw_cpython *py = reader->py;
	struct uw_walk *walk = reader->walk;
	u16 previous;

	if (!uw_py_read(walk, state, py->thread, members, UW_PY_NR_THREAD) ||
	    !is_own(reader, members[UW_PY_THREAD_ID]))
		return 0;
	if (members[UW_PY_THREAD_PREV] &&
	    !uw_py_read(walk, members[UW_PY_THREAD_PREV], &py->thread[UW_PY_THREAD_NEXT], &head, 1))
		return 0;
	if (head != state)
		return 0;

	top = members[UW_PY_THREAD_TOP];
	if (py->link == UW_PY_LINK_NONE)
		return top;

	/* An idle state may point to a root of its own. */
	previous = py->link == UW_PY_LINK_CFRAME ? py->cframe[UW_PY_CFRAME_PREVIOUS] :
						   py->frame[UW_PY_FRAME_PREVIOUS];
	return uw_py_read(walk, top, &previous, &below, 1) && below ? top : 0;
}

static unsigned long search(struct uw_py_reader *reader, unsigned long head, unsigned long *top)
{
	unsigned long members[UW_PY_THREAD_ID + 1], state = head;
	unsigned int i;

	for (i = 0; i < MAX_THREADS; i++, state = members[UW_PY_THREAD_NEXT]) {
		if (!uw_py_read(reader->walk, state, reader->py->thread, members,
				ARRAY_SIZE(members)))
			break;
		*top = is_own(reader, members[UW_PY_THREAD_ID]) ? top_of(reader, state, head) : 0;
		if (*top)
			return state;
	}
	return 0;
}

/* Return: the state with which the thread runs Python in @interpreter, or 0. */
unsigned long uw_py_find_thread(struct uw_py_reader *reader, unsigned long interpreter,
				unsigned long *top)
{
	struct uw_walk *walk = reader->walk;
	u64 key = uw_mix(uw_mix(walk->seed, interpreter), walk->thread_pointer);
	unsigned long head, state, absent = walk->absent;
	struct uw_py_known_thread *known;

	if (!uw_read_heap(walk, interpreter + reader->py->interpreter_threads, &head))
		return 0;
	if (!walk->memo)
		return search(reader, head, top);

	known = &walk->memo->cpython.threads[key % ARRAY_SIZE(walk->memo->cpython.threads)];
	if (known->key == key) {
		*top = top_of(reader, known->state, head);
		if (*top)
			return known->state;
		/* It may have been freed. */
		walk->absent = absent;
	}

	state = search(reader, head, top);
	if (state)
		*known = (struct uw_py_known_thread){ key, state };
	return state;
}
