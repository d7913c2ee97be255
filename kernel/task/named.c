// SPDX-License-Identifier: GPL-2.0
/*
 * Room for the frames of Java and Python. It is allocated when somebody first asks for them, and
 * stays until the module is unloaded.
 */
#include <linux/cleanup.h>
#include <linux/percpu.h>
#include <linux/sizes.h>
#include <linux/unwind_user_perf.h>

#include "base/core.h"
#include "copy.h"
#include "named.h"

#define MAX_MARKS	UNWIND_USER_NAMES_MAX_DEPTH
#define MAX_NAMES	2048
#define MAX_WORDS	(MAX_MARKS + MAX_NAMES + UW_NAMED_SPARE_WORDS)

static const struct room {
	unsigned int nr_marks;
	unsigned int nr_names;
	size_t texts_size;
	unsigned int nr_words;
} rooms[UW_NR_NAMED_USERS] = {
	[UW_NAMED_DEFERRED]	= { MAX_MARKS, MAX_NAMES, UW_TEXT_SIZE, MAX_WORDS },
	[UW_NAMED_PAUSED]	= { UW_COPY_MAX_FRAMES, 256, SZ_16K },
	[UW_NAMED_OFF_CPU]	= { MAX_MARKS, MAX_NAMES, SZ_256K, MAX_WORDS },
	[UW_NAMED_LATE]		= { MAX_MARKS, MAX_NAMES, SZ_256K, MAX_WORDS },
};

static DEFINE_PER_CPU(struct uw_named_stack *, cpu_stacks[UW_NAMED_OFF_CPU]);
static struct uw_named_stack *worker_stacks[UW_NR_NAMED_USERS];
static DEFINE_MUTEX(enable_lock);
static bool enabled;

static size_t size_of(const struct room *room)
{
	return sizeof(struct uw_named_stack) + room->nr_marks * sizeof(struct uw_mark) +
	       room->nr_names * sizeof(struct uw_name) + room->nr_words * sizeof(u64) +
	       room->texts_size;
}

static struct uw_named_stack *lay_out(struct uw_named_stack *named, const struct room *room)
{
	if (!named)
		return NULL;

	*named = (struct uw_named_stack){
		.names.max = room->nr_names,
		.marks = (struct uw_mark *)(named + 1),
		.max_marks = room->nr_marks,
		.texts_size = room->texts_size,
	};
	named->names.at = (struct uw_name *)(named->marks + room->nr_marks);
	named->record = (u64 *)(named->names.at + room->nr_names);
	named->texts = (char *)(named->record + room->nr_words);
	return named;
}

static bool provide(struct uw_named_stack **named, enum uw_named_user user, int node)
{
	if (!*named)
		*named = lay_out(vzalloc_node(size_of(&rooms[user]), node), &rooms[user]);
	return *named;
}

/* Context: May sleep. */
int uw_named_enable(void)
{
	enum uw_named_user user;
	int cpu;

	guard(mutex)(&enable_lock);
	for (user = 0; user < UW_NAMED_OFF_CPU; user++) {
		for_each_possible_cpu(cpu) {
			if (!provide(per_cpu_ptr(&cpu_stacks[user], cpu), user, cpu_to_node(cpu)))
				return -ENOMEM;
		}
	}
	for (; user < UW_NR_NAMED_USERS; user++) {
		if (!provide(&worker_stacks[user], user, NUMA_NO_NODE))
			return -ENOMEM;
	}

	/* Pairs with the acquire in uw_named_get(). */
	smp_store_release(&enabled, true);
	return 0;
}

/* Return: the room of @user, for a walk of that @depth; %NULL if that is 0 or there is none. */
struct uw_named_stack *uw_named_get(enum uw_named_user user, unsigned int depth)
{
	struct uw_named_stack *named;

	/* Pairs with the release in uw_named_enable(). */
	if (!depth || !smp_load_acquire(&enabled))
		return NULL;

	named = user < UW_NAMED_OFF_CPU ? __this_cpu_read(cpu_stacks[user]) : worker_stacks[user];
	named->depth = min(depth, named->max_marks);
	named->names.max = rooms[user].nr_names;
	named->names.budget = UW_NAMES_BUDGET;
	named->texts_used = 0;
	named->lacks_page = false;
	return named;
}

/* Gives each name its text, as far as there is room. A later stack may bring the others'. */
void uw_named_spell_all(struct uw_named_stack *named, struct uw_walk *walk)
{
	struct uw_name *name, *first = named->names.at;

	walk->budget = UW_NAMES_BUDGET;
	for (name = first; name < first + named->names.nr; name++) {
		char *text = named->texts + named->texts_used;
		size_t length = 0;

		/* Recursion repeats a name. */
		if (!name->text && name > first && name->id == name[-1].id)
			name->text = name[-1].text;
		if (!name->text && named->texts_size - named->texts_used >= UW_TEXT_SIZE)
			length = uw_spell_name(walk, name, text);
		if (length) {
			name->text = text;
			named->texts_used += length + 1;
		}
	}
}

static void copy_into(struct uw_named_stack *to, const struct uw_named_stack *from)
{
	struct uw_names names = from->names;
	unsigned int i;

	memcpy(to->marks, from->marks, names.nr_native * sizeof(*to->marks));
	memcpy(to->texts, from->texts, from->texts_used);
	to->texts_used = from->texts_used;

	names.at = memcpy(to->names.at, names.at, names.nr * sizeof(*names.at));
	names.max = to->names.max;
	to->names = names;
	for (i = 0; i < names.nr; i++) {
		if (names.at[i].text)
			names.at[i].text = to->texts + (names.at[i].text - from->texts);
	}
}

/* Context: It does not sleep. Return: a copy of *@size bytes, for kfree(); or %NULL. */
struct uw_named_stack *uw_named_keep(const struct uw_named_stack *named, size_t *size)
{
	const struct room room = { named->names.nr_native, named->names.nr, named->texts_used };
	struct uw_named_stack *kept;

	*size = kmalloc_size_roundup(size_of(&room));
	kept = lay_out(kmalloc(*size, UW_GFP_NOWAIT), &room);
	if (kept)
		copy_into(kept, named);
	return kept;
}

/* @named has more room than a paused walk's. */
void uw_named_restore(struct uw_named_stack *named, const struct uw_named_stack *kept)
{
	copy_into(named, kept);
}

void uw_named_exit(void)
{
	enum uw_named_user user;
	int cpu;

	for (user = 0; user < UW_NAMED_OFF_CPU; user++) {
		for_each_possible_cpu(cpu)
			vfree(per_cpu(cpu_stacks[user], cpu));
	}
	for (; user < UW_NR_NAMED_USERS; user++)
		vfree(worker_stacks[user]);
}
