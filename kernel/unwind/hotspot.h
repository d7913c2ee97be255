/* SPDX-License-Identifier: GPL-2.0 */
/* What the files about HotSpot share, among themselves and with user.c. */
#ifndef _UNWIND_USER_UNWIND_HOTSPOT_H
#define _UNWIND_USER_UNWIND_HOTSPOT_H

#include <unwind_user/opcode.h>

#include "runtime.h"

/* The limits that uw_hotspot_is_valid() sets, so that reads near a checked address are safe. */
#define UW_MAX_BLOB_FIELD	4096
#define UW_MAX_SLOT		32

/* Compiled code keeps SP aligned, and has a frame record at the top of its frame. */
#define UW_JAVA_ALIGNMENT	16
#define UW_RECORD_SIZE		16

/* What a frame is. Its mark's note is this, plus the aligned address in brackets. */
enum uw_note {
	UW_NOTE_INTERPRETER,	/* on its way into or out of a method */
	UW_NOTE_METHOD,		/* interpreted or native (the Method) */
	UW_NOTE_SITE,		/* compiled, at a call that the memo has had (the blob) */
	UW_NOTE_PLACE,		/* compiled, interrupted where the memo has had it (the blob) */
	UW_NOTE_CALL,		/* compiled, at a safepoint (the blob) */
	UW_NOTE_COMPILED,	/* compiled, anywhere (the blob) */
	UW_NOTE_STUB,		/* (the blob) */
	UW_NOTE_CALL_STUB,
};

#define UW_NOTE_MASK	7UL

/* A piece of the code cache: a compiled method, which HotSpot calls an nmethod, or stubs. */
struct uw_blob {
	unsigned long start;
	unsigned long code;
	unsigned long code_end;
	unsigned long frame_size;	/* in bytes, with the return address; or 0 */
	bool is_nmethod;
};

/* Where a compiled method has recorded which methods it is executing. */
struct uw_pc_desc {
	unsigned long pc;
	u32 scope;			/* an offset in the scopes' data, or 0 for none */
};

static inline const struct uw_hotspot *uw_jvm(const struct uw_walk *walk)
{
	return &walk->instances[UW_RUNTIME_HOTSPOT].runtime->hotspot;
}

static inline bool uw_has_jvm(const struct uw_walk *walk)
{
	return UW_WALKS_HOTSPOT && unlikely(walk->instances[UW_RUNTIME_HOTSPOT].runtime);
}

static inline bool uw_in_code_cache(const struct uw_walk *walk, unsigned long address)
{
	return address - walk->jvm.code < walk->jvm.code_size;
}

static inline bool uw_in_interpreter(const struct uw_walk *walk, unsigned long address)
{
	return address - walk->jvm.interpreter < walk->jvm.interpreter_size;
}

/* Such code lets its callees move SP, and finds its frame by the frame pointer alone. */
static inline bool uw_goes_by_fp(const struct uw_walk *walk, unsigned long return_address)
{
	return uw_in_interpreter(walk, return_address) ||
	       return_address == walk->jvm.call_stub_return;
}

static inline bool uw_in_blob(const struct uw_blob *blob, unsigned long address)
{
	return address >= blob->code && address < blob->code_end;
}

/* Reads an aligned field of up to four bytes, which may be the last of its page. */
static inline bool uw_read_field(struct uw_walk *walk, unsigned long address, u32 *value)
{
	unsigned long word;

	if (!uw_read_heap(walk, address & -sizeof(word), &word))
		return false;
	*value = word >> address % sizeof(word) * 8;
	return true;
}

/* For a read of the stack whose failure does not end the walk, and so has to be paid for. */
static inline bool uw_try_read(struct uw_walk *walk, unsigned long address, unsigned long *value)
{
	return (walk->budget >= 0 && uw_read(walk, address, value)) || uw_pay_for_fault(walk);
}

/* hotspot_code.c */
void uw_hotspot_begin(struct uw_walk *walk);
bool uw_may_have_successor(struct uw_walk *walk, unsigned int frame);
u64 uw_method_salt(struct uw_walk *walk);
bool uw_find_blob(struct uw_walk *walk, unsigned long address, struct uw_blob *blob);
bool uw_read_place(struct uw_walk *walk, unsigned long blob, struct uw_hotspot_place place,
		   unsigned long *address);
bool uw_find_pc_descs(struct uw_walk *walk, unsigned long blob, unsigned long pc,
		      struct uw_pc_desc *before, struct uw_pc_desc *after);
bool uw_decode_at(struct uw_walk *walk, unsigned long ip, struct uw_opcode *op);

/* hotspot_memo.c */
bool uw_remember_site(struct uw_walk *walk, const struct uw_blob *blob);
bool uw_recall_place(struct uw_walk *walk, struct uw_blob *blob);
void uw_hotspot_walk(struct uw_walk *walk);

/* One address may be both a return address and an interrupted instruction. */
static __always_inline u64 uw_site_key(const struct uw_walk *walk, unsigned long ip, bool exact)
{
	return walk->seed + (exact ? ~ip : ip);
}

static __always_inline struct uw_call_site *uw_site_set(struct uw_hotspot_memo *memo, u64 key)
{
	return memo->sites[key * GOLDEN_RATIO_64 >> (64 - UW_HOTSPOT_SET_BITS)];
}

static __always_inline struct uw_call_site *uw_find_site(struct uw_hotspot_memo *memo, u64 key)
{
	struct uw_call_site *set = uw_site_set(memo, key);

	return likely(set[0].key == key) ? &set[0] : set[1].key == key ? &set[1] : NULL;
}

/**
 * struct uw_hotspot_step - what has been found out about a frame in the code cache
 * @caller: its caller; the IP is 0 if that is not known
 * @note: for its mark
 * @end: why there is no caller, or no frame
 * @is_settled: wherever this instruction is interrupted, the frame is as it would be at a call
 */
struct uw_hotspot_step {
	struct uw_frame caller;
	unsigned long note;
	enum unwind_user_end end;
	bool is_settled;
};

/* hotspot_ahead.c: each fills in the caller of the current frame, if the code ahead shows it. */
void uw_ahead_in_interpreter(struct uw_walk *walk, struct uw_hotspot_step *step);
void uw_ahead_in_method(struct uw_walk *walk, const struct uw_blob *blob, bool is_native,
			struct uw_hotspot_step *step);
void uw_ahead_to_call(struct uw_walk *walk, const struct uw_blob *blob,
		      struct uw_hotspot_step *step);
void uw_ahead_in_stub(struct uw_walk *walk, const struct uw_blob *blob,
		      struct uw_hotspot_step *step);

/* hotspot.c */
bool uw_hotspot_claims(struct uw_walk *walk);
bool uw_hotspot_step(struct uw_walk *walk, struct uw_hotspot_step *step);

#endif /* _UNWIND_USER_UNWIND_HOTSPOT_H */
