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
static __always_inline bool open_string(struct uw_py_reader *reader, unsigned long object,
					enum part part, struct string *string)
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

static __always_inline bool hash_string(struct uw_walk *walk, const struct string *string,
					u64 *hash)
{
	unsigned long size = string->length * string->kind, last;

	*hash = uw_mix(*hash, size << 3 | string->kind);
	if (size < sizeof(long)) {
		if (!uw_read_heap(walk, string->data, &last))
			return false;
		last &= (1UL << size * 8) - 1;
	} else if (!uw_py_hash(walk, string->data, (size - 1) / sizeof(long), hash) ||
		   !uw_read_heap(walk, string->data + size - sizeof(long), &last)) {
		return false;
	}
	*hash = uw_mix(*hash, last);
	return true;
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

/* Without the GIL, each thread specialises a copy of the bytecode. Return: that, or 0. */
static noinline unsigned long own_bytecode(struct uw_py_reader *reader, unsigned long frame,
					   unsigned long code)
{
	unsigned long copies, index, nr, bytecode;
	const struct uw_cpython *py = reader->py;
	struct uw_walk *walk = reader->walk;

	if (!uw_py_read(walk, frame, &py->frame_copy, &index, 1) ||
	    !uw_read_heap(walk, code + py->code_copies, &copies))
		return 0;

	/* The array begins with its size. */
	index = (u32)uw_py_narrow(index, py->frame_copy);
	if (!index)
		return code + py->code_bytecode;
	return uw_read_heap(walk, copies, &nr) && index < nr &&
	       uw_read_heap(walk, copies + (index + 1) * sizeof(long), &bytecode) ? bytecode : 0;
}

static noinline bool hash_file(struct uw_py_reader *reader, unsigned long object)
{
	u64 hash = reader->walk->seed;
	struct string string;

	if (!open_string(reader, object, END, &string) ||
	    !hash_string(reader->walk, &string, &hash))
		return false;

	reader->file = object;
	reader->file_hash = hash;
	return true;
}

/* Both objects are hashed from their sizes on, so the words can be taken without a look at them. */
static __always_inline bool make_check(struct uw_py_reader *reader, const unsigned long *code,
				       const struct uw_py_known_name *known, u64 *check)
{
	const struct uw_cpython *py = reader->py;

	*check = known->key;
	return uw_py_hash(reader->walk, code[UW_PY_CODE_NAME] +
			  (py->string[UW_PY_STRING_LENGTH] & -sizeof(long)),
			  known->nr_name_words, check) &&
	       uw_py_hash(reader->walk, code[UW_PY_CODE_LINES] + (py->bytes_size & -sizeof(long)),
			  known->nr_table_words, check);
}

static u16 count_words(u16 first, unsigned long end)
{
	return DIV_ROUND_UP(end, sizeof(long)) - first / sizeof(long);
}

/* Works the ID and the line out, and leaves them under @key in the pair @known, if any. */
static noinline bool learn(struct uw_py_reader *reader, const unsigned long *code, long index,
			   struct uw_name *name, struct uw_py_known_name *known, u64 key)
{
	const struct uw_cpython *py = reader->py;
	u64 hash = reader->file_hash;
	struct uw_py_known_name new;
	struct string string;
	long used = 0;

	if (index >= 0)
		used = uw_py_find_line(reader, code[UW_PY_CODE_LINES], index, &name->detail);
	if (used < 0 || !open_string(reader, code[UW_PY_CODE_NAME], BEGINNING, &string) ||
	    !hash_string(reader->walk, &string, &hash))
		return false;

	name->id = uw_make_id(uw_mix(hash, name->detail));
	if (!known || !string.is_compact || index < 0)
		return true;

	new = (struct uw_py_known_name){
		.key = key,
		.id = name->id,
		.line = name->detail,
		.nr_name_words = count_words(py->string[UW_PY_STRING_LENGTH],
					     string.data - code[UW_PY_CODE_NAME] +
					     string.length * string.kind),
		.nr_table_words = count_words(py->bytes_size, py->bytes_data + used),
	};
	if (make_check(reader, code, &new, &new.check)) {
		if (known[0].key != key)
			known[1] = known[0];
		known[0] = new;
	}
	return true;
}

/**
 * uw_py_identify() - give a name its ID and its line
 * @reader: the collection
 * @frame: the frame
 * @instruction: the word with its %UW_PY_FRAME_INSTRUCTION
 * @name: with the frame's code as its object
 *
 * Return: %false if that is no code, or the instruction is not in it.
 */
bool uw_py_identify(struct uw_py_reader *reader, unsigned long frame, unsigned long instruction,
		    struct uw_name *name)
{
	const struct uw_cpython *py = reader->py;
	struct uw_memo *memo = reader->walk->memo;
	unsigned long code[UW_PY_NR_CODE], absent;
	struct uw_py_known_name *pair, *known;
	u64 key, check;
	long index;

	if (!uw_py_read(reader->walk, name->object, py->code, code, UW_PY_NR_CODE) ||
	    (code[UW_PY_CODE_TYPE] != reader->code_type &&
	     !adopt_code_type(reader, code[UW_PY_CODE_TYPE])))
		return false;

	/* A frame that has not begun may stand one before its first instruction. */
	if (py->link == UW_PY_LINK_NONE) {
		index = (s32)uw_py_narrow(instruction, py->frame[UW_PY_FRAME_INSTRUCTION]);
	} else {
		instruction -= py->code_copies ? own_bytecode(reader, frame, name->object) :
						 name->object + py->code_bytecode;
		index = (long)instruction / INSTRUCTION_SIZE;
		if (index < -1 || index > (long)code[UW_PY_CODE_SIZE])
			return false;
	}

	name->detail = uw_py_narrow(code[UW_PY_CODE_FIRST_LINE], py->code[UW_PY_CODE_FIRST_LINE]);
	if ((code[UW_PY_CODE_FILE] != reader->file || !reader->file) &&
	    !hash_file(reader, code[UW_PY_CODE_FILE]))
		return false;
	if (!memo)
		return learn(reader, code, index, name, NULL, 0);

	/* The key has all that the name depends on, but for what the check has. */
	key = uw_mix(uw_mix(reader->file_hash, (u64)name->detail << 32 | (u32)index), name->object);
	/* With single entries, two frames of one stack would often evict each other. */
	pair = &memo->cpython.names[((key >> 32) * ARRAY_SIZE(memo->cpython.names) >> 32) & ~1UL];
	known = pair + (pair->key != key);
	if (known->key == key) {
		absent = reader->walk->absent;
		if (make_check(reader, code, known, &check) && check == known->check) {
			name->id = known->id;
			name->detail = known->line;
			return true;
		}
		/* The objects may be smaller now. */
		reader->walk->absent = absent;
	}
	return learn(reader, code, index, name, pair, key);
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
