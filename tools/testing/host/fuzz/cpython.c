// SPDX-License-Identifier: GPL-2.0
/* Names Python's frames by any descriptor, in any memory, which then changes under the memo. */
#include <unwind_user/names.h>

#include "fuzz.h"

#define USER_END	BIT(47)
#define MAX_FRAMES	16
#define MAX_NAMES	32
#define NR_CHANGES	4

/* cpython_seeds.py writes this. The memory follows; an address is an offset in the input. */
struct header {
	struct uw_cpython py;
	struct { u16 ip, sp; } frames[MAX_FRAMES];
	struct { u16 address, bits; } changes[NR_CHANGES];
	u16 thread_pointer;
	u8 nr_frames;
	u8 max_names;
	u8 end;
	u8 is_endless;		/* the memory repeats, so that every pointer is good */
	u8 unused[2];
};

struct result {
	struct uw_names names;
	char texts[MAX_NAMES][UW_TEXT_SIZE];
	bool is_exhausted;
};

static struct header header;
static struct input memory;
static long reads_left;

bool uw_read_memory(struct uw_walk *walk, unsigned long address, unsigned long *value)
{
	assert(address <= USER_END - sizeof(*value));
	assert(reads_left-- > 0);
	if (header.is_endless % 2)
		address %= memory.size - sizeof(*value);
	if (address > memory.size - sizeof(*value))
		return false;

	memcpy(value, memory.data + address, sizeof(*value));
	return true;
}

/* The rest of the walker is linked, and not run. */

enum uw_code uw_find_code(struct uw_walk *walk, unsigned long address, const struct uw_rule **rule)
{
	abort();
}

enum uw_code uw_code_in_slot(struct uw_walk *walk, unsigned long slot, unsigned long word)
{
	abort();
}

/* It is three parts of whole characters, none of which controls a terminal. */
static void check_text(const u8 *text)
{
	unsigned int nr_tabs = 0, pending = 0;

	for (; *text; text++) {
		nr_tabs += *text == '\t';
		assert(*text == '\t' || (*text >= ' ' && *text != 0x7f));
		assert(((*text & 0xc0) == 0x80) == !!pending);
		pending = pending ? pending - 1 :
			  (*text >= 0xc0) + (*text >= 0xe0) + (*text >= 0xf0);
	}
	assert(nr_tabs == 2 && !pending);
}

static void collect(struct uw_memo *memo, struct result *result)
{
	unsigned int nr_frames = header.nr_frames % (MAX_FRAMES + 1);
	struct uw_runtime runtime = { .kind = UW_RUNTIME_CPYTHON, .cpython = header.py };
	struct uw_names *names = &result->names;
	/* Each array is just large enough, for ASan. */
	struct uw_walk walk = {
		.frames = calloc(nr_frames, sizeof(u64)),
		.marks = calloc(nr_frames, sizeof(struct uw_mark)),
		.nr_frames = nr_frames, .user_end = USER_END, .memo = memo,
		.seed = 0x5bd1e9955bd1e995,
		.end = header.end % UNWIND_USER_NR_ENDS, .thread_pointer = header.thread_pointer,
		.instances[UW_RUNTIME_CPYTHON].runtime = &runtime,
	};

	for (unsigned int i = 0; i < nr_frames; i++) {
		walk.frames[i] = header.frames[i].ip;
		walk.marks[i].sp = header.frames[i].sp;
	}
	names->max = header.max_names % (MAX_NAMES + 1);
	names->at = calloc(names->max, sizeof(*names->at));

	reads_left = UW_NAMES_BUDGET;
	uw_start_names(&walk, names);
	result->is_exhausted = walk.budget < 0;
	reads_left = 0;
	uw_finish_names(&walk, names);
	assert(names->nr <= names->max && names->nr_frames <= nr_frames);

	for (unsigned int i = 0; i < names->nr; i++) {
		const struct uw_name *name = &names->at[i];

		assert(name->frame < names->nr_frames && (!i || name->frame >= name[-1].frame));
		assert((name->id & ~UW_ID_BITS) == UW_ID_TAG);
		reads_left = UW_NAMES_BUDGET;
		walk.budget = UW_NAMES_BUDGET;
		if (uw_spell_name(&walk, name, result->texts[i]))
			check_text((u8 *)result->texts[i]);
		else
			*result->texts[i] = 0;
	}
	free(walk.frames);
	free(walk.marks);
}

static void check_ids(const struct result *a, const struct result *b)
{
	for (unsigned int i = 0; i < a->names.nr; i++) {
		for (unsigned int j = 0; j < b->names.nr; j++) {
			if (a->names.at[i].id == b->names.at[j].id && *a->texts[i] && *b->texts[j])
				assert(!strcmp(a->texts[i], b->texts[j]));
		}
	}
}

bool fuzz_one(struct input input)
{
	static struct result before, stale, remembered, fresh;
	static struct uw_memo memo;
	struct input start = input;
	u8 *bytes;

	if (!take(&start, &header, sizeof(header)) || !uw_cpython_is_valid(&header.py))
		return false;

	memory = take_copy(&input, input.size);
	memset(&memo.cpython, 0, sizeof(memo.cpython));
	collect(&memo, &before);
	bytes = (u8 *)memory.data;
	for (unsigned int i = 0; i < NR_CHANGES; i++)
		bytes[header.changes[i].address % memory.size] ^= header.changes[i].bits;
	collect(&memo, &stale);

	/* A thread may have two states, and either will do. But names must be the same. */
	memset(memo.cpython.threads, 0, sizeof(memo.cpython.threads));
	collect(&memo, &remembered);
	collect(NULL, &fresh);
	/* CPython changes no code under the same version. A process that does gets old names. */
	if (!header.py.code_version && !remembered.is_exhausted && !fresh.is_exhausted) {
		assert(remembered.names.nr == fresh.names.nr);
		for (unsigned int i = 0; i < fresh.names.nr; i++)
			assert(remembered.names.at[i].id == fresh.names.at[i].id);
	}
	if (!header.py.code_version)
		check_ids(&before, &stale);
	check_ids(&before, &fresh);

	free(before.names.at);
	free(stale.names.at);
	free(remembered.names.at);
	free(fresh.names.at);
	free(bytes);
	return before.names.nr > 1;
}
