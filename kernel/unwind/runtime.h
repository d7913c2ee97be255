/* SPDX-License-Identifier: GPL-2.0 */
/* What runtime.c shares with the runtimes. All that they read is the task's, and may be hostile. */
#ifndef _UNWIND_USER_UNWIND_RUNTIME_H
#define _UNWIND_USER_UNWIND_RUNTIME_H

#include <unwind_user/names.h>

#include "frame.h"

#define UW_COST_OF_FAULT	1024

/* On x86-64 and arm64, and not in the library. */
#define UW_WALKS_HOTSPOT	(UW_HAS_FRAME_RECORDS && !UW_WALKS_OWN_STACK)

/* A memo's reads ask for no page, since what it names may be gone. Return: %false. */
static __always_inline bool uw_pay_for_fault(struct uw_walk *walk)
{
	walk->budget -= UW_COST_OF_FAULT;
	return false;
}

/* Return: %false, for the read that has failed. */
static __always_inline bool uw_note_absent(struct uw_walk *walk, unsigned long address)
{
	walk->absent = address;
	return uw_pay_for_fault(walk);
}

/*
 * Reads eight bytes of the task's memory as it is now, even in a resumed walk, whose uw_read()
 * reads the stack as it was. Each read takes from the walk's budget, which so bounds every loop.
 */
static __always_inline bool uw_read_heap(struct uw_walk *walk, unsigned long address,
					 unsigned long *value)
{
	if (unlikely(--walk->budget < 0 || address > walk->user_end - sizeof(*value)))
		return false;
	return likely(uw_heap_fetch(walk, address, value)) || uw_note_absent(walk, address);
}

/*
 * Opening user memory costs more than reading it, so the hot paths follow pointers between one
 * uw_stack_open() and uw_stack_close(). They may read this far past what uw_heap_pointer() gives.
 */
#define UW_HEAP_REACH	BIT(20)

static __always_inline unsigned long uw_heap_pointer(const struct uw_walk *walk, unsigned long word)
{
	return uw_clip(word, walk->user_end - UW_HEAP_REACH);
}

/* Context: User memory is open, and the caller has checked @address and paid for the read. */
static __always_inline bool uw_peek(struct uw_walk *walk, unsigned long address,
				    unsigned long *value)
{
	uw_stack_read(walk, address, *value, absent);
	return true;

absent:
	return uw_note_absent(walk, address);
}

/* @hash begins as walk->seed, and has taken in all that the name's text depends on. */
static inline u64 uw_make_id(u64 hash)
{
	return UW_ID_TAG | (hash & UW_ID_BITS);
}

bool uw_copy_heap(struct uw_walk *walk, unsigned long address, void *to, size_t size);
bool uw_hash_heap(struct uw_walk *walk, unsigned long address, size_t size, u64 *hash);

/* Member by member, since compilers clear a whole structure with a slow string instruction. */
static __always_inline void uw_set_name(struct uw_name *name, enum uw_runtime_kind kind,
					unsigned long object, u16 frame)
{
	name->object = object;
	name->text = NULL;
	name->frame = frame;
	name->kind = kind;
}

/* The names of native frame @frame or of its callers are missing, so nothing may follow them. */
static inline void uw_cut_names(struct uw_names *names, unsigned int frame,
				enum unwind_user_end end)
{
	if (frame < names->nr_frames) {
		names->nr_frames = frame + 1;
		names->end = end;
	}
}

/* The parts of a name's text. The runtime fills them with UTF-8, cut short if need be. */
struct uw_spelling {
	char function[UW_TEXT_SIZE];
	char file[UW_TEXT_SIZE / 2];
	u32 line;		/* 0 for none */
};

/* hotspot_names.c: adds the names of the frames from names->nr_native on, each placed. */
void uw_hotspot_collect(struct uw_walk *walk, struct uw_names *names);
bool uw_hotspot_spell(struct uw_walk *walk, const struct uw_name *name, struct uw_spelling *to);

/* cpython.c: adds the names of all the thread's frames. Placing them reads no memory. */
void uw_cpython_collect(struct uw_walk *walk, struct uw_names *names);
void uw_cpython_place(struct uw_walk *walk, struct uw_names *names);
bool uw_cpython_spell(struct uw_walk *walk, const struct uw_name *name, struct uw_spelling *to);

#endif /* _UNWIND_USER_UNWIND_RUNTIME_H */
