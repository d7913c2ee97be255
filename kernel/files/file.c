// SPDX-License-Identifier: GPL-2.0
/*
 * The files that have been seen mapped, and the memory of their tables.
 *
 * A file is found by an fsnotify mark on its inode. Device and inode numbers
 * would not do: they are reused, and a FUSE server chooses its own. The mark
 * holds no reference, and dies with the inode.
 */
#include <linux/cleanup.h>
#include <linux/delay.h>
#include <linux/moduleparam.h>

#include "base/stats.h"
#include "compat/symbols.h"
#include "compat/versions.h"
#include "file.h"
#include "salt.h"

/* A table used more recently than this is not evicted, which prevents thrashing. */
#define MIN_IDLE_SECONDS	10
/* A temporary fault is retried after 1, 2, 4 ... 64 seconds. */
#define MAX_BACKOFF_SHIFT	6U

UW_DEFINE_FUNCTION(fsnotify_destroy_group);

static unsigned int max_memory_mb = 256;
module_param(max_memory_mb, uint, 0644);
MODULE_PARM_DESC(max_memory_mb, "Memory for the tables of files");

static struct fsnotify_group *group;
static struct uw_file *vdso;

static atomic_long_t nr_files;

/* Protects the lists, and changes to the totals and to each file's data. */
static DEFINE_MUTEX(files_lock);
static LIST_HEAD(with_tables);	/* oldest first */
static LIST_HEAD(without_tables);
static unsigned long total_tables;
static size_t total_table_bytes;
static size_t total_cost;

static unsigned long now_seconds(void)
{
	return jiffies / HZ;
}

static struct uw_file_data *locked_data(const struct uw_file *file)
{
	return rcu_dereference_protected(file->data, lockdep_is_held(&files_lock));
}

static size_t table_bytes(const struct uw_file_data *data)
{
	return data && data->table ? data->table->bytes : 0;
}

/*
 * A table counts as at least a page, which bounds the list that eviction scans. A record without a
 * table counts as nothing: it is smaller than its inode, charged alike, and freed with it.
 */
static size_t cost_of(const struct uw_file_data *data)
{
	return table_bytes(data) ? max_t(size_t, table_bytes(data), PAGE_SIZE) : 0;
}

/* For data that no walk can see. */
void uw_file_data_free(struct uw_file_data *data)
{
	uw_table_free(data->table);
	kfree(data);
}

static void free_data(struct rcu_head *rcu)
{
	uw_file_data_free(container_of(rcu, struct uw_file_data, rcu));
}

static void replace_data(struct uw_file *file, struct uw_file_data *data)
{
	struct uw_file_data *old = locked_data(file);

	total_cost += cost_of(data) - cost_of(old);
	WRITE_ONCE(total_table_bytes, total_table_bytes + table_bytes(data) - table_bytes(old));
	WRITE_ONCE(total_tables, total_tables + !!table_bytes(data) - !!table_bytes(old));

	rcu_assign_pointer(file->data, data);
	if (old) {
		list_del(&file->node);
		call_rcu(&old->rcu, free_data);
	}
	if (data)
		list_add_tail(&file->node, data->table ? &with_tables : &without_tables);
}

static struct uw_file *new_file(const char *name)
{
	static atomic64_t last_id;
	size_t size = strlen(name) + 1;
	struct uw_file *file = kzalloc(struct_size(file, name, size), GFP_KERNEL_ACCOUNT);

	if (!file)
		return NULL;

	refcount_set(&file->refs, 1);
	file->id = atomic64_inc_return(&last_id);
	memcpy(file->name, name, size);
	atomic_long_inc(&nr_files);
	return file;
}

/* Context: May sleep. */
void uw_file_put(struct uw_file *file)
{
	if (!refcount_dec_and_test(&file->refs))
		return;

	scoped_guard(mutex, &files_lock)
		replace_data(file, NULL);
	kfree(file);
	atomic_long_dec(&nr_files);
}

static struct uw_file_version version_of(const struct inode *inode)
{
	return (struct uw_file_version){
		i_size_read(inode), inode_get_mtime(inode), inode_get_ctime(inode), inode->i_nlink
	};
}

/*
 * Not every write is reported: not one through overlayfs on Linux 6.1, nor another
 * host's. A new link changes the ctime too, and perf makes one to each file it meets.
 */
static bool is_current(const struct uw_file *file, const struct inode *inode)
{
	struct uw_file_version now = version_of(inode);

	return !READ_ONCE(file->stale) && now.size == file->version.size &&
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

static int on_write(struct fsnotify_mark *mark, u32 mask, struct inode *inode, struct inode *dir,
		    const struct qstr *name, u32 cookie)
{
	make_stale(container_of(mark, struct uw_file, mark));
	return 0;
}

static void free_mark(struct fsnotify_mark *mark)
{
	uw_file_put(container_of(mark, struct uw_file, mark));
}

static const struct fsnotify_ops mark_ops = {
	.handle_inode_event = on_write,
	.free_mark = free_mark,
};

static bool may_share(struct uw_file *file)
{
	const struct uw_file_data *data;

	/* Whatever a JIT writes to its memfd, that does not become an ELF file. */
	guard(rcu)();
	data = rcu_dereference(file->data);
	return !file->written || !data || data->file_fault == UW_FAULT_NOT_ELF;
}

/* Return: a new reference to the record of @inode, or %NULL. Context: May sleep. */
struct uw_file *uw_file_find(struct inode *inode)
{
	struct fsnotify_mark *mark = fsnotify_find_inode_mark(inode, group);
	struct uw_file *file;

	if (!mark)
		return NULL;

	file = container_of(mark, struct uw_file, mark);
	if (!is_current(file, inode) ||
	    (file->written && !mapping_writably_mapped(inode->i_mapping))) {
		make_stale(file);
		fsnotify_destroy_mark(mark, group);
		file = NULL;
	} else if (may_share(file)) {
		refcount_inc(&file->refs);
	} else {
		file = NULL;
	}
	fsnotify_put_mark(mark);
	return file;
}

/**
 * uw_file_get() - find or make the record of a mapped file
 * @mapped: the vm_file of a regular file; under overlayfs its inode is the real one
 * @name: its path
 *
 * Context: May sleep. It does no I/O.
 * Return: a new reference, or %NULL if there is no memory.
 */
struct uw_file *uw_file_get(struct file *mapped, const char *name)
{
	struct inode *inode = file_inode(mapped);
	struct uw_file *file = uw_file_find(inode), *other;
	int error;

	if (file)
		return file;

	file = new_file(name);
	if (!file)
		return NULL;

	file->inode = inode;
	file->version = version_of(inode);
	file->written = mapping_writably_mapped(inode->i_mapping);

	refcount_inc(&file->refs);
	fsnotify_init_mark(&file->mark, group);
	file->mark.mask = FS_MODIFY | FS_CLOSE_WRITE;
	file->mark.flags |= FSNOTIFY_MARK_FLAG_NO_IREF;
	error = fsnotify_add_inode_mark(&file->mark, inode, 0);
	fsnotify_put_mark(&file->mark);

	/* Without a mark the record is still right, only not shared. */
	other = error == -EEXIST ? uw_file_find(inode) : NULL;
	if (other)
		uw_file_put(file);
	return other ?: file;
}

struct uw_file *uw_file_get_vdso(void)
{
	refcount_inc(&vdso->refs);
	return vdso;
}

/**
 * uw_file_data() - a file's layout and table
 * @file: the file
 *
 * Context: Any context, under rcu_read_lock().
 * Return: %NULL if the file is stale, or wants loading.
 */
const struct uw_file_data *uw_file_data(struct uw_file *file)
{
	const struct uw_file_data *data = rcu_dereference(file->data);
	unsigned long now = now_seconds();

	if (!data || READ_ONCE(file->stale))
		return NULL;
	if (data->temporary && time_after(jiffies, data->retry_at))
		return NULL;
	if (data->converter_fault &&
	    data->converter_generation != READ_ONCE(uw_converter_generation))
		return NULL;

	/* All CPUs read this cache line, so it is written seldom. */
	if (now - READ_ONCE(file->last_used) > MIN_IDLE_SECONDS / 2)
		WRITE_ONCE(file->last_used, now);
	return data;
}

/* The memory limits on tables. Each value is that group's share of max_memory_mb in quarters. */
enum share { OF_ONE_USER = 2, OF_ALL_BUT_ROOT = 3, OF_ALL = 4 };

static bool is_in_share(const struct uw_file_data *data, enum share share, kuid_t user)
{
	if (share == OF_ONE_USER)
		return uid_eq(data->user, user);
	return share == OF_ALL || !uid_eq(data->user, GLOBAL_ROOT_UID);
}

/* Frees @wanted bytes from idle files, oldest first. */
static bool evict(size_t wanted, enum share share, kuid_t user)
{
	struct uw_file *file, *next;
	size_t freed = 0;

	list_for_each_entry_safe(file, next, &with_tables, node) {
		const struct uw_file_data *data = locked_data(file);

		if (freed >= wanted)
			break;
		if (!is_in_share(data, share, user))
			continue;
		if (READ_ONCE(file->stale) ||
		    now_seconds() - READ_ONCE(file->last_used) >= MIN_IDLE_SECONDS) {
			freed += cost_of(data);
			replace_data(file, NULL);
		}
		cond_resched();
	}
	return freed >= wanted;
}

static bool make_room_in(enum share share, const struct uw_file_data *data)
{
	size_t limit = ((size_t)READ_ONCE(max_memory_mb) << 20) / OF_ALL * share;
	size_t cost = cost_of(data);
	const struct uw_file *file;

	if (total_cost + cost <= limit)
		return true;
	if (cost > limit)
		return false;

	list_for_each_entry(file, &with_tables, node) {
		if (is_in_share(locked_data(file), share, data->user))
			cost += cost_of(locked_data(file));
	}
	return cost <= limit || evict(cost - limit, share, data->user);
}

static bool make_room(const struct uw_file_data *data)
{
	if (!uid_eq(data->user, GLOBAL_ROOT_UID) &&
	    !(make_room_in(OF_ONE_USER, data) && make_room_in(OF_ALL_BUT_ROOT, data)))
		return false;
	return make_room_in(OF_ALL, data);
}

static void drop_table(struct uw_file_data *data, enum uw_fault fault)
{
	uw_table_free(data->table);
	data->table = NULL;
	data->from_sframe = false;
	data->from_converter = false;
	data->file_fault = fault;
}

static bool is_temporary(enum uw_fault fault)
{
	return fault == UW_FAULT_NO_MEMORY || fault == UW_FAULT_QUOTA || fault == UW_FAULT_READ ||
	       fault == UW_FAULT_READ_TIMEOUT || fault == UW_FAULT_BUSY ||
	       uw_is_converter_fault(fault);
}

/**
 * uw_file_publish() - let walks use what a job has loaded
 * @file: the file
 * @source: what it was loaded from
 * @data: the result, which @file takes over
 *
 * Context: The file's job.
 */
void uw_file_publish(struct uw_file *file, const struct uw_source *source,
		     struct uw_file_data *data)
{
	bool had_data;

	if (source->file && !is_current(file, file_inode(source->file))) {
		make_stale(file);
		drop_table(data, UW_FAULT_CHANGED);
	}

	guard(mutex)(&files_lock);
	had_data = locked_data(file) || file->nr_failures;
	replace_data(file, NULL);
	if (data->table && !make_room(data))
		drop_table(data, UW_FAULT_QUOTA);

	data->temporary = is_temporary(data->file_fault) || is_temporary(data->converter_fault);
	data->retry_at = jiffies + (HZ << min(file->nr_failures, MAX_BACKOFF_SHIFT));
	file->nr_failures = data->temporary ? file->nr_failures + 1 : 0;
	uw_count_fault(data->file_fault);
	uw_count_fault(data->converter_fault);

	WRITE_ONCE(file->last_used, now_seconds());
	replace_data(file, data);

	/* Walks may have cached frame-pointer guesses for this file while it had no table. */
	if (had_data && data->table)
		uw_forget_cached_rules();
}

void uw_files_usage(unsigned long *nr_tables, size_t *bytes)
{
	*nr_tables = READ_ONCE(total_tables);
	*bytes = READ_ONCE(total_table_bytes);
}

static const char *source_name(const struct uw_file_data *data)
{
	if (data->from_sframe)
		return data->from_converter ? "sframe+eh_frame" : "sframe";
	return data->from_converter ? "eh_frame" : "none";
}

/* Source, rows, bytes, the two faults, the converter's message and the path, between tabs. */
static void show_data(struct seq_file *seq, const char *source, const struct uw_file_data *data,
		      const char *path)
{
	seq_printf(seq, "%s\t%u\t%zu\t%s\t%s\t", source, data->table ? data->table->nr_rows : 0,
		   table_bytes(data), uw_faults[data->file_fault].name,
		   uw_faults[data->converter_fault].name);
	uw_seq_text(seq, data->message);
	seq_putc(seq, '\t');
	uw_seq_text(seq, path);
	seq_putc(seq, '\n');
}

/* @file is %NULL if the file at @path has no record. Return: the size of its table. */
size_t uw_file_show(struct seq_file *seq, struct uw_file *file, const char *path)
{
	static const struct uw_file_data nothing;
	const struct uw_file_data *data;

	guard(rcu)();
	data = file ? rcu_dereference(file->data) : NULL;
	show_data(seq, data ? source_name(data) : "not_loaded", data ?: &nothing, path);
	return table_bytes(data);
}

static void show_files(struct seq_file *seq, const struct list_head *files)
{
	struct uw_file *file;

	list_for_each_entry(file, files, node) {
		uw_file_show(seq, file, file->name);
		cond_resched();
	}
}

int uw_files_show(struct seq_file *seq, void *unused)
{
	guard(mutex)(&files_lock);
	show_files(seq, &with_tables);
	show_files(seq, &without_tables);
	return 0;
}

int __init uw_files_init(void)
{
	int error = uw_find_function(fsnotify_destroy_group);

	if (error)
		return error;

	vdso = new_file("[vdso]");
	if (!vdso)
		return -ENOMEM;

	/* Reclaim destroys marks, so their lock must not be held across file-system reclaim. */
	group = fsnotify_alloc_group(&mark_ops, FSNOTIFY_GROUP_NOFS);
	if (IS_ERR(group))
		uw_file_put(vdso);
	return PTR_ERR_OR_ZERO(group);
}

void uw_files_exit(void)
{
	uw_kernel(fsnotify_destroy_group)(group);
	uw_file_put(vdso);

	/* An inode that is being evicted right now may still hold its mark. */
	while (atomic_long_read(&nr_files))
		msleep(20);
	fsnotify_wait_marks_destroyed();
}
