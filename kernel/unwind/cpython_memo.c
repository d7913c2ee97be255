// SPDX-License-Identifier: GPL-2.0
/*
 * The memo of names. An entry is for one instruction of the code at one address. Other code may
 * have come there, so each use is checked by a hash of all that the name was made from. If the code
 * has a version, its strings need not be read for that.
 */
#include "cpython.h"

#define PAIR_SIZE	(2 * sizeof(long))

static __always_inline u64 key_of(u64 salt, unsigned long code, unsigned long instruction)
{
	return ((salt + code) * GOLDEN_RATIO_64 + instruction) * GOLDEN_RATIO_64;
}

/* With single entries, two frames of one stack would often evict each other. */
static __always_inline struct uw_py_known_name *set_of(struct uw_memo *memo, u64 key)
{
	return memo->cpython.names[key >> (64 - UW_PY_SET_BITS)];
}

static __always_inline const struct uw_py_known_name *find(struct uw_memo *memo, u64 key)
{
	const struct uw_py_known_name *set = set_of(memo, key);

	return likely(set[0].key == key) ? &set[0] : set[1].key == key ? &set[1] : NULL;
}

/*
 * Mixes @nr pairs of words into *@hash, from @offset in an @object on.
 * Context: User memory is open.
 */
static __always_inline bool hash_pairs(struct uw_walk *walk, unsigned long object, u16 offset,
				       unsigned long nr, u64 *hash)
{
	unsigned long address = uw_heap_pointer(walk, object) + offset, first, second;
	const unsigned long end = address + nr * PAIR_SIZE;
	u64 sum = *hash;

	walk->budget -= 2 * nr;
	if (walk->budget < 0)
		return false;

	for (; address < end; address += PAIR_SIZE) {
		uw_stack_read(walk, address, first, fault);
		uw_stack_read(walk, address + sizeof(long), second, fault);
		sum = uw_fold(sum ^ first, walk->seed ^ second);
	}
	*hash = sum;
	return true;
fault:
	return uw_pay_for_fault(walk);
}

/*
 * Versions begin anew if a program finalises Python and initialises it again, and may then load an
 * edited function. So its lines and the hashes that its strings keep of themselves go in too.
 * Context: Likewise.
 */
static __always_inline bool check_version(struct uw_walk *walk, const struct uw_cpython *py,
					  unsigned long code, const struct uw_py_known_name *known,
					  u64 *check)
{
	unsigned long version, line, table, name, file;

	code = uw_heap_pointer(walk, code);
	uw_stack_read(walk, code + py->code_version, version, fault);
	uw_stack_read(walk, code + py->code[UW_PY_CODE_FIRST_LINE], line, fault);
	uw_stack_read(walk, code + py->code[UW_PY_CODE_LINES], table, fault);
	uw_stack_read(walk, code + py->code[UW_PY_CODE_NAME], name, fault);
	uw_stack_read(walk, code + py->code[UW_PY_CODE_FILE], file, fault);
	uw_stack_read(walk, uw_heap_pointer(walk, name) + py->string_hash, name, fault);
	uw_stack_read(walk, uw_heap_pointer(walk, file) + py->string_hash, file, fault);
	*check = uw_mix(name + 2 * file, version << 32 | (u32)line);
	return hash_pairs(walk, table, py->bytes_data, known->nr_table_pairs, check);
fault:
	return uw_pay_for_fault(walk);
}

#define VERSION_READS	7

/* Each object is hashed from its size on, so its words can be taken without a look at them. */
static __always_inline bool check_content(struct uw_py_reader *reader, unsigned long object,
					  const struct uw_py_known_name *known, u64 *check)
{
	const struct uw_cpython *py = reader->py;
	u16 length = py->string[UW_PY_STRING_LENGTH];
	struct uw_walk *walk = reader->walk;
	unsigned long code[UW_PY_NR_CODE];

	if (!uw_py_peek(walk, object, py->code, code, UW_PY_NR_CODE) ||
	    code[UW_PY_CODE_TYPE] != reader->code_type)
		return false;

	if (code[UW_PY_CODE_FILE] != reader->file ||
	    known->nr_file_pairs != reader->nr_file_pairs) {
		*check = walk->seed;
		if (!hash_pairs(walk, code[UW_PY_CODE_FILE], length, known->nr_file_pairs, check))
			return false;
		reader->file = code[UW_PY_CODE_FILE];
		reader->nr_file_pairs = known->nr_file_pairs;
		reader->file_check = *check;
	}

	*check = uw_mix(reader->file_check,
			code[UW_PY_CODE_FIRST_LINE] << 32 | (u32)code[UW_PY_CODE_SIZE]);
	return hash_pairs(walk, code[UW_PY_CODE_NAME], length, known->nr_name_pairs, check) &&
	       hash_pairs(walk, code[UW_PY_CODE_LINES], py->bytes_size, known->nr_table_pairs,
			  check);
}

static bool make_check(struct uw_py_reader *reader, unsigned long code,
		       const struct uw_py_known_name *known, u64 *check)
{
	bool is_made;

	if (!uw_py_open(reader->walk, code, max_t(int, VERSION_READS, UW_PY_NR_CODE)))
		return false;

	if (known->nr_name_pairs)
		is_made = check_content(reader, code, known, check);
	else
		is_made = check_version(reader->walk, reader->py, code, known, check);
	uw_stack_close();
	return is_made;
}

/* As uw_py_identify(), if the memo has the name. */
bool uw_py_recall(struct uw_py_reader *reader, unsigned long instruction, struct uw_name *name)
{
	const struct uw_py_known_name *known;
	u64 check;

	if (!reader->walk->memo)
		return false;

	known = find(reader->walk->memo, key_of(reader->salt, name->object, instruction));
	if (!known || !make_check(reader, name->object, known, &check) || check != known->check)
		return false;

	name->id = known->id;
	name->detail = known->line;
	return true;
}

/**
 * uw_py_recall_frames() - add frames for as long as the memo has their names by version
 * @reader: the collection
 * @names: gets them
 * @frame: the first, which is known to be live
 * @end: a frame that is not to be reached
 *
 * Like the rule cache's, this loop handles only simple frames, and leaves every other untouched.
 *
 * Return: the next frame.
 */
unsigned long uw_py_recall_frames(struct uw_py_reader *reader, struct uw_names *names,
				  unsigned long frame, unsigned long end)
{
	const long cost = UW_PY_NR_FRAME + VERSION_READS;
	struct uw_name *name = names->at + names->nr;
	const struct uw_cpython *py = reader->py;
	struct uw_walk *walk = reader->walk;
	const struct uw_py_known_name *checked = NULL;
	const struct uw_name *limit;

	if (!walk->memo || !py->code_version || !uw_py_open(walk, frame, 0))
		return frame;

	limit = name + min_t(unsigned long, names->max - names->nr, walk->budget / cost);
	for (; name != limit; name++) {
		unsigned long at = uw_heap_pointer(walk, frame), previous, code, instruction, owner;
		const struct uw_py_known_name *known;
		u64 check;

		/* Entry frames may lie at the top of user space. */
		if (unlikely(!at))
			break;

		uw_stack_read(walk, at + py->frame[UW_PY_FRAME_OWNER], owner, fault);
		uw_stack_read(walk, at + py->frame[UW_PY_FRAME_PREVIOUS], previous, fault);
		if (unlikely((u8)owner >= py->entry_owner || previous == end))
			break;

		uw_stack_read(walk, at + py->frame[UW_PY_FRAME_CODE], code, fault);
		uw_stack_read(walk, at + py->frame[UW_PY_FRAME_INSTRUCTION], instruction, fault);
		code &= ~UW_PY_TAG_BITS;
		known = find(walk->memo, key_of(reader->salt, code, instruction));
		if (unlikely(!known || known->nr_name_pairs))
			break;
		/* Recursion would use the budget up on one table. */
		if (likely(known != checked) &&
		    unlikely(!check_version(walk, py, code, known, &check) ||
			     check != known->check))
			break;

		checked = known;
		uw_set_name(name, UW_RUNTIME_CPYTHON, code, UW_UNPLACED);
		name->id = known->id;
		name->detail = known->line;
		frame = previous;
	}
	goto out;
fault:
	uw_pay_for_fault(walk);
out:
	uw_stack_close();
	walk->budget -= (name - names->at - names->nr + 1) * cost;
	names->nr = name - names->at;
	return frame;
}

/* From the member at @first of an object to its @end. Return: 0 if they are more than @limit. */
static unsigned long count_pairs(u16 first, long end, unsigned long limit)
{
	unsigned long nr = DIV_ROUND_UP((unsigned long)end - first, PAIR_SIZE);

	return end > first && nr <= limit ? nr : 0;
}

/* A string's hash is -1 until somebody has asked for it. */
static bool has_hash(struct uw_py_reader *reader, unsigned long code, unsigned int member)
{
	const struct uw_cpython *py = reader->py;
	unsigned long string, hash;

	return uw_py_read(reader->walk, code, &py->code[member], &string, 1) &&
	       uw_py_read(reader->walk, string, &py->string_hash, &hash, 1) && hash != -1UL;
}

static bool can_check_version(struct uw_py_reader *reader, unsigned long code)
{
	const struct uw_cpython *py = reader->py;
	unsigned long version;

	return py->code_version && uw_py_read(reader->walk, code, &py->code_version, &version, 1) &&
	       (u32)version && has_hash(reader, code, UW_PY_CODE_NAME) &&
	       has_hash(reader, code, UW_PY_CODE_FILE);
}

void uw_py_remember(struct uw_py_reader *reader, unsigned long instruction,
		    const struct uw_name *name, const struct uw_py_extents *extents)
{
	struct uw_py_known_name *set, new = {
		.key = key_of(reader->salt, name->object, instruction),
		.id = name->id,
		.line = name->detail,
	};
	u16 length = reader->py->string[UW_PY_STRING_LENGTH];

	if (!reader->walk->memo)
		return;

	if (can_check_version(reader, name->object)) {
		new.nr_table_pairs = count_pairs(reader->py->bytes_data, extents->table, S16_MAX);
	} else {
		new.nr_table_pairs = count_pairs(reader->py->bytes_size, extents->table, S16_MAX);
		new.nr_name_pairs = count_pairs(length, extents->name, U8_MAX);
		new.nr_file_pairs = count_pairs(length, extents->file, U8_MAX);
		if (!new.nr_table_pairs || !new.nr_name_pairs || !new.nr_file_pairs)
			return;
	}
	if (!make_check(reader, name->object, &new, &new.check))
		return;

	set = set_of(reader->walk->memo, new.key);
	if (set[0].key != new.key)
		set[1] = set[0];
	set[0] = new;
}
