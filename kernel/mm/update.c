// SPDX-License-Identifier: GPL-2.0
/*
 * Brings a map up to date where the hooks have noted changes, and has tables made: ahead of need
 * for each file that enters the map, and at once for one that a walk lacks.
 *
 * No update reclaims memory under the mmap lock, since the process might have to wait for that.
 */
#include <linux/cleanup.h>

#include "base/charge.h"
#include "base/core.h"
#include "base/stats.h"
#include "files/jobs.h"
#include "generated.h"
#include "space.h"
#include "update.h"
#include "watch.h"

/* The most VMAs that are read under one hold of the mmap lock. Most processes have fewer. */
#define BATCH		512
/* Batches beyond those that the whole address space needs. Changes may never stop coming. */
#define SPARE_BATCHES	4
/* Room for ranges that have no VMA of their own: see sweep_if_bloated(). */
#define SPARE_RANGES	1024

struct update {
	struct mm_struct *mm;
	struct task_struct *task;	/* whom tables are made for */
	enum uw_wait wait;
	unsigned long address;		/* whose table is needed, or 0 */
	struct uw_file *file;		/* the result: a reference to its file */
	struct uw_space *space;
	struct uw_map *map;
	unsigned int budget;		/* VMAs left in this batch */
};

static bool take_locks(struct update *update)
{
	struct mutex *mutex = &update->space->mutex;
	bool waits = update->wait == UW_WAIT_ALWAYS;

	if (waits ? mutex_lock_killable(mutex) : !mutex_trylock(mutex))
		return false;
	if (waits ? !mmap_read_lock_killable(update->mm) : mmap_read_trylock(update->mm))
		return true;

	mutex_unlock(mutex);
	return false;
}

static void end_update(struct update *update)
{
	mmap_read_unlock(update->mm);
	mutex_unlock(&update->space->mutex);
	uw_watch_end();
}

/* Takes the watch, the space's mutex and the mmap lock, and makes sure that there is a map. */
static int begin_update(struct update *update, bool may_start_watch)
{
	int error = may_start_watch ? uw_watch_begin() : uw_watch_join() ? 0 : -EAGAIN;

	if (error)
		return error;

	update->space = uw_space_get(update->mm, UW_GFP_NOWAIT);
	if (!update->space || !take_locks(update)) {
		uw_watch_end();
		return update->space ? -EAGAIN : -ENOMEM;
	}

	update->budget = BATCH;
	update->map = uw_space_get_map(update->space, UW_GFP_NOWAIT);
	if (update->map)
		return 0;

	end_update(update);
	return -ENOMEM;
}

static int start_job(const struct uw_mapping *mapping, struct uw_source *source,
		     struct task_struct *task, enum uw_urgency urgency, gfp_t gfp)
{
	if (source->file)
		source->size = mapping->file->version.size;
	return uw_job_start(mapping->file, source, task, urgency, gfp);
}

/* The locks keep the range from being freed. */
static const struct uw_range *range_at(struct update *update, unsigned long address)
{
	guard(rcu)();
	return uw_map_find(update->map, address, address + 1);
}

/* Copies [@start, @end) of the executable @vma to the map. Return: %false without memory. */
static bool copy_code(struct update *update, const struct vm_area_struct *vma, unsigned long start,
		      unsigned long end)
{
	const struct uw_range *range = range_at(update, start);
	struct uw_mapping now, *mapping = NULL;
	struct uw_source source;
	bool has_mapping, done;

	scoped_guard(rcu)
		has_mapping = uw_vma_describe(vma, &now, &source);

	/* The file's record is compared too, since not every write to a file is reported. */
	if (range && range->end >= end && uw_mapping_fits(range->mapping, vma) &&
	    (!has_mapping || range->mapping->file == now.file))
		return true;

	if (has_mapping) {
		mapping = uw_mapping_new(&now, &source, UW_GFP_NOWAIT);
		if (!mapping)
			return false;
	}

	done = uw_map_set(update->map, start, end, mapping, UW_GFP_NOWAIT);
	if (done && uw_mapping_may_be_jvm(mapping))
		uw_space_note_runtime(update->space, UW_RUNTIME_HOTSPOT, start);
	/* Shared mappings of code are those of JITs, whose files have no tables. */
	if (done && mapping && mapping->file && !(vma->vm_flags & VM_MAYSHARE))
		start_job(mapping, &source, update->task, UW_AHEAD, UW_GFP_NOWAIT);
	uw_mapping_put(mapping);
	return done;
}

/* Makes the map agree with the VMAs from *@start on, and moves that to where this has got. */
static int copy_interval(struct update *update, unsigned long *start, unsigned long end)
{
	VMA_ITERATOR(iterator, update->mm, *start);
	struct vm_area_struct *vma;

	for_each_vma_range(iterator, vma, end) {
		unsigned long from = max(vma->vm_start, *start), to = min(vma->vm_end, end);
		bool is_code = vma->vm_flags & VM_EXEC;

		if (!update->budget)
			return 0;
		update->budget--;

		if (!uw_map_clear(update->map, *start, is_code ? from : to, UW_GFP_NOWAIT) ||
		    (is_code && !copy_code(update, vma, from, to)))
			return -ENOMEM;
		*start = to;
	}

	if (!uw_map_clear(update->map, *start, end, UW_GFP_NOWAIT))
		return -ENOMEM;
	*start = end;
	return 0;
}

/*
 * No hook sees anonymous memory being unmapped, and code that has been made writable keeps
 * its range. Such ranges go when they outnumber the VMAs, which spreads the cost thinly.
 */
static void sweep_if_bloated(struct update *update)
{
	if (update->map->nr > 2U * update->mm->map_count + SPARE_RANGES)
		uw_space_add_change(update->space, 0, ULONG_MAX, false);
}

/* Return: 0 if the map is up to date; -EINPROGRESS if a batch was not enough; or an error. */
static int update_batch(struct update *update)
{
	unsigned long start, end;

	while (uw_space_next_change(update->space, &start, &end)) {
		unsigned int nr_cuts = update->map->nr_cuts;
		unsigned long done = start;
		int error = copy_interval(update, &done, end);

		uw_space_remove_change(update->space, start, done, update->map->nr_cuts != nr_cuts);
		if (error)
			return error;
		if (!update->budget--)
			return -EINPROGRESS;
		if (done == end && end != ULONG_MAX)
			sweep_if_bloated(update);
	}
	return 0;
}

/* The map may be wrong where no change was noted: mremap() moves code unseen, and files change. */
static void check_code_at(struct update *update, unsigned long address)
{
	const struct vm_area_struct *vma = vma_lookup(update->mm, address);
	const struct uw_range *range = range_at(update, address);

	if (vma && vma->vm_flags & VM_EXEC && (!range || !uw_mapping_fits(range->mapping, vma)))
		uw_space_add_change(update->space, vma->vm_start, vma->vm_end, range);
}

static int start_loading_file(struct update *update, const struct vm_area_struct *vma,
			      const struct uw_mapping *mapping)
{
	struct uw_source source;
	struct uw_mapping now;
	int error;

	if (!uw_mapping_fits(mapping, vma))
		return -ESTALE;

	scoped_guard(rcu)
		uw_vma_describe(vma, &now, &source);
	error = start_job(mapping, &source, update->task, UW_NEEDED, UW_GFP_NOWAIT);
	if (!error)
		update->file = uw_file_hold(mapping->file);
	return error;
}

/* A JIT's file comes first, since only its job shows that it is one. */
static int start_loading_generated(struct update *update)
{
	struct uw_file *file = uw_generated_update(update->space, update->task, update->address);

	if (update->file && uw_file_is_loading(update->file)) {
		if (!IS_ERR(file))
			uw_file_put(file);
		return 0;
	}

	if (update->file)
		uw_file_put(update->file);
	update->file = IS_ERR(file) ? NULL : file;
	return PTR_ERR_OR_ZERO(file);
}

static int start_loading(struct update *update)
{
	const struct vm_area_struct *vma = vma_lookup(update->mm, update->address);
	const struct uw_range *range = range_at(update, update->address);
	const struct uw_mapping *mapping = range ? range->mapping : NULL;
	bool is_generated;
	int error = 0;

	/* Generated code stays in the map while it is writable. */
	if (!vma || !range || (mapping && !(vma->vm_flags & VM_EXEC)))
		return -EFAULT;
	if (mapping && mapping->file)
		error = start_loading_file(update, vma, mapping);

	scoped_guard(rcu)
		is_generated = uw_mapping_may_be_generated(mapping, update->address);
	if (error || !is_generated || update->mm != current->mm)
		return error;
	return start_loading_generated(update);
}

static int try_update(struct update *update)
{
	/* A worker's mere update comes from the watch's own hooks, which must not restart it. */
	bool may_start_watch = update->wait == UW_WAIT_ALWAYS ||
			       (update->wait == UW_WAIT_FOR_MEMORY && update->address);
	int error = begin_update(update, may_start_watch);

	if (error)
		return error;

	if (update->address)
		check_code_at(update, update->address);
	error = update_batch(update);
	if (!error && update->address)
		error = start_loading(update);
	end_update(update);
	return error;
}

/* An allocation that may reclaim leaves room, in the cgroup too, for some that may not. */
static void reclaim(void)
{
	free_page(__get_free_page(GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN));
}

static int run_update(struct update *update)
{
	int error, batches = READ_ONCE(update->mm->map_count) / BATCH + SPARE_BATCHES;

	CLASS(uw_charge_mm, charge)(update->mm);

	for (;;) {
		error = try_update(update);
		if (error != -EINPROGRESS && error != -ENOMEM)
			return error;
		if (update->wait == UW_WAIT_NEVER)
			return -EAGAIN;
		if (!--batches)
			return error == -ENOMEM ? uw_count_fault(UW_FAULT_NO_MEMORY) : -EAGAIN;

		if (error == -ENOMEM)
			reclaim();
		cond_resched();
	}
}

/**
 * uw_request_table() - bring a map up to date, and have the table for an address made
 * @mm: an address space that the caller is a user of
 * @task: whom the table is for
 * @wait: what the caller may wait for
 * @address: the address, or 0 for the map alone
 *
 * Context: Process context, with the module pinned.
 * Return: a reference to the file or the snapshot, which is loaded or loading; %NULL if the code
 * can have no table, or @address is 0; -EFAULT if there is no code; -EAGAIN if it needs a wait
 * that @wait does not allow; or another error. Snapshots are taken only of the current mm.
 */
struct uw_file *uw_request_table(struct mm_struct *mm, struct task_struct *task,
				 enum uw_wait wait, unsigned long address)
{
	struct update update = { .mm = mm, .task = task, .wait = wait, .address = address };
	int error = run_update(&update);

	return error ? ERR_PTR(error) : update.file;
}

static int result_of_job(struct uw_file *file)
{
	const struct uw_file_data *data;

	guard(rcu)();
	data = uw_file_data(file);
	if (!data)
		return -EAGAIN;
	return data->table ? 0 : -ENODATA;
}

/* Context: Under the mmap lock. Return: as for uw_request_table(). */
static struct uw_file *start_loading_vma(const struct vm_area_struct *vma)
{
	struct uw_mapping now, *mapping;
	struct uw_source source;
	struct uw_file *file;
	bool has_mapping;
	int error;

	if (!vma || !(vma->vm_flags & VM_EXEC))
		return ERR_PTR(-EFAULT);

	scoped_guard(rcu)
		has_mapping = uw_vma_describe(vma, &now, &source);
	if (!has_mapping || now.kind == UW_MAPPING_KERNEL)
		return NULL;

	mapping = uw_mapping_new(&now, &source, UW_GFP_NOWAIT);
	if (!mapping)
		return ERR_PTR(-ENOMEM);

	error = start_job(mapping, &source, current, UW_NEEDED, UW_GFP_NOWAIT);
	file = error ? ERR_PTR(error) : uw_file_hold(mapping->file);
	uw_mapping_put(mapping);
	return file;
}

/**
 * uw_load_table() - load a table before any walk needs it, and make no map
 * @mm: an address space that the caller is a user of
 * @address: where the file is mapped
 *
 * Context: With the module pinned. It sleeps, killably, for as long as it takes.
 * Return: 0; -EFAULT if there is no code; -ENODATA if the file has no table; -EAGAIN if the
 * job was cancelled or the file has changed; or another errno.
 */
int uw_load_table(struct mm_struct *mm, unsigned long address)
{
	int error, attempts = SPARE_BATCHES;
	struct uw_file *file;

	for (;;) {
		if (mmap_read_lock_killable(mm))
			return -EINTR;
		file = start_loading_vma(vma_lookup(mm, address));
		mmap_read_unlock(mm);
		if (file != ERR_PTR(-ENOMEM) || !--attempts)
			break;
		reclaim();
	}
	if (IS_ERR_OR_NULL(file))
		return PTR_ERR_OR_ZERO(file);

	error = uw_job_wait(file) ?: result_of_job(file);
	uw_file_put(file);
	return error;
}
