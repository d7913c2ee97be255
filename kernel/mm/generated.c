// SPDX-License-Identifier: GPL-2.0
/*
 * Has rules inferred for the generated code that walks meet. The code is divided into blocks, and
 * the converter gets a snapshot of a block with some of its surroundings.
 *
 * No hook sees a JIT write its code. So a digest of each line of a snapshot is kept, and a rule is
 * used only while the lines that it rests on are unchanged. Otherwise a new snapshot is taken.
 */
#include <linux/cleanup.h>
#include <linux/jhash.h>
#include <linux/uaccess.h>

#include "base/core.h"
#include "files/jobs.h"
#include "generated.h"

#define CODE_BLOCK	(64UL << 10)
#define MARGIN		((UW_SNAPSHOT_SIZE - CODE_BLOCK) / 2)
#define LINE_SIZE	64
#define NR_LINES	(UW_SNAPSHOT_SIZE / LINE_SIZE)
/* The digest of a line that was not copied. */
#define NO_DIGEST	0

/* How much is compared to either side of a prologue or an epilogue; and until those are known. */
#define NEAR		32
#define NEIGHBOURHOOD	512

/* A process with more blocks than this begins again with none. */
#define MAX_BLOCKS	1024
/* A JIT that keeps rewriting hot code gets this many snapshots at once, and then one at a time. */
#define MAX_BURST	64
#define INTERVAL	(HZ / 5)

static u16 digest_of(const u32 *line)
{
	return (u16)jhash2(line, LINE_SIZE / sizeof(u32), 0) ?: NO_DIGEST + 1;
}

static u16 stored_digest(const struct uw_mapping *snapshot, unsigned long address)
{
	unsigned long index = (address - snapshot->base) / LINE_SIZE;

	if (index >= NR_LINES)
		return NO_DIGEST;
	return snapshot->digests[array_index_nospec(index, NR_LINES)];
}

static u16 live_digest(unsigned long address)
{
	u32 line[LINE_SIZE / sizeof(u32)];

	if (copy_from_user_nofault(line, (void __user *)round_down(address, LINE_SIZE), LINE_SIZE))
		return NO_DIGEST;
	return digest_of(line);
}

/* Compares the lines within @distance of @address, except the line of @known. */
static bool is_unchanged(const struct uw_mapping *snapshot, unsigned long address,
			 unsigned long distance, unsigned long known)
{
	unsigned long line = round_down(max(address, distance) - distance, LINE_SIZE);

	for (; line < address + distance; line += LINE_SIZE) {
		u16 digest = stored_digest(snapshot, line);

		if (digest != NO_DIGEST && known - line >= LINE_SIZE && digest != live_digest(line))
			return false;
	}
	return true;
}

/* Whether what @snapshot says, or is going to say, of @address still holds. */
static bool is_valid(const struct uw_mapping *snapshot, unsigned long address)
{
	bool loading = uw_file_is_loading(snapshot->file);
	const struct uw_file_data *data = uw_file_data(snapshot->file);
	u16 digest = stored_digest(snapshot, address);
	u64 start, end;

	if (digest == NO_DIGEST || digest != live_digest(address))
		return false;
	if (!data)
		return loading && is_unchanged(snapshot, address, NEIGHBOURHOOD, address);
	if (uw_file_wants_loading(snapshot->file))
		return false;
	if (!data->table || !uw_table_find(data->table, address))
		return true;

	uw_table_find_frame(data->table, address, UW_VALUE(UW_REG_SP, UW_ENTRY_CFA), &start, &end);
	return is_unchanged(snapshot, start, NEAR, address) &&
	       is_unchanged(snapshot, end, NEAR, address);
}

/**
 * uw_generated_find() - find the snapshot that describes generated code as it is now
 * @space: the current address space, or %NULL if it has no state
 * @address: the code
 *
 * Context: Any context, under rcu_read_lock().
 * Return: the snapshot, whose table may not be ready; or %NULL.
 */
struct uw_mapping *uw_generated_find(struct uw_space *space, unsigned long address)
{
	struct uw_map *snapshots = space ? rcu_dereference(space->snapshots) : NULL;
	struct uw_range *block = snapshots ? uw_map_find(snapshots, address, address + 1) : NULL;

	return block && is_valid(block->mapping, address) ? block->mapping : NULL;
}

/* As uw_generated_rule(), from a @snapshot that was valid for @address, or %NULL. */
enum uw_code uw_snapshot_rule(const struct uw_mapping *snapshot, unsigned long address,
			      const struct uw_rule **rule)
{
	const struct uw_file_data *data = snapshot ? uw_file_data(snapshot->file) : NULL;

	if (!data)
		return UW_CODE_UNSEEN;

	*rule = data->table ? uw_table_find(data->table, address) : &uw_unconverted_rule;
	return UW_CODE_GENERATED;
}

/**
 * uw_generated_rule() - look up generated code of the current address space
 * @space: its state, or %NULL
 * @address: the code
 * @rule: %NULL beforehand; gets the rule, if there is one
 *
 * Context: Any context, under rcu_read_lock().
 * Return: %UW_CODE_GENERATED, or %UW_CODE_UNSEEN if a table may yet come.
 */
noinline enum uw_code uw_generated_rule(struct uw_space *space, unsigned long address,
					const struct uw_rule **rule)
{
	const struct uw_mapping *snapshot = uw_generated_find(space, address);
	u8 byte;

	if (snapshot || !copy_from_user_nofault(&byte, (void __user *)address, sizeof(byte)))
		return uw_snapshot_rule(snapshot, address, rule);

	/* No snapshot could read it either. */
	*rule = &uw_unconverted_rule;
	return UW_CODE_GENERATED;
}

/* Whether the limit on their rate allows another snapshot. Context: Any context. */
bool uw_generated_may_update(const struct uw_space *space)
{
	return time_before(READ_ONCE(space->next_snapshot), jiffies + MAX_BURST * INTERVAL);
}

/* A JIT may have made part of its code writable, and the map still has that as code. */
static bool holds_generated_code(struct uw_space *space, unsigned long address)
{
	const struct vm_area_struct *vma = vma_lookup(space->mm, address);
	const struct uw_mapping *mapping;

	guard(rcu)();
	return vma && !(vma->vm_flags & (VM_IO | VM_PFNMAP)) &&
	       uw_space_mapping(space, address, &mapping) == UW_CODE_FOUND &&
	       uw_mapping_may_be_generated(mapping, address);
}

static bool copy_pieces(struct uw_space *space, struct uw_snapshot *copy, u16 *digests)
{
	unsigned int i;

	for (i = 0; i < UW_NR_PIECES; i++) {
		if (holds_generated_code(space, copy->start + i * UW_PIECE_SIZE) &&
		    !uw_snapshot_copy_piece(copy, i))
			return false;
	}

	for (i = 0; i < NR_LINES; i++) {
		const void *piece = copy->pieces[i * LINE_SIZE / UW_PIECE_SIZE];

		digests[i] = piece ? digest_of(piece + i * LINE_SIZE % UW_PIECE_SIZE) : NO_DIGEST;
	}
	return true;
}

/* While conversions fail, each snapshot of a block lasts longer than the one before. */
static unsigned int failures_so_far(struct uw_map *snapshots, unsigned long block)
{
	const struct uw_range *old;

	guard(rcu)();
	old = uw_map_find(snapshots, block, block + 1);
	return old ? READ_ONCE(old->mapping->file->nr_failures) : 0;
}

/* Return: a snapshot around @block, whose job has been started; or an error. */
static struct uw_mapping *take_snapshot(struct uw_space *space, struct task_struct *task,
					unsigned long block, unsigned int nr_failures)
{
	unsigned long start = max(block, MARGIN) - MARGIN;
	struct uw_source source = { .size = UW_SNAPSHOT_HEAD_SIZE + UW_SNAPSHOT_SIZE };
	struct uw_mapping *snapshot;
	int error = -ENOMEM;

	snapshot = kmalloc(sizeof(*snapshot) + NR_LINES * sizeof(u16),
			   UW_GFP_NOWAIT | __GFP_ACCOUNT);
	if (!snapshot)
		return ERR_PTR(error);

	*snapshot = (struct uw_mapping){
		.refs = REFCOUNT_INIT(1),
		.kind = UW_MAPPING_SNAPSHOT,
		.base = start,
		.file = uw_file_new("[generated code]", UW_GFP_NOWAIT),
		.digests = (u16 *)(snapshot + 1),
	};
	source.snapshot = uw_snapshot_new(space->id, start);
	if (snapshot->file && source.snapshot &&
	    copy_pieces(space, source.snapshot, (u16 *)(snapshot + 1))) {
		snapshot->file->nr_failures = nr_failures;
		error = uw_job_start(snapshot->file, &source, task, UW_NEEDED, UW_GFP_NOWAIT);
	}
	uw_snapshot_put(source.snapshot);
	if (!error)
		return snapshot;

	uw_mapping_put(snapshot);
	return ERR_PTR(error);
}

static struct uw_map *get_snapshots(struct uw_space *space)
{
	struct uw_map *old, *new;

	old = rcu_dereference_protected(space->snapshots, lockdep_is_held(&space->mutex));
	if (old && old->nr < MAX_BLOCKS)
		return old;

	new = uw_map_new(UW_GFP_NOWAIT);
	rcu_assign_pointer(space->snapshots, new);
	uw_map_free(old);
	return new;
}

/**
 * uw_generated_update() - take a snapshot of some generated code, unless there is a valid one
 * @space: the current address space, whose map is up to date
 * @task: whom the table is for
 * @address: the code
 *
 * Context: As for uw_space_get_map(), with the module pinned. It does not sleep.
 * Return: a reference to the snapshot's file, which is loaded or loading; or an error.
 */
struct uw_file *uw_generated_update(struct uw_space *space, struct task_struct *task,
				    unsigned long address)
{
	unsigned long block = round_down(address, CODE_BLOCK), now = jiffies;
	struct uw_mapping *snapshot;
	struct uw_map *snapshots;
	struct uw_file *file;

	scoped_guard(rcu) {
		snapshot = uw_generated_find(space, address);
		if (snapshot)
			return uw_file_hold(snapshot->file);
	}

	/* No snapshot would be valid for it. */
	if (live_digest(address) == NO_DIGEST)
		return ERR_PTR(-EFAULT);
	if (!uw_generated_may_update(space))
		return ERR_PTR(-EBUSY);
	WRITE_ONCE(space->next_snapshot,
		   (time_after(now, space->next_snapshot) ? now : space->next_snapshot) + INTERVAL);

	snapshots = get_snapshots(space);
	if (!snapshots)
		return ERR_PTR(-ENOMEM);

	snapshot = take_snapshot(space, task, block, failures_so_far(snapshots, block));
	if (IS_ERR(snapshot))
		return ERR_CAST(snapshot);

	file = uw_map_set(snapshots, block, block + CODE_BLOCK, snapshot, UW_GFP_NOWAIT) ?
	       uw_file_hold(snapshot->file) : ERR_PTR(-ENOMEM);
	uw_mapping_put(snapshot);
	return file;
}
