// SPDX-License-Identifier: GPL-2.0
/*
 * The places that cut the most stacks, in fixed memory. A new place takes over the
 * least frequent entry of its set, so a count is a lower bound.
 */
#include <linux/cleanup.h>
#include <linux/hash.h>

#include "space.h"
#include "stats.h"

#define SET_BITS	6
#define WAYS		8
/* A longer path loses its beginning. */
#define PATH_SIZE	232

struct cut {
	u64 key;
	u64 offset;
	u32 count;
	enum unwind_user_end end;
	char path[PATH_SIZE];
};

/* Walks only try the lock, since they may have interrupted its holder. */
static struct cut_set {
	raw_spinlock_t lock;
	struct cut ways[WAYS];
} sets[1 << SET_BITS] = {
	[0 ... (1 << SET_BITS) - 1].lock = __RAW_SPIN_LOCK_UNLOCKED(sets.lock),
};

static void count_cut(const void *identity, const char *path, u64 offset, enum unwind_user_end end)
{
	u64 key = ((unsigned long)identity * GOLDEN_RATIO_64 + offset) * UNWIND_USER_NR_ENDS + end;
	struct cut_set *set = &sets[hash_64(key, SET_BITS)];
	struct cut *cut, *rarest = set->ways;

	if (!raw_spin_trylock(&set->lock))
		return;

	for (cut = set->ways; cut < set->ways + WAYS && cut->key != key; cut++) {
		if (cut->count < rarest->count)
			rarest = cut;
	}

	if (cut == set->ways + WAYS) {
		cut = rarest;
		cut->key = key;
		cut->offset = offset;
		cut->count = 0;
		cut->end = end;
		path += max_t(long, strlen(path) - (PATH_SIZE - 1), 0);
		strscpy(cut->path, path, PATH_SIZE);
	}
	cut->count++;
	raw_spin_unlock(&set->lock);
}

/* Context: Any context, while the task cannot change its mm. */
void uw_note_cut(const struct unwind_user_trace *trace)
{
	const struct uw_mapping *mapping;
	u64 offset;

	if (!trace->nr_frames || !rcu_is_watching())
		return;

	guard(rcu)();
	mapping = uw_space_describe(uw_space_find(trace->task->mm),
				    trace->frames[trace->nr_frames - 1], &offset);
	if (mapping)
		count_cut(mapping->file, mapping->path, offset, trace->end);
	else
		count_cut(sets, "[unknown]", 0, trace->end);
}

/* Count, reason, offset in the file and path, between tabs. */
int uw_cuts_show(struct seq_file *seq, void *unused)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(sets) * WAYS; i++) {
		struct cut_set *set = &sets[i / WAYS];
		struct cut cut;

		scoped_guard(raw_spinlock_irqsave, &set->lock)
			cut = set->ways[i % WAYS];
		if (!cut.count)
			continue;

		seq_printf(seq, "%u\t%s\t0x%llx\t", cut.count, uw_end_names[cut.end], cut.offset);
		uw_seq_text(seq, cut.path);
		seq_putc(seq, '\n');
	}
	return 0;
}
