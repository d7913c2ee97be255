// SPDX-License-Identifier: GPL-2.0
/*
 * Counts walks: in all, by process, and by the place where the stack was cut.
 *
 * The places that cut the most stacks are kept in fixed memory. A new place takes over the
 * least frequent entry of its set, so a count is a lower bound. Each CPU counts
 * for itself, since all the stacks of a busy program may end at one place.
 */
#include <linux/cleanup.h>
#include <linux/hash.h>
#include <linux/sort.h>

#include "base/stats.h"
#include "counts.h"
#include "space.h"

#define SET_BITS	4
#define WAYS		8
#define CUTS_PER_CPU	(WAYS << SET_BITS)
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
struct cpu_cuts {
	raw_spinlock_t lock;
	struct cut *cuts;
};

static DEFINE_PER_CPU(struct cpu_cuts, cpu_cuts);

static void count_cut(const void *identity, const char *path, u64 offset, enum unwind_user_end end)
{
	u64 key = ((unsigned long)identity * GOLDEN_RATIO_64 + offset) * UNWIND_USER_NR_ENDS + end;
	struct cpu_cuts *cpu = raw_cpu_ptr(&cpu_cuts);
	struct cut *set = cpu->cuts + hash_64(key, SET_BITS) * WAYS, *cut, *rarest = set;

	if (!raw_spin_trylock(&cpu->lock))
		return;

	for (cut = set; cut < set + WAYS && cut->key != key; cut++) {
		if (cut->count < rarest->count)
			rarest = cut;
	}

	if (cut == set + WAYS) {
		cut = rarest;
		cut->key = key;
		cut->offset = offset;
		cut->count = 0;
		cut->end = end;
		path += max_t(long, strlen(path) - (PATH_SIZE - 1), 0);
		strscpy(cut->path, path, PATH_SIZE);
	}
	cut->count++;
	raw_spin_unlock(&cpu->lock);
}

static void count_cut_of_process(struct uw_space_counts *counts, u64 file, u64 offset,
				 enum unwind_user_end end)
{
	struct uw_space_cut *cut, *rarest = counts->cuts;

	if (!raw_spin_trylock(&counts->cuts_lock))
		return;

	for (cut = counts->cuts; cut < counts->cuts + UW_CUTS_PER_SPACE; cut++) {
		if (cut->file == file && cut->offset == offset && cut->end == end)
			break;
		if (cut->count < rarest->count)
			rarest = cut;
	}

	if (cut == counts->cuts + UW_CUTS_PER_SPACE) {
		cut = rarest;
		*cut = (struct uw_space_cut){ .file = file, .offset = offset, .end = end };
	}
	cut->count++;
	raw_spin_unlock(&counts->cuts_lock);
}

/**
 * uw_describe_frame() - put a frame in terms that outlive the process
 * @space: the task's address space, or %NULL if it has no state
 * @trace: a stack
 * @index: of the frame
 * @offset: gets its offset in the file
 *
 * Context: Any context, under rcu_read_lock().
 * Return: the mapping, whose path is the file's; %NULL if no file is known.
 */
const struct uw_mapping *uw_describe_frame(struct uw_space *space,
					   const struct unwind_user_trace *trace,
					   unsigned int index, u64 *offset)
{
	const struct uw_mapping *mapping;

	if (trace->mappings)
		mapping = trace->mappings[index];
	else
		uw_space_mapping(space, trace->frames[index], &mapping);
	return uw_mapping_offset(mapping, trace->frames[index], offset) ? mapping : NULL;
}

static noinline void note_cut(struct uw_space *space, const struct unwind_user_trace *trace)
{
	static const char unknown[] = UW_NO_FILE;
	const struct uw_mapping *mapping;
	const struct uw_file *file;
	u64 offset = 0;

	guard(rcu)();
	mapping = uw_describe_frame(space, trace, trace->nr_frames - 1, &offset);
	file = mapping ? mapping->file : NULL;
	if (mapping)
		count_cut(file, mapping->path, offset, trace->end);
	else
		count_cut(unknown, unknown, 0, trace->end);

	if (space)
		count_cut_of_process(&space->counts, file ? file->id : 0, file ? offset : 0,
				     trace->end);
}

/* Context: With preemption disabled, which keeps the space of @mm alive. */
void uw_count_walk(const struct unwind_user_trace *trace, const struct mm_struct *mm)
{
	struct uw_space *space;

	uw_count(UW_STAT_WALKS);
	uw_count(UW_STAT_ENDS + trace->end);
	if (!rcu_is_watching())
		return;

	space = uw_space_find(mm);
	if (space)
		atomic_long_inc(&space->counts.ends[trace->end]);
	if (trace->end > UNWIND_USER_DEPTH_LIMIT && trace->nr_frames)
		note_cut(space, trace);
}

static int compare_keys(const void *a, const void *b)
{
	const struct cut *left = a, *right = b;

	return (left->key > right->key) - (left->key < right->key);
}

/* Return: how many of @all were filled. */
static size_t collect(struct cut *all)
{
	size_t i, nr = 0;
	int number;

	for_each_possible_cpu(number) {
		struct cpu_cuts *cpu = per_cpu_ptr(&cpu_cuts, number);

		for (i = 0; i < CUTS_PER_CPU; i++) {
			scoped_guard(raw_spinlock_irqsave, &cpu->lock)
				all[nr] = cpu->cuts[i];
			nr += !!all[nr].count;
		}
		cond_resched();
	}
	return nr;
}

void uw_cuts_reset(void)
{
	size_t i;
	int number;

	for_each_possible_cpu(number) {
		struct cpu_cuts *cpu = per_cpu_ptr(&cpu_cuts, number);

		scoped_guard(raw_spinlock_irqsave, &cpu->lock) {
			for (i = 0; i < CUTS_PER_CPU; i++)
				cpu->cuts[i].count = 0;
		}
	}
}

/* Count, reason, offset in the file and path, between tabs. */
void uw_show_cut(struct seq_file *seq, u64 count, enum unwind_user_end end, u64 offset,
		 const char *path)
{
	seq_printf(seq, "%llu\t%s\t0x%llx\t", count, uw_end_names[end], offset);
	uw_seq_text(seq, path);
	seq_putc(seq, '\n');
}

int uw_cuts_show(struct seq_file *seq, void *unused)
{
	struct cut *all = kvmalloc_array(num_possible_cpus() * CUTS_PER_CPU, sizeof(*all),
					 GFP_KERNEL);
	size_t i, nr;
	u64 count = 0;

	if (!all)
		return -ENOMEM;

	nr = collect(all);
	sort(all, nr, sizeof(*all), compare_keys, NULL);
	for (i = 0; i < nr; i++) {
		count += all[i].count;
		if (i + 1 < nr && all[i + 1].key == all[i].key)
			continue;

		uw_show_cut(seq, count, all[i].end, all[i].offset, all[i].path);
		count = 0;
	}
	kvfree(all);
	return 0;
}

int __init uw_cuts_init(void)
{
	int number;

	for_each_possible_cpu(number) {
		struct cpu_cuts *cpu = per_cpu_ptr(&cpu_cuts, number);

		raw_spin_lock_init(&cpu->lock);
		cpu->cuts = kvzalloc_node(CUTS_PER_CPU * sizeof(*cpu->cuts), GFP_KERNEL,
					  cpu_to_node(number));
		if (!cpu->cuts) {
			uw_cuts_exit();
			return -ENOMEM;
		}
	}
	return 0;
}

void uw_cuts_exit(void)
{
	int number;

	for_each_possible_cpu(number)
		kvfree(per_cpu(cpu_cuts, number).cuts);
}
