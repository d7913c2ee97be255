// SPDX-License-Identifier: GPL-2.0
/*
 * The layout of each version's structures, which is the same on x86-64 and arm64.
 * tools/testing/host/runtimes/cpython_layout.c holds it against the real headers.
 */
#include "cpython.h"

#define OLDEST_MINOR		9
#define FIRST_PUBLISHED_MINOR	13
#define COOKIE			"xdebugpy"

#define WORD			sizeof(u64)
/* Of a string's state: whether it is interned comes first, in a whole byte if there is no GIL. */
#define KIND_SHIFT		2
#define FREE_THREADED_KIND_SHIFT 8
#define FRAME_OWNED_BY_C	3

#define COMMON_BEFORE_3_13							\
	.string = { [UW_PY_STRING_LENGTH] = 16, [UW_PY_STRING_STATE] = 32 },	\
	.kind_shift = KIND_SHIFT, .type_name = 24, .bytes_size = 16, .bytes_data = 32,	\
	.string_hash = 24

#define THREAD(top, id) \
	{ [UW_PY_THREAD_NEXT] = 8, [UW_PY_THREAD_TOP] = top, [UW_PY_THREAD_ID] = id }
#define FRAME(previous, code, instruction, owner)				\
	{ [UW_PY_FRAME_PREVIOUS] = previous, [UW_PY_FRAME_CODE] = code,		\
	  [UW_PY_FRAME_INSTRUCTION] = instruction, [UW_PY_FRAME_OWNER] = owner }
#define CODE(name, file, lines, first_line)						\
	{ [UW_PY_CODE_TYPE] = 8, [UW_PY_CODE_SIZE] = 16, [UW_PY_CODE_NAME] = name,	\
	  [UW_PY_CODE_FILE] = file, [UW_PY_CODE_LINES] = lines,				\
	  [UW_PY_CODE_FIRST_LINE] = first_line }

/* The versions that publish nothing. The sizes are those of the types, and tell forks apart. */
static const struct fixed_layout {
	u16 code_size;
	u16 frame_size;
	struct uw_cpython py;
} fixed_layouts[FIRST_PUBLISHED_MINOR - OLDEST_MINOR] = {
	[9 - OLDEST_MINOR] = { 176, 368, {
		COMMON_BEFORE_3_13, .ascii_data = 48, .string_data = 72,
		.link = UW_PY_LINK_NONE, .lines = UW_PY_LINES_LNOTAB,
		.interpreters = 32, .interpreter_threads = 8, .thread = THREAD(24, 176),
		.frame = FRAME(24, 32, 104, 96), .code = CODE(112, 104, 120, 40),
		.frame_state = 116, .running = true,	/* f_executing */
	} },
	[10 - OLDEST_MINOR] = { 176, 360, {
		COMMON_BEFORE_3_13, .ascii_data = 48, .string_data = 72,
		.link = UW_PY_LINK_NONE, .lines = UW_PY_LINES_LINETABLE,
		.interpreters = 32, .interpreter_threads = 8, .thread = THREAD(24, 176),
		.frame = FRAME(24, 32, 96, 88), .code = CODE(112, 104, 120, 40),
		.frame_state = 83, .running = 0xff,	/* the sign of f_stackdepth */
	} },
	[11 - OLDEST_MINOR] = { 184, 120, {
		COMMON_BEFORE_3_13, .ascii_data = 48, .string_data = 72,
		.link = UW_PY_LINK_CFRAME, .lines = UW_PY_LINES_LOCATIONS,
		.interpreters = 40, .interpreter_threads = 16, .thread = THREAD(56, 152),
		.datastack = { 304, 312 }, .cframe = { 8, 16 },
		/* The flag is_entry serves as the owner. */
		.frame = FRAME(48, 32, 56, 68), .entry_owner = true, .entry_has_code = true,
		.frame_state = 69,	/* the real owner, which is 0 unless that is a generator */
		.code = CODE(128, 112, 136, 72), .code_bytecode = 184,
	} },
	[12 - OLDEST_MINOR] = { 192, 120, {
		COMMON_BEFORE_3_13, .ascii_data = 40, .string_data = 56,
		.link = UW_PY_LINK_CFRAME, .lines = UW_PY_LINES_LOCATIONS,
		.interpreters = 40, .interpreter_threads = 72, .thread = THREAD(56, 136),
		.datastack = { 240, 248 }, .cframe = { 0, 8 },
		.frame = FRAME(8, 0, 56, 70), .entry_owner = FRAME_OWNED_BY_C,
		.code = CODE(128, 112, 136, 68), .code_bytecode = 192,
		.code_version = 92, .interpreter_id = 8,
	} },
};

/*
 * _Py_DebugOffsets begins _PyRuntime. It is an array of words in groups, one for each structure.
 * Each minor version moves the groups, but has so far kept the order within them.
 */
enum { HEAD_VERSION = 1, HEAD_FREE_THREADED, HEAD_INTERPRETERS = 5 };
enum { HEAD_INTERPRETER_ID = 7, HEAD_INTERPRETER_NEXT, HEAD_INTERPRETER_THREADS };
enum { THREAD_PREV = 1, THREAD_NEXT, THREAD_FRAME = 4 };
enum { FRAME_PREVIOUS = 1, FRAME_CODE, FRAME_INSTRUCTION, FRAME_OWNER = 5, FRAME_COPY = 7 };
enum { CODE_FILE = 1, CODE_QUALNAME = 3, CODE_LINES, CODE_FIRST_LINE };
enum { CODE_LOCALS_NAMES = 7, CODE_BYTECODE = 9, CODE_COPIES };
enum { OBJECT_TYPE = 1, OBJECT_TYPE_NAME = 3 };
enum { BYTES_SIZE = 1, BYTES_DATA };
enum { STRING_STATE = 1, STRING_LENGTH, STRING_ASCII_SIZE };

#define NR_PUBLISHED_WORDS	96

static const struct groups {
	u8 thread, thread_id, frame, code, object, bytes, string;
	bool may_be_free_threaded;
} published_groups[] = {
	[13 - FIRST_PUBLISHED_MINOR] = { 19, 24, 28, 34, 44, 64, 67 },
	[14 - FIRST_PUBLISHED_MINOR] = { 22, 27, 31, 39, 50, 74, 77, true },
	[15 - FIRST_PUBLISHED_MINOR] = { 22, 30, 39, 47, 58, 86, 89 },
};

static const char unknown_layout[] = "its structures are not those of its version";

/* tp_basicsize follows tp_name. */
static bool has_size(const struct elf_file *file, const struct uw_cpython *py, const char *type,
		     u64 wanted)
{
	GElf_Sym symbol;
	u64 size;

	return elf_file_export(file, type, &symbol) &&
	       elf_file_read_at(file, symbol.st_value + py->type_name + WORD, WORD, &size) &&
	       le64toh(size) == wanted;
}

static const char *take_fixed(const struct elf_file *file, const struct fixed_layout *layout,
			      struct uw_cpython *py)
{
	*py = layout->py;
	return has_size(file, py, "PyCode_Type", layout->code_size) &&
	       has_size(file, py, "PyFrame_Type", layout->frame_size) ? NULL : unknown_layout;
}

static void take_offsets(const u16 *head, const struct groups *groups, struct uw_cpython *py)
{
	const u16 *thread = head + groups->thread, *frame = head + groups->frame;
	const u16 *code = head + groups->code, *object = head + groups->object;
	const u16 *bytes = head + groups->bytes, *string = head + groups->string;

	*py = (struct uw_cpython){
		.link = UW_PY_LINK_ENTRY,
		.lines = UW_PY_LINES_LOCATIONS,
		.entry_owner = FRAME_OWNED_BY_C,
		.kind_shift = KIND_SHIFT,
		.interpreters = head[HEAD_INTERPRETERS],
		.interpreter_next = head[HEAD_INTERPRETER_NEXT],
		.interpreter_threads = head[HEAD_INTERPRETER_THREADS],
		.thread = {
			[UW_PY_THREAD_NEXT] = thread[THREAD_NEXT],
			[UW_PY_THREAD_ID] = head[groups->thread_id],
			[UW_PY_THREAD_PREV] = thread[THREAD_PREV],
			[UW_PY_THREAD_TOP] = thread[THREAD_FRAME],
		},
		.frame = FRAME(frame[FRAME_PREVIOUS], frame[FRAME_CODE], frame[FRAME_INSTRUCTION],
			       frame[FRAME_OWNER]),
		.code = {
			[UW_PY_CODE_TYPE] = object[OBJECT_TYPE],
			/* Every object of variable size has it in the same place. */
			[UW_PY_CODE_SIZE] = bytes[BYTES_SIZE],
			[UW_PY_CODE_NAME] = code[CODE_QUALNAME],
			[UW_PY_CODE_FILE] = code[CODE_FILE],
			[UW_PY_CODE_LINES] = code[CODE_LINES],
			[UW_PY_CODE_FIRST_LINE] = code[CODE_FIRST_LINE],
		},
		.code_bytecode = code[CODE_BYTECODE],
		.string = {
			[UW_PY_STRING_LENGTH] = string[STRING_LENGTH],
			[UW_PY_STRING_STATE] = string[STRING_STATE],
		},
		.string_hash = string[STRING_LENGTH] + WORD,
		.ascii_data = string[STRING_ASCII_SIZE],
		/* Other strings add the length and the address of their UTF-8. */
		.string_data = string[STRING_ASCII_SIZE] + 2 * WORD,
		.type_name = object[OBJECT_TYPE_NAME],
		.bytes_size = bytes[BYTES_SIZE],
		.bytes_data = bytes[BYTES_DATA],
	};
	if (head[HEAD_FREE_THREADED]) {
		py->code_copies = code[CODE_COPIES];
		py->frame_copy = frame[FRAME_COPY];
		py->kind_shift = FREE_THREADED_KIND_SHIFT;
	} else {
		/* It is not published, but comes just before one that is. */
		py->code_version = code[CODE_LOCALS_NAMES] - sizeof(u32);
		py->interpreter_id = head[HEAD_INTERPRETER_ID];
	}
}

static const char *take_published(const struct elf_file *file, u32 version, u64 runtime_state,
				  const struct groups *groups, struct uw_cpython *py)
{
	u64 words[NR_PUBLISHED_WORDS];
	u16 offsets[NR_PUBLISHED_WORDS];

	if (!elf_file_read_at(file, runtime_state, sizeof(words), words) ||
	    memcmp(words, COOKIE, WORD) || le64toh(words[HEAD_VERSION]) != version)
		return "it does not publish its offsets";
	if (words[HEAD_FREE_THREADED] && !groups->may_be_free_threaded)
		return "its free-threaded build is not supported";

	for (size_t i = 0; i < NR_PUBLISHED_WORDS; i++)
		offsets[i] = min_t(u64, le64toh(words[i]), U16_MAX);
	take_offsets(offsets, groups, py);

	/* A patch release that added a word would move the groups after it. */
	if (py->interpreters == U16_MAX || py->interpreter_next == U16_MAX ||
	    py->interpreter_threads == U16_MAX ||
	    !has_size(file, py, "PyCode_Type", py->code_bytecode))
		return unknown_layout;
	return NULL;
}

const char *cpython_find_layout(const struct elf_file *file, u32 version, u64 runtime_state,
				struct uw_cpython *py)
{
	unsigned int minor = CPYTHON_MINOR(version);
	const char *reason;

	if (version >> 24 != 3 || minor < OLDEST_MINOR ||
	    minor >= FIRST_PUBLISHED_MINOR + ARRAY_SIZE(published_groups))
		return "this version is not known";

	if (minor < FIRST_PUBLISHED_MINOR)
		reason = take_fixed(file, &fixed_layouts[minor - OLDEST_MINOR], py);
	else
		reason = take_published(file, version, runtime_state,
					&published_groups[minor - FIRST_PUBLISHED_MINOR], py);
	if (reason)
		return reason;

	py->interpreters += runtime_state;
	return has_size(file, py, "PyBytes_Type", py->bytes_data + 1) &&
	       has_size(file, py, "PyUnicode_Type", py->string_data + WORD) ? NULL : unknown_layout;
}
