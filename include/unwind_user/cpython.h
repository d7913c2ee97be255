/* SPDX-License-Identifier: GPL-2.0 */
/* What the converter says of a CPython. */
#ifndef _UNWIND_USER_CPYTHON_H
#define _UNWIND_USER_CPYTHON_H

#include <unwind_user/port.h>

#define UW_PY_NR_EVALUATORS	4
/* The word at any offset in the arrays of &struct uw_cpython ends below this. */
#define UW_PY_MAX_OFFSET	512

/* What ties Python's frames to native ones. A run is the frames that one native frame executes. */
enum uw_py_link {
	UW_PY_LINK_NONE,	/* a run is one frame, and only their order tells */
	UW_PY_LINK_CFRAME,	/* a list on the native stack has each run's innermost frame */
	UW_PY_LINK_ENTRY,	/* each run ends in an entry frame, which is on the native stack */
	UW_PY_NR_LINKS
};

/* The formats of a line table, by CPython's names. */
enum uw_py_lines {
	UW_PY_LINES_LNOTAB,
	UW_PY_LINES_LINETABLE,
	UW_PY_LINES_LOCATIONS,
	UW_PY_NR_LINES
};

/* The members that are read together. Those of 32 bits or less need not begin a word. */
enum {
	UW_PY_THREAD_NEXT,
	UW_PY_THREAD_ID,		/* pthread_self() */
	UW_PY_THREAD_PREV,
	UW_PY_THREAD_TOP,		/* the innermost frame, or the innermost cframe */
	UW_PY_NR_THREAD
};

enum { UW_PY_DATASTACK_TOP, UW_PY_DATASTACK_LIMIT, UW_PY_NR_DATASTACK };
enum { UW_PY_CFRAME_FRAME, UW_PY_CFRAME_PREVIOUS, UW_PY_NR_CFRAME };

enum {
	UW_PY_FRAME_PREVIOUS,
	UW_PY_FRAME_CODE,
	UW_PY_FRAME_INSTRUCTION,	/* a pointer; with %UW_PY_LINK_NONE, an int */
	UW_PY_FRAME_OWNER,		/* a byte; with %UW_PY_LINK_NONE, its generator or NULL */
	UW_PY_NR_FRAME
};

enum {
	UW_PY_CODE_TYPE,
	UW_PY_CODE_SIZE,		/* in instructions; not with %UW_PY_LINK_NONE */
	UW_PY_CODE_NAME,
	UW_PY_CODE_FILE,
	UW_PY_CODE_LINES,
	UW_PY_CODE_FIRST_LINE,		/* an int */
	UW_PY_NR_CODE
};

enum { UW_PY_STRING_LENGTH, UW_PY_STRING_STATE, UW_PY_NR_STRING };

struct uw_py_range {
	u64 start;
	u64 size;
};

/**
 * struct uw_cpython - addresses in one build, and the offsets of its structures' members
 * @interpreters: where the pointer to the first interpreter is
 * @code_type: PyCode_Type
 * @evaluators: the native code that executes runs; unused ranges come last, and are empty
 * @shims: code objects here are the interpreter's own, and no part of the program
 * @interpreter_next: in an interpreter, the next
 * @interpreter_id: its number; only with @code_version
 * @interpreter_threads: and its first thread state
 * @thread: in a thread state
 * @datastack: likewise, the free part of its stack of frames; only with %UW_PY_LINK_CFRAME
 * @cframe: in a cframe; likewise
 * @frame: in a frame
 * @code: in a code object
 * @string: in a string
 * @code_bytecode: where a code object's instructions begin
 * @code_version: in a code object, 32 bits that are 0 or no other of its interpreter has had; or 0
 * @code_copies: in a code object, the array of the threads' own bytecode; or 0
 * @frame_copy: in a frame, the int that says which of those it runs
 * @frame_state: in a frame, a byte; only with %UW_PY_LINK_NONE or @entry_has_code
 * @type_name: in a type, the pointer to its name
 * @bytes_size: in a bytes object
 * @bytes_data: likewise
 * @string_hash: in a string
 * @ascii_data: where the characters of a compact ASCII string begin
 * @string_data: those of another compact string; in the remaining ones, a pointer to them
 * @thread_id_reach: how far below the thread pointer pthread_self() may lie
 * @kind_shift: the bit of a string's state at which its kind, compact and ascii begin
 * @entry_owner: the lowest owner that marks an entry frame, the last of its run
 * @entry_has_code: that is a frame of the program, and not one that was added
 * @running: the @frame_state of a frame that is certain to be executing
 * @link: an &enum uw_py_link
 * @lines: an &enum uw_py_lines
 */
struct uw_cpython {
	u64 interpreters;
	u64 code_type;
	struct uw_py_range evaluators[UW_PY_NR_EVALUATORS];
	struct uw_py_range shims;
	u16 interpreter_next;
	u16 interpreter_id;
	u16 interpreter_threads;
	u16 thread[UW_PY_NR_THREAD];
	u16 datastack[UW_PY_NR_DATASTACK];
	u16 cframe[UW_PY_NR_CFRAME];
	u16 frame[UW_PY_NR_FRAME];
	u16 code[UW_PY_NR_CODE];
	u16 string[UW_PY_NR_STRING];
	u16 code_bytecode;
	u16 code_version;
	u16 code_copies;
	u16 frame_copy;
	u16 frame_state;
	u16 type_name;
	u16 bytes_size;
	u16 bytes_data;
	u16 string_hash;
	u16 ascii_data;
	u16 string_data;
	u16 thread_id_reach;
	u8 kind_shift;
	u8 entry_owner;
	u8 entry_has_code;
	u8 running;
	u8 link;
	u8 lines;
};

/* Where a thread's state was last found. */
struct uw_py_known_thread {
	u64 key;
	unsigned long state;
};

/*
 * An instruction's name, for as long as so many pairs of words of its table and strings hash to
 * @check. With no pairs of the strings, the code's version and their own hashes stand for them.
 */
struct uw_py_known_name {
	u64 key;
	u64 check;
	u64 id;
	u32 line;
	u16 nr_table_pairs;
	u8 nr_name_pairs;
	u8 nr_file_pairs;
};

#define UW_PY_SET_BITS	9

struct uw_cpython_memo {
	struct uw_py_known_thread threads[256];
	struct uw_py_known_name names[1 << UW_PY_SET_BITS][2];
};

#endif /* _UNWIND_USER_CPYTHON_H */
