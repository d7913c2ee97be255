/* SPDX-License-Identifier: GPL-2.0 */
/* What is known of a mapped file, shared by every process that maps it. */
#ifndef _UNWIND_USER_FILE_H
#define _UNWIND_USER_FILE_H

#include <linux/fsnotify_backend.h>
#include <linux/refcount.h>
#include <linux/seq_file.h>

#include <unwind_user/elf.h>
#include <unwind_user/table.h>

#include "converter.h"

/**
 * struct uw_file_data - the result of loading a file; immutable, freed by RCU
 * @table: its table, or %NULL
 * @elf: its layout
 * @temporary: a fault may not recur, so load it again from @retry_at on
 * @retry_at: in jiffies
 * @converter_generation: see uw_converter_generation
 * @file_fault: what is wrong with the file or with its own section
 * @converter_fault: why there are no converted rows
 * @message: more on @converter_fault
 * @from_sframe: the file has a valid section of its own
 * @from_converter: @table has converted rows
 * @user: whose share of the memory @table counts against
 * @rcu: for freeing
 */
struct uw_file_data {
	struct uw_table *table;
	struct uw_elf elf;
	bool temporary;
	unsigned long retry_at;
	unsigned int converter_generation;
	enum uw_fault file_fault;
	enum uw_fault converter_fault;
	char message[UW_MESSAGE_SIZE];
	bool from_sframe;
	bool from_converter;
	kuid_t user;
	struct rcu_head rcu;
};

struct uw_file_version {
	loff_t size;
	struct timespec64 mtime;
	struct timespec64 ctime;
	unsigned int nr_links;
};

/**
 * struct uw_file - one version of one inode; it pins neither the inode nor its mount
 * @data: %NULL until it is loaded, and after it is evicted
 * @stale: the inode has been written to, so this describes nothing any more
 * @last_used: in seconds
 * @refs: held by mappings, by a job, and by @mark
 * @id: tells it from every other file, past or future; not 0
 * @inode: for comparison only
 * @version: what the inode looked like
 * @written: somebody had it mapped for writing, and may change it unnoticed
 * @loading: a job is under way; protected by the jobs' lock, as is @load_started
 * @load_started: in jiffies
 * @nr_failures: loads in a row that had a temporary fault
 * @mark: ties this to the inode, and reports writes
 * @node: in one of the lists of files that have @data
 * @name: the path by which it was first seen; shown only to root
 */
struct uw_file {
	struct uw_file_data __rcu *data;
	bool stale;
	unsigned long last_used;
	refcount_t refs;
	u64 id;
	const struct inode *inode;
	struct uw_file_version version;
	bool written;
	bool loading;
	unsigned long load_started;
	unsigned int nr_failures;
	struct fsnotify_mark mark;
	struct list_head node;
	char name[];
};

struct uw_file *uw_file_find(struct inode *inode);
struct uw_file *uw_file_get(struct file *mapped, const char *name);
struct uw_file *uw_file_get_vdso(void);
void uw_file_put(struct uw_file *file);

const struct uw_file_data *uw_file_data(struct uw_file *file);
void uw_file_data_free(struct uw_file_data *data);
void uw_file_publish(struct uw_file *file, const struct uw_source *source,
		     struct uw_file_data *data);

void uw_files_usage(unsigned long *nr_tables, size_t *bytes);
size_t uw_file_show(struct seq_file *seq, struct uw_file *file, const char *path);
int uw_files_show(struct seq_file *seq, void *unused);

int uw_files_init(void);
void uw_files_exit(void);

#endif /* _UNWIND_USER_FILE_H */
