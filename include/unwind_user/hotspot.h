/* SPDX-License-Identifier: GPL-2.0 */
/* What the converter says of a HotSpot JVM, and what walks keep of one. */
#ifndef _UNWIND_USER_HOTSPOT_H
#define _UNWIND_USER_HOTSPOT_H

#include <unwind_user/port.h>

#define UW_HOTSPOT_ABSENT	0xffff

/**
 * struct uw_hotspot_place - how to find a part of a code blob; either field may be absent
 * @pointer: the blob's field that points to the part; if absent, the blob's own address is taken
 * @offset: its field of 32 bits that is added to that
 */
struct uw_hotspot_place {
	u16 pointer;
	u16 offset;
};

/* Each u16 is the size of one of HotSpot's types, or the offset of its field of that name. */
struct uw_hotspot {
	/* The addresses of variables */
	u64 low_bound, high_bound, heaps;	/* of CodeCache */
	u64 interpreter;			/* a StubQueue */
	u64 call_stub_return_address;
	u64 debug_non_safepoints;

	struct { u16 len, data; } array;
	struct { u16 low, high, segmap, log2_segment_size; } heap;
	struct { u16 size, used; } block;
	struct { u16 stub_buffer, buffer_limit; } queue;
	struct {
		u16 name, header_size, frame_complete_offset, frame_size, oop_maps;
		struct uw_hotspot_place code, code_end;
	} blob;
	struct {
		u16 size, method, compile_id, orig_pc_offset, osr_entry_point;
		struct uw_hotspot_place stubs, deopt_handler, deopt_mh_handler;
		struct uw_hotspot_place metadata, scopes_data, scopes_pcs, scopes_pcs_end;
	} nmethod;
	struct { u16 size, pc_offset, scope_decode_offset; } pc_desc;
	struct { u16 const_method, access_flags; } method;
	struct { u16 constants, name_index; } const_method;
	struct { u16 size, pool_holder; } pool;
	struct { u16 name; } klass;
	struct { u16 refcount, length, body; } symbol;

	/* In words below an interpreted frame's frame pointer */
	struct { u8 sender_sp, last_sp, method; } slot;
	/* The registers in which code passes these on, by DWARF number */
	struct { u8 sender_sp, exception_pc; } reg;
	/* How many of the lowest byte values the numbers in scope descriptions leave out */
	u8 excluded_bytes;
	/* The addresses of counters, or 0: of freed chunks of metadata, and of redefinitions */
	u64 nr_freed, nr_redefined;
	/* Likewise, of one that moves before a compiled method is freed; and its first value */
	u64 sweep, first_sweep;
};

#define UW_HOTSPOT_MAX_HEAPS	3

/**
 * struct uw_hotspot_state - what a walk has read of its JVM
 * @code: the start of the code cache
 * @code_size: its size, or 0 if it has none yet
 * @interpreter: the start of the interpreter
 * @interpreter_size: its size
 * @call_stub_return: where Java code returns to native code
 * @is_unreadable: these could not be read
 * @nr_decoded: how many instructions the walk has looked at
 * @nr_heaps: how many of @heaps have been read; they are not until a blob is looked for
 * @heaps: the parts of the code cache
 * @nr_freed: the JVM's count of freed metadata when the stack was copied, or 0 if that is not known
 * @nr_sweeps: likewise, how far its counter of sweeps through the code cache had moved
 * @method_salt: while names are collected, from uw_method_salt()
 */
struct uw_hotspot_state {
	unsigned long code;
	unsigned long code_size;
	unsigned long interpreter;
	unsigned long interpreter_size;
	unsigned long call_stub_return;
	bool is_unreadable;
	unsigned int nr_decoded;
	unsigned int nr_heaps;
	struct uw_code_heap {
		unsigned long low;
		unsigned long segmap;
		u32 size;
		u8 log2_segment_size;
	} heaps[UW_HOTSPOT_MAX_HEAPS];
	unsigned long nr_freed;
	unsigned long nr_sweeps;
	u64 method_salt;
};

#define UW_HOTSPOT_SET_BITS	9
#define UW_HOTSPOT_NR_SCOPES	2048

/**
 * struct uw_call_site - a return address in a compiled method, or an interrupted instruction
 * @key: from uw_site_key(); of an instruction of the interpreter's, nothing else is kept
 * @blob: the method's distance from the start of the code cache
 * @stamp: tells it from any other that is put in its place
 * @first_scope: what the memo's count of scopes was when this site's were added
 * @frame_words: the size of its frame
 * @nr_scopes: the method and those inlined here; 0 if they have not been looked for
 */
struct uw_call_site {
	u64 key;
	u32 blob;
	u32 stamp;
	u32 first_scope;
	u16 frame_words;
	u16 nr_scopes;
};

/* @scopes is a ring, to which @nr_scopes have been added in all. */
struct uw_hotspot_memo {
	struct uw_call_site sites[1 << UW_HOTSPOT_SET_BITS][2];
	struct uw_scope {
		u64 id;
		unsigned long method;
	} scopes[UW_HOTSPOT_NR_SCOPES];
	u32 nr_scopes;
	struct uw_known_method {
		u64 key;
		u64 id;
	} methods[1 << UW_HOTSPOT_SET_BITS][2];
};

#endif /* _UNWIND_USER_HOTSPOT_H */
