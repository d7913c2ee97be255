/* SPDX-License-Identifier: GPL-2.0 */
/* What is known of a mapped file, shared by every process that maps it. */
#ifndef _UNWIND_USER_FILE_H
#define _UNWIND_USER_FILE_H

#include <linux/fsnotify_backend.h>
#include <linux/refcount.h>
#include <linux/seq_file.h>

#include <unwind_user/elf.h>
#include <unwind_user/runtime.h>
#include <unwind_user/table.h>

#include "converter.h"

/**
 * struct uw_file_data - the result of loading a file; immutable but for @retry_at, freed by RCU
 * @table: its table, or %NULL
 * @runtime: its descriptor, or %NULL
 * @content: what owns those two
 * @elf: its layout
 * @temporary: a fault may not recur, so load it again from @retry_at on
 * @retry_at: in jiffies
 * @converter_generation: see uw_converter_generation
 * @file_fault: what is wrong with the file or with its own section
 * @converter_fault: why there are no converted rows
 * @message: more on @converter_fault
 * @converted: the converter was run on this very file, and succeeded
 * @refused: the size of the table that there was no room for, or 0
 * @refused_key: the key of its content
 * @user: whose limits the file counts against
 * @rcu: for freeing
 */
struct uw_file_data {
	struct uw_table *table;
	const struct uw_runtime *runtime;
	struct uw_content *content;
	struct uw_elf elf;
	bool temporary;
	unsigned long retry_at;
	unsigned int converter_generation;
	enum uw_fault file_fault;
	enum uw_fault converter_fault;
	char message[UW_MESSAGE_SIZE];
	bool converted;
	size_t refused;
	u64 refused_key;
	kuid_t user;
	struct rcu_head rcu;
};

struct uw_file_version {
	const struct super_block *sb;
	u64 number;
	u32 generation;
	loff_t size;
	struct timespec64 mtime;
	struct timespec64 ctime;
	unsigned int nr_links;
};

/**
 * struct uw_file - one version of one inode; it pins neither the inode nor its mount
 * @data: %NULL until it is loaded, and after it is evicted
 * @stale: the inode has been written to, so this describes nothing any more
 * @runtime_kind: that of @data's descriptor, as a hint; 0 if the walker has no use for it
 * @refs: held by mappings, by a job, and by @mark
 * @id: tells it from every other file, past or future; not 0
 * @inode: for comparison only
 * @version: what the inode looked like
 * @written: somebody had it mapped for writing, and may change it unnoticed
 * @marked: @mark has been used
 * @tried: it has been read before, so it is not loaded ahead of need again
 * @job: the job that is under way; changed under the jobs' lock, as are the next two
 * @ahead: nobody needs that job yet
 * @load_started: in jiffies
 * @nr_failures: loads in a row that had a temporary fault
 * @mark: ties this to the inode, and reports writes
 * @hash_node: in the hash table, while the inode may lead to this record
 * @free_node: in the list of records that have lost their last reference
 * @rcu: for freeing
 * @node: in one of the store's lists, while it has @data
 * @name: the path by which it was first seen; shown only to root
 */
struct uw_file {
	struct uw_file_data __rcu *data;
	bool stale;
	u8 runtime_kind;
	refcount_t refs;
	u64 id;
	const struct inode *inode;
	struct uw_file_version version;
	bool written;
	bool marked;
	bool tried;
	struct uw_job *job;
	bool ahead;
	unsigned long load_started;
	unsigned int nr_failures;
	struct fsnotify_mark mark;
	struct hlist_node hash_node;
	struct llist_node free_node;
	struct rcu_head rcu;
	struct list_head node;
	char name[];
};

struct uw_file *uw_file_new(const char *name, gfp_t gfp);
struct uw_file *uw_file_peek(const struct inode *inode);
struct uw_file *uw_file_peek_vdso(const u8 *image);
struct uw_file *uw_file_find(const struct inode *inode);
struct uw_file *uw_file_get(struct file *mapped, const char *name, gfp_t gfp);
void uw_file_put(struct uw_file *file);
void uw_file_mark(struct uw_file *file, struct inode *inode);
void uw_file_revalidate(struct uw_file *file, const struct inode *inode,
			const struct uw_file_data *data);

/* Return: @file, with one more reference. */
static inline struct uw_file *uw_file_hold(struct uw_file *file)
{
	refcount_inc(&file->refs);
	return file;
}

int uw_files_init(void);
void uw_files_exit(void);

/* store.c */
const struct uw_file_data *uw_file_data(struct uw_file *file);
bool uw_file_wants_loading(struct uw_file *file);

size_t uw_memory_limit(void);
bool uw_memory_charge(size_t bytes);
void uw_memory_uncharge(size_t bytes);
void uw_files_tick(void);

void uw_files_usage(unsigned long *nr_tables, size_t *bytes);
size_t uw_file_show(struct seq_file *seq, struct uw_file *file, const char *path);
int uw_files_show(struct seq_file *seq, void *unused);

#endif /* _UNWIND_USER_FILE_H */
