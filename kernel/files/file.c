// SPDX-License-Identifier: GPL-2.0
/*
 * The files that have been seen mapped.
 *
 * A record is found by the address of its inode. Device and inode numbers would not do: a FUSE
 * server chooses its own. Addresses are reused too, so before a record gets any data, its job
 * puts an fsnotify mark on the inode. The mark holds no reference, and takes the record out of
 * the hash table before the inode is freed.
 */
#include <linux/cleanup.h>
#include <linux/delay.h>
#include <linux/elf.h>
#include <linux/hashtable.h>

#include "base/core.h"
#include "compat/symbols.h"
#include "compat/versions.h"
#include "salt.h"
#include "store.h"

UW_DEFINE_FUNCTION(fsnotify_destroy_group);

static struct fsnotify_group *group;
/* That of 64-bit tasks, and that of 32-bit ones. */
static struct uw_file *vdsos[2];

static atomic_long_t nr_files;
static LLIST_HEAD(unused_files);

/* At most one record for an inode. Not an rhashtable, whose readers can spin in an NMI. */
static DEFINE_HASHTABLE(records, 13);
static DEFINE_RAW_SPINLOCK(records_lock);

/* Keeps the job of an old record from taking the mark off a newer one. */
static DEFINE_MUTEX(mark_lock);

/* Return: a record that no inode leads to yet; %NULL without memory. Context: As for @gfp. */
struct uw_file *uw_file_new(const char *name, gfp_t gfp)
{
	static atomic64_t last_id;
	size_t size = strlen(name) + 1;
	struct uw_file *file;

	file = kzalloc(struct_size(file, name, size), gfp | __GFP_ACCOUNT | __GFP_NOWARN);
	if (!file)
		return NULL;

	refcount_set(&file->refs, 1);
	file->id = atomic64_inc_return(&last_id);
	memcpy(file->name, name, size);
	atomic_long_inc(&nr_files);
	return file;
}

static void unhash(struct uw_file *file)
{
	guard(raw_spinlock)(&records_lock);
	hash_del_rcu(&file->hash_node);
}

static void free_unused(struct work_struct *work)
{
	struct uw_file *file, *next;

	llist_for_each_entry_safe(file, next, llist_del_all(&unused_files), free_node) {
		unhash(file);
		uw_store_remove(file);
		kfree_rcu(file, rcu);
		atomic_long_dec(&nr_files);
		cond_resched();
	}
}

static DECLARE_WORK(free_work, free_unused);

/* Context: Wherever work may be queued. The record lasts for another RCU grace period. */
void uw_file_put(struct uw_file *file)
{
	if (refcount_dec_and_test(&file->refs) && llist_add(&file->free_node, &unused_files))
		queue_work(uw_workqueue, &free_work);
}

static struct uw_file_version version_of(const struct inode *inode)
{
	return (struct uw_file_version){
		inode->i_sb, inode->i_ino, inode->i_generation, i_size_read(inode),
		inode_get_mtime(inode), inode_get_ctime(inode), inode->i_nlink
	};
}

static bool is_same_inode(const struct uw_file *file, const struct inode *inode)
{
	return !READ_ONCE(file->stale) && inode->i_sb == file->version.sb &&
	       inode->i_ino == file->version.number &&
	       inode->i_generation == file->version.generation;
}

/*
 * Not every write is reported: not one through overlayfs on Linux 6.1, nor another
 * host's. A new link changes the ctime too, and perf makes one to each file it meets.
 */
static bool is_current(const struct uw_file *file, const struct inode *inode)
{
	struct uw_file_version now = version_of(inode);

	return is_same_inode(file, inode) && now.size == file->version.size &&
	       timespec64_equal(&now.mtime, &file->version.mtime) &&
	       (timespec64_equal(&now.ctime, &file->version.ctime) ||
		now.nr_links != file->version.nr_links);
}

static void make_stale(struct uw_file *file)
{
	if (READ_ONCE(file->stale))
		return;

	WRITE_ONCE(file->stale, true);
	uw_forget_cached_rules();
}

/* Whatever a JIT writes to its memfd, that does not become an ELF file. */
static bool is_jits(const struct uw_file *file, const struct uw_file_data *data)
{
	return file->written && (!data || data->file_fault == UW_FAULT_NOT_ELF);
}

/* Makes @file stale if @inode, which the caller holds, has changed while @data was read. */
void uw_file_revalidate(struct uw_file *file, const struct inode *inode,
			const struct uw_file_data *data)
{
	if (!is_jits(file, data) && !is_current(file, inode))
		make_stale(file);
}

static int on_write(struct fsnotify_mark *mark, u32 mask, struct inode *inode, struct inode *dir,
		    const struct qstr *name, u32 cookie)
{
	make_stale(container_of(mark, struct uw_file, mark));
	return 0;
}

static void on_detach(struct fsnotify_mark *mark, struct fsnotify_group *unused)
{
	unhash(container_of(mark, struct uw_file, mark));
}

static void free_mark(struct fsnotify_mark *mark)
{
	uw_file_put(container_of(mark, struct uw_file, mark));
}

static const struct fsnotify_ops mark_ops = {
	.handle_inode_event = on_write,
	.freeing_mark = on_detach,
	.free_mark = free_mark,
};

/**
 * uw_file_mark() - tie a record to its inode, or else see that the inode does not lead to it
 * @file: the record, which is about to be loaded
 * @inode: its inode, which the caller holds
 *
 * Context: The file's job. May sleep.
 */
void uw_file_mark(struct uw_file *file, struct inode *inode)
{
	struct fsnotify_mark *old;

	guard(mutex)(&mark_lock);
	if (file->marked || hlist_unhashed_lockless(&file->hash_node))
		return;

	old = fsnotify_find_inode_mark(inode, group);
	if (old) {
		fsnotify_destroy_mark(old, group);
		fsnotify_put_mark(old);
	}

	file->marked = true;
	refcount_inc(&file->refs);
	fsnotify_init_mark(&file->mark, group);
	file->mark.mask = FS_MODIFY | FS_CLOSE_WRITE;
	file->mark.flags |= FSNOTIFY_MARK_FLAG_NO_IREF;
	/* Without a mark the record is still right, only not shared. */
	if (fsnotify_add_inode_mark(&file->mark, inode, 0))
		unhash(file);
	fsnotify_put_mark(&file->mark);
}

static struct uw_file *look_up(const struct inode *inode)
{
	struct uw_file *file;

	hash_for_each_possible_rcu(records, file, hash_node, (unsigned long)inode) {
		if (file->inode == inode)
			return file;
	}
	return NULL;
}

static bool may_share(const struct uw_file *file)
{
	return !file->written || is_jits(file, rcu_dereference(file->data));
}

/*
 * What was written through a mapping is not reported, and is complete once that has gone.
 * Until then a JIT keeps changing its file's times, which must not have it read each time.
 */
static bool is_outdated(const struct uw_file *file, const struct inode *inode)
{
	if (file->written && !mapping_writably_mapped(inode->i_mapping))
		return true;
	if (is_jits(file, rcu_dereference(file->data)))
		return !is_same_inode(file, inode);
	return !is_current(file, inode);
}

/**
 * uw_file_peek() - find the record of an inode, and change nothing
 * @inode: an inode that cannot be freed meanwhile
 *
 * Context: Any context, under rcu_read_lock().
 * Return: the record, which may have lost its last reference; or %NULL.
 */
struct uw_file *uw_file_peek(const struct inode *inode)
{
	struct uw_file *file = look_up(inode);

	return file && !is_outdated(file, inode) && may_share(file) ? file : NULL;
}

/* Return: the record of the vDSO that has this @image. It lasts as long as the module. */
struct uw_file *uw_file_peek_vdso(const u8 *image)
{
	return vdsos[image[EI_CLASS] == ELFCLASS32];
}

/* Return: a new reference to the record of @inode, or %NULL. Context: Does not sleep. */
struct uw_file *uw_file_find(const struct inode *inode)
{
	struct uw_file *file;

	guard(rcu)();
	file = look_up(inode);
	if (!file)
		return NULL;

	if (is_outdated(file, inode)) {
		make_stale(file);
		return NULL;
	}
	return may_share(file) && refcount_inc_not_zero(&file->refs) ? file : NULL;
}

/* Return: a reference to a record that got there first, or %NULL. */
static struct uw_file *insert(struct uw_file *file)
{
	struct uw_file *old;

	guard(rcu)();
	guard(raw_spinlock)(&records_lock);
	old = look_up(file->inode);
	if (old) {
		if (is_outdated(old, file->inode))
			make_stale(old);
		else if (!may_share(old))
			return NULL;
		else if (refcount_inc_not_zero(&old->refs))
			return old;
	}

	hash_add_rcu(records, &file->hash_node, (unsigned long)file->inode);
	if (old)
		hash_del_rcu(&old->hash_node);
	return NULL;
}

/**
 * uw_file_get() - find or make the record of a mapped file
 * @mapped: the vm_file of a regular file; under overlayfs its inode is the real one
 * @name: its path
 * @gfp: for a new record, which is charged to the current cgroup
 *
 * Context: Process context. Sleeps only if @gfp does.
 * Return: a new reference, or %NULL if there is no memory.
 */
struct uw_file *uw_file_get(struct file *mapped, const char *name, gfp_t gfp)
{
	struct inode *inode = file_inode(mapped);
	struct uw_file *file = uw_file_find(inode), *other;

	if (file)
		return file;

	file = uw_file_new(name, gfp);
	if (!file)
		return NULL;

	file->inode = inode;
	file->version = version_of(inode);
	file->written = mapping_writably_mapped(inode->i_mapping);

	other = insert(file);
	if (other)
		uw_file_put(file);
	return other ?: file;
}

static void put_vdsos(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(vdsos); i++) {
		if (vdsos[i])
			uw_file_put(vdsos[i]);
	}
}

int __init uw_files_init(void)
{
	int error = uw_find_function(fsnotify_destroy_group);

	if (error)
		return error;

	vdsos[0] = uw_file_new("[vdso]", GFP_KERNEL);
	vdsos[1] = uw_file_new("[vdso]", GFP_KERNEL);

	/* Reclaim destroys marks, so their lock must not be held across file-system reclaim. */
	group = vdsos[0] && vdsos[1] ? fsnotify_alloc_group(&mark_ops, FSNOTIFY_GROUP_NOFS) :
				       ERR_PTR(-ENOMEM);
	if (IS_ERR(group))
		put_vdsos();
	return PTR_ERR_OR_ZERO(group);
}

void uw_files_exit(void)
{
	uw_kernel(fsnotify_destroy_group)(group);
	put_vdsos();

	/* An inode that is being evicted right now may still hold its mark. */
	while (atomic_long_read(&nr_files))
		msleep(20);
	fsnotify_wait_marks_destroyed();
}
