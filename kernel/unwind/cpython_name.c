// SPDX-License-Identifier: GPL-2.0
/*
 * Makes a frame's ID, and its text. Freed code, strings and tables give their addresses to the
 * next of their size at once, so the ID goes by the characters and the line, and by no address.
 */
#include "cpython.h"

#define INSTRUCTION_SIZE	2
/* A string's state, from the descriptor's kind_shift on. The kind is the size of a character. */
#define STATE_KIND		7
#define STATE_COMPACT		BIT(3)
#define STATE_ASCII		BIT(4)
#define REPLACEMENT		0xfffd

/* Of characters, since each takes a byte at least. */
#define MAX_FUNCTION		UW_TEXT_SIZE
#define MAX_FILE		(UW_TEXT_SIZE / 2)

enum part { BEGINNING, END };

struct string {
	unsigned long data;
	unsigned long length;
	unsigned int kind;
	bool is_compact;
};

/* Finds as much of a string as a text can show: a function's beginning, or a file's end. */
static bool open_string(struct uw_py_reader *reader, unsigned long object, enum part part,
			struct string *string)
{
	unsigned long members[UW_PY_NR_STRING], state, data;
	const struct uw_cpython *py = reader->py;

	if (!uw_py_read(reader->walk, object, py->string, members, UW_PY_NR_STRING))
		return false;

	state = members[UW_PY_STRING_STATE] >> py->kind_shift;
	string->kind = state & STATE_KIND;
	string->is_compact = state & STATE_COMPACT;
	if (likely(string->is_compact))
		string->data = object + (state & STATE_ASCII ? py->ascii_data : py->string_data);
	else if (uw_read_heap(reader->walk, object + py->string_data, &data))
		string->data = data;
	else
		return false;

	string->length = min_t(unsigned long, members[UW_PY_STRING_LENGTH],
			       part == END ? MAX_FILE : MAX_FUNCTION);
	if (part == END)
		string->data += (members[UW_PY_STRING_LENGTH] - string->length) * string->kind;
	return string->kind == 1 || string->kind == 2 || string->kind == 4;
}

/* Return: the size of the object up to the string's end; 0 if that is elsewhere; or -1. */
static long hash_string(struct uw_py_reader *reader, unsigned long object, enum part part,
			u64 *hash)
{
	struct string string;
	unsigned long size;

	if (!open_string(reader, object, part, &string))
		return -1;

	size = string.length * string.kind;
	*hash = uw_mix(*hash, string.kind);
	if (!uw_hash_heap(reader->walk, string.data, size, hash))
		return -1;
	return string.is_compact ? min(string.data + size - object, UW_HEAP_REACH) : 0;
}

/* A program that embeds the library may have a copy of the type, which then replaces it. */
static noinline bool adopt_code_type(struct uw_py_reader *reader, unsigned long type)
{
	unsigned long name, wanted;

	if (!type || !uw_read_heap(reader->walk, type + reader->py->type_name, &name) ||
	    !uw_read_heap(reader->walk, reader->code_type + reader->py->type_name, &wanted) ||
	    name != wanted)
		return false;

	reader->code_type = type;
	return true;
}

/*
 * Without the GIL, each thread specialises a copy of the bytecode.
 * Return: where the @instruction of a @frame is in the bytecode of its @code itself, or 0.
 */
unsigned long uw_py_shared_instruction(struct uw_py_reader *reader, unsigned long frame,
				       unsigned long code, unsigned long instruction)
{
	unsigned long copies, index, nr, bytecode;
	const struct uw_cpython *py = reader->py;
	struct uw_walk *walk = reader->walk;

	if (!uw_py_read(walk, frame, &py->frame_copy, &index, 1))
		return 0;

	index = (u32)index;
	if (!index)
		return instruction;

	/* The array begins with its size. */
	if (!uw_read_heap(walk, code + py->code_copies, &copies) ||
	    !uw_read_heap(walk, copies, &nr) || index >= nr ||
	    !uw_read_heap(walk, copies + (index + 1) * sizeof(long), &bytecode))
		return 0;
	return instruction - bytecode + code + py->code_bytecode;
}

/**
 * uw_py_identify() - give a name its ID and its line
 * @reader: the collection
 * @instruction: the frame's %UW_PY_FRAME_INSTRUCTION
 * @name: with the frame's code as its object
 *
 * Return: %false if that is no code, or the instruction is not in it.
 */
bool uw_py_identify(struct uw_py_reader *reader, unsigned long instruction, struct uw_name *name)
{
	const struct uw_cpython *py = reader->py;
	struct uw_walk *walk = reader->walk;
	unsigned long code[UW_PY_NR_CODE];
	struct uw_py_extents extents;
	u64 hash = walk->seed;
	long index, used = 0;

	if (!uw_py_read(walk, name->object, py->code, code, UW_PY_NR_CODE) ||
	    (code[UW_PY_CODE_TYPE] != reader->code_type &&
	     !adopt_code_type(reader, code[UW_PY_CODE_TYPE])))
		return false;

	/* A frame that has not begun may stand one before its first instruction. */
	if (py->link == UW_PY_LINK_NONE) {
		index = (s32)instruction;
	} else {
		index = (long)(instruction - name->object - py->code_bytecode) / INSTRUCTION_SIZE;
		if (index < -1 || index > (s32)code[UW_PY_CODE_SIZE])
			return false;
	}

	name->detail = code[UW_PY_CODE_FIRST_LINE];
	if (index >= 0)
		used = uw_py_find_line(reader, code[UW_PY_CODE_LINES], index, &name->detail);
	if (used < 0)
		return false;

	extents.table = py->bytes_data + used;
	extents.file = hash_string(reader, code[UW_PY_CODE_FILE], END, &hash);
	if (extents.file < 0)
		return false;
	extents.name = hash_string(reader, code[UW_PY_CODE_NAME], BEGINNING, &hash);
	if (extents.name < 0)
		return false;

	name->id = uw_make_id(uw_mix(hash, name->detail));
	uw_py_remember(reader, instruction, name, &extents);
	return true;
}

/* Return: how many bytes of UTF-8 the character at @index gives; 0 if it cannot be read. */
static size_t encode(struct uw_walk *walk, const struct string *string, size_t index, u8 *bytes)
{
	size_t size, i;
	u32 point = 0;

	if (!uw_copy_heap(walk, string->data + index * string->kind, &point, string->kind))
		return 0;

	/* A NUL would end the text, and terminals obey the second set of controls too. */
	if (!point || (point >= 0x80 && point < 0xa0))
		point = '?';
	/* Surrogates stand for the bytes of a file's name that were not UTF-8. */
	if ((point >= 0xd800 && point < 0xe000) || point > 0x10ffff)
		point = REPLACEMENT;

	size = 1 + (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
	for (i = size - 1; i; i--, point >>= 6)
		bytes[i] = 0x80 | (point & 0x3f);
	bytes[0] = size == 1 ? point : 0xff00 >> size | point;
	return size;
}

/* Writes the whole characters that fit in @room bytes, and a NUL. */
static bool spell_string(struct uw_py_reader *reader, unsigned long object, enum part part,
			 char *text, size_t room)
{
	struct string string;
	size_t used = 0, i;

	if (!open_string(reader, object, part, &string))
		return false;

	for (i = 0; i < string.length; i++) {
		u8 bytes[4];
		size_t size = encode(reader->walk, &string,
				     part == END ? string.length - 1 - i : i, bytes);

		if (!size)
			return false;
		if (size > room - used)
			break;
		memcpy(text + (part == END ? room - used - size : used), bytes, size);
		used += size;
	}
	if (part == END)
		memmove(text, text + room - used, used);
	text[used] = 0;
	return true;
}

bool uw_cpython_spell(struct uw_walk *walk, const struct uw_name *name, struct uw_spelling *to)
{
	struct uw_py_reader reader = uw_py_reader_of(walk);
	unsigned long code[UW_PY_NR_CODE];

	/* uw_spell_name() would cut the function's name in the middle of a character. */
	to->line = name->detail;
	return uw_py_read(walk, name->object, reader.py->code, code, UW_PY_NR_CODE) &&
	       spell_string(&reader, code[UW_PY_CODE_FILE], END, to->file, sizeof(to->file) - 1) &&
	       spell_string(&reader, code[UW_PY_CODE_NAME], BEGINNING, to->function,
			    UW_TEXT_SIZE - sizeof("\t\t4294967295") - strlen(to->file));
}
