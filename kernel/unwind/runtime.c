// SPDX-License-Identifier: GPL-2.0
/* Collects the named frames of a stack from each runtime, orders them, and spells them out. */
#include "runtime.h"

bool uw_runtime_is_valid(const struct uw_runtime *runtime)
{
	if (runtime->about[UW_ABOUT_SIZE - 1])
		return false;

	switch (runtime->kind) {
	case UW_RUNTIME_HOTSPOT:
		return UW_WALKS_HOTSPOT && uw_hotspot_is_valid(&runtime->hotspot);
	case UW_RUNTIME_CPYTHON:
		return uw_cpython_is_valid(&runtime->cpython);
	default:
		return runtime->kind == UW_RUNTIME_UNSUPPORTED;
	}
}

static void collect_by_frames(struct uw_walk *walk, struct uw_names *names)
{
	if (UW_WALKS_HOTSPOT && walk->instances[UW_RUNTIME_HOTSPOT].runtime)
		uw_hotspot_collect(walk, names);
	names->nr_native = walk->nr_frames;
}

/**
 * uw_start_names() - collect the names that can be had only while the task stands still
 * @walk: one with marks, that has ended or been paused
 * @names: with its room set
 */
void uw_start_names(struct uw_walk *walk, struct uw_names *names)
{
	names->nr = 0;
	names->nr_native = 0;
	names->nr_frames = ~0U;
	walk->budget = names->budget ?: UW_NAMES_BUDGET;
	if (walk->instances[UW_RUNTIME_CPYTHON].runtime)
		uw_cpython_collect(walk, names);
	collect_by_frames(walk, names);
}

static int compare_names(const void *one, const void *other)
{
	const struct uw_name *a = one, *b = other;

	return a->frame - b->frame ?: (int)(a->anchor - b->anchor);
}

/* Drops the names that have no place, and sorts the others by theirs. Anchors keep the order. */
static noinline void put_in_order(struct uw_names *names, unsigned int nr_frames)
{
	struct uw_name *name, *next = names->at;
	bool is_sorted = true;

	for (name = names->at; name < names->at + names->nr; name++) {
		if (name->frame >= nr_frames)
			continue;
		*next = *name;
		next->anchor = next - names->at;
		is_sorted &= next == names->at || next[-1].frame <= next->frame;
		next++;
	}
	names->nr = next - names->at;

	/* Only a stack through several runtimes or interpreters needs it. */
	if (!is_sorted)
		sort(names->at, names->nr, sizeof(*names->at), compare_names, NULL);
}

static bool are_in_order(const struct uw_names *names)
{
	const struct uw_name *name = names->at, *end = name + names->nr;
	unsigned int frame = 0;

	/* Java's are added in order, and after any others. */
	if (name < end && name->kind == UW_RUNTIME_HOTSPOT)
		name = end - 1;
	for (; name < end && name->frame >= frame; name++)
		frame = name->frame;
	return name == end && frame < names->nr_frames;
}

/**
 * uw_finish_names() - complete the names, once the walk has ended
 * @walk: the walk, which may have been resumed since uw_start_names()
 * @names: gets the number of native frames and the end that go with them
 */
void uw_finish_names(struct uw_walk *walk, struct uw_names *names)
{
	if (walk->instances[UW_RUNTIME_CPYTHON].runtime)
		uw_cpython_place(walk, names);
	if (names->nr_native < walk->nr_frames) {
		walk->budget = UW_NAMES_BUDGET;
		collect_by_frames(walk, names);
	}

	if (names->nr_frames > walk->nr_frames) {
		names->nr_frames = walk->nr_frames;
		names->end = walk->end;
	}
	if (unlikely(!are_in_order(names)))
		put_in_order(names, names->nr_frames);
}

/* A tab would end the part, and other control characters might reach a terminal. */
static char *put_part(char *text, const char *end, const char *part, size_t size)
{
	for (; size-- && *part && text < end; part++)
		*text++ = (u8)*part < ' ' || *part == 0x7f ? '?' : *part;
	return text;
}

static char *put_number(char *text, u32 number)
{
	u32 unit = 1;

	while (number / unit >= 10)
		unit *= 10;
	for (; unit; unit /= 10)
		*text++ = '0' + number / unit % 10;
	return text;
}

/**
 * uw_spell_name() - write the function, the file and the line, with tabs between them
 * @walk: has the instances, the end of user space and the budget; it need not have walked
 * @name: of the same address space
 * @text: room for %UW_TEXT_SIZE bytes
 *
 * Return: the length of the text without its NUL; 0 if the name cannot be read.
 */
size_t uw_spell_name(struct uw_walk *walk, const struct uw_name *name, char *text)
{
	const size_t tail = sizeof("\t\t4294967295");
	struct uw_spelling parts = {};
	size_t file_size;
	char *at;

	if (!walk->instances[name->kind].runtime ||
	    !(UW_WALKS_HOTSPOT && name->kind == UW_RUNTIME_HOTSPOT ?
	      uw_hotspot_spell(walk, name, &parts) : uw_cpython_spell(walk, name, &parts)))
		return 0;

	file_size = strnlen(parts.file, sizeof(parts.file));
	at = put_part(text, text + UW_TEXT_SIZE - tail - file_size, parts.function,
		      sizeof(parts.function));
	*at++ = '\t';
	at = put_part(at, at + file_size, parts.file, file_size);
	*at++ = '\t';
	at = put_number(at, parts.line);
	*at = 0;
	return at - text;
}
