// SPDX-License-Identifier: GPL-2.0
/* Holds what jobs have loaded, and keeps the tables within the memory limit. */
#include <linux/cleanup.h>
#include <linux/moduleparam.h>

#include "base/stats.h"
#include "content.h"
#include "salt.h"
#include "store.h"

/* A table used more recently than this is not evicted, which prevents thrashing. */
#define MIN_IDLE		(10 * HZ)
/* A temporary fault is retried after 1, 2, 4 ... 64 seconds. */
#define MAX_BACKOFF_SHIFT	6U

static unsigned int max_memory_mb = 256;
static atomic_long_t copy_bytes;

/* Protects the lists, and changes to the totals and to each file's data. */
static DEFINE_MUTEX(store_lock);
static LIST_HEAD(contents);	/* oldest first */
static LIST_HEAD(without_tables);
static unsigned long total_tables;
static size_t total_table_bytes;
static size_t total_cost;

static struct uw_file_data *locked_data(const struct uw_file *file)
{
	return rcu_dereference_protected(file->data, lockdep_is_held(&store_lock));
}

static size_t table_bytes(const struct uw_file_data *data)
{
	return data && data->table ? data->table->bytes : 0;
}

/*
 * A table counts as at least a page, which bounds the list that eviction scans. A record counts
 * as nothing: it is smaller than its inode, charged alike, and freed with it.
 */
static size_t cost_of(const struct uw_content *content)
{
	return max_t(size_t, PAGE_SIZE,
		     content->table->bytes + content->log.capacity * sizeof(struct uw_read) +
		     (content->runtime ? sizeof(*content->runtime) : 0));
}

/* For data that no walk can see. It takes over the reference to @content, which may be %NULL. */
void uw_file_data_set_content(struct uw_file_data *data, struct uw_content *content)
{
	uw_content_put(data->content);
	data->content = content;
	data->table = content ? content->table : NULL;
	data->runtime = content ? content->runtime : NULL;
}

/* Likewise. */
void uw_file_data_free(struct uw_file_data *data)
{
	uw_content_put(data->content);
	kfree(data);
}

static void free_data(struct rcu_head *rcu)
{
	uw_file_data_free(container_of(rcu, struct uw_file_data, rcu));
}

static bool is_stored(const struct uw_content *content)
{
	return !list_empty(&content->files);
}

static void count(const struct uw_content *content, long sign)
{
	WRITE_ONCE(total_cost, total_cost + sign * cost_of(content));
	WRITE_ONCE(total_table_bytes, total_table_bytes + sign * content->table->bytes);
	WRITE_ONCE(total_tables, total_tables + sign);
}

/* A content is in the store for as long as any file has it. */
static void replace_data(struct uw_file *file, struct uw_file_data *data)
{
	struct uw_content *content = data ? data->content : NULL;
	struct uw_file_data *old = locked_data(file);

	if (content && !is_stored(content)) {
		list_add_tail(&content->node, &contents);
		count(content, 1);
		uw_content_offer(content);
	}

	if (old)
		list_del(&file->node);
	if (data)
		list_add_tail(&file->node, content ? &content->files : &without_tables);
	WRITE_ONCE(file->runtime_kind, data && data->runtime ? data->runtime->kind : 0);
	rcu_assign_pointer(file->data, data);
	if (!old)
		return;

	if (old->content && !is_stored(old->content)) {
		uw_content_withdraw(old->content);
		count(old->content, -1);
		list_del(&old->content->node);
	}
	call_rcu(&old->rcu, free_data);
}

/* Context: May sleep. */
void uw_store_remove(struct uw_file *file)
{
	guard(mutex)(&store_lock);
	replace_data(file, NULL);
}

/**
 * uw_file_data() - a file's layout and table
 * @file: the file
 *
 * Context: Any context, under rcu_read_lock().
 * Return: %NULL if the file is stale, or has no data.
 */
const struct uw_file_data *uw_file_data(struct uw_file *file)
{
	const struct uw_file_data *data = rcu_dereference(file->data);
	unsigned long now = jiffies;

	if (!data || READ_ONCE(file->stale))
		return NULL;

	/* All CPUs read this cache line, so it is written seldom. */
	if (data->content && time_after(now, READ_ONCE(data->content->last_used) + MIN_IDLE / 2))
		WRITE_ONCE(data->content->last_used, now);
	return data;
}

/* The converter failed, and another has been chosen since. */
static bool has_new_converter(const struct uw_file_data *data)
{
	return data->converter_fault &&
	       data->converter_generation != READ_ONCE(uw_converter_generation);
}

/* Whether a job would be of use. Context: Any context, under rcu_read_lock(). */
bool uw_file_wants_loading(struct uw_file *file)
{
	const struct uw_file_data *data = rcu_dereference(file->data);

	if (READ_ONCE(file->stale))
		return false;
	return !data || has_new_converter(data) ||
	       (data->temporary && time_after(jiffies, READ_ONCE(data->retry_at)));
}

size_t uw_memory_limit(void)
{
	return (size_t)READ_ONCE(max_memory_mb) << 20;
}

/**
 * uw_memory_charge() - count a copy of a stack against the memory limit
 * @bytes: its size
 *
 * Copies get what tables leave, up to half of the limit. They are short-lived, and wait for
 * tables, so no table is refused or evicted for their sake.
 *
 * Context: Any context.
 * Return: whether there was room.
 */
bool uw_memory_charge(size_t bytes)
{
	long old = atomic_long_read(&copy_bytes);
	size_t limit = uw_memory_limit();

	do {
		if (old + bytes > limit / 2 || old + bytes + READ_ONCE(total_cost) > limit)
			return false;
	} while (!atomic_long_try_cmpxchg(&copy_bytes, &old, old + bytes));
	return true;
}

void uw_memory_uncharge(size_t bytes)
{
	atomic_long_sub(bytes, &copy_bytes);
}

/* The memory limits on tables. Each value is that group's share of max_memory_mb in quarters. */
enum share { OF_ONE_USER = 2, OF_ALL_BUT_ROOT = 3, OF_ALL = 4 };

static size_t limit_of(enum share share)
{
	return uw_memory_limit() / OF_ALL * share;
}

static bool is_in_share(const struct uw_content *content, enum share share, kuid_t user)
{
	if (share == OF_ONE_USER)
		return uid_eq(content->payer, user);
	return share == OF_ALL || !uid_eq(content->payer, GLOBAL_ROOT_UID);
}

/* @user's tables count in this share, and in each larger one. */
static enum share smallest_share(kuid_t user)
{
	return uid_eq(user, GLOBAL_ROOT_UID) ? OF_ALL : OF_ONE_USER;
}

static bool is_idle(const struct uw_content *content)
{
	const struct uw_file *file;

	if (time_after_eq(jiffies, READ_ONCE(content->last_used) + MIN_IDLE))
		return true;

	list_for_each_entry(file, &content->files, node) {
		if (!READ_ONCE(file->stale))
			return false;
	}
	return true;
}

enum eviction { EVICT_NONE, EVICT_IDLE, EVICT_ANY };

static bool may_evict(const struct uw_content *content, enum eviction eviction)
{
	return eviction == EVICT_ANY || (eviction == EVICT_IDLE && is_idle(content));
}

/* Return: by how much @more bytes would pass @share, after all that @eviction allows. */
static ssize_t excess(enum share share, kuid_t user, size_t more, enum eviction eviction)
{
	ssize_t bytes = more - limit_of(share);
	const struct uw_content *content;

	if (total_cost + more <= limit_of(share))
		return 0;

	list_for_each_entry(content, &contents, node) {
		if (is_in_share(content, share, user) && !may_evict(content, eviction))
			bytes += cost_of(content);
	}
	return bytes;
}

static void evict(struct uw_content *content)
{
	refcount_inc(&content->refs);
	while (is_stored(content)) {
		replace_data(list_first_entry(&content->files, struct uw_file, node), NULL);
		cond_resched();
	}
	uw_content_put(content);
}

/* Evicts tables, oldest first, until @share has room for @more bytes. */
static void trim(enum share share, kuid_t user, size_t more, enum eviction eviction)
{
	ssize_t wanted = excess(share, user, more, EVICT_NONE);
	struct uw_content *content, *next;

	list_for_each_entry_safe(content, next, &contents, node) {
		if (wanted <= 0)
			break;
		if (is_in_share(content, share, user) && may_evict(content, eviction)) {
			wanted -= cost_of(content);
			evict(content);
		}
	}
}

static bool has_room(kuid_t user, size_t cost, enum eviction eviction)
{
	enum share share;

	for (share = smallest_share(user); share <= OF_ALL; share++) {
		if (excess(share, user, cost, eviction) > 0)
			return false;
	}
	return true;
}

/* Evicts nothing unless that makes enough room. */
static bool make_room(kuid_t user, size_t cost, enum eviction eviction)
{
	enum share share;

	if (!has_room(user, cost, eviction))
		return false;
	for (share = smallest_share(user); share <= OF_ALL; share++)
		trim(share, user, cost, eviction);
	return true;
}

/**
 * uw_files_tick() - keep some memory free, and tables that are in use from looking idle
 *
 * Stacks that wait, and tables that are made ahead, evict nothing. So idle tables leave an eighth
 * of the limit to them. A walk that finds its rules in the cache does not touch their table. That
 * matters only once tables take enough memory for eviction to be near.
 *
 * Context: Every two seconds while anybody collects stacks. May sleep.
 */
void uw_files_tick(void)
{
	if (READ_ONCE(total_cost) <= limit_of(OF_ONE_USER) / 2)
		return;

	uw_forget_cached_rules();
	guard(mutex)(&store_lock);
	trim(OF_ALL, INVALID_UID, uw_memory_limit() / 8, EVICT_IDLE);
}

static int set_max_memory(const char *value, const struct kernel_param *param)
{
	int error = param_set_uint(value, param);
	enum share share;

	guard(mutex)(&store_lock);
	for (share = OF_ALL_BUT_ROOT; share <= OF_ALL; share++) {
		trim(share, INVALID_UID, 0, EVICT_IDLE);
		trim(share, INVALID_UID, 0, EVICT_ANY);
	}
	return error;
}

static const struct kernel_param_ops max_memory_ops = {
	.set = set_max_memory,
	.get = param_get_uint,
};
module_param_cb(max_memory_mb, &max_memory_ops, &max_memory_mb, 0644);
MODULE_PARM_DESC(max_memory_mb, "Memory for the tables of files, and for stacks that wait for one");

static bool is_temporary(enum uw_fault fault)
{
	return fault == UW_FAULT_NO_MEMORY || fault == UW_FAULT_QUOTA || fault == UW_FAULT_READ ||
	       fault == UW_FAULT_READ_TIMEOUT || fault == UW_FAULT_BUSY ||
	       uw_is_converter_fault(fault);
}

static void count_faults(struct uw_file *file, struct uw_file_data *data)
{
	WRITE_ONCE(data->retry_at, jiffies + (HZ << min(file->nr_failures, MAX_BACKOFF_SHIFT)));
	WRITE_ONCE(file->nr_failures, data->temporary ? file->nr_failures + 1 : 0);
	uw_count_fault(data->file_fault);
	uw_count_fault(data->converter_fault);
}

/**
 * uw_store_postpone() - put a retry off, if its table would only be refused again
 * @file: the file
 *
 * Context: The file's job.
 * Return: whether there is no need to read the file.
 */
bool uw_store_postpone(struct uw_file *file)
{
	struct uw_file_data *data;

	guard(mutex)(&store_lock);
	data = locked_data(file);
	if (!data || !data->refused || has_new_converter(data) ||
	    has_room(data->user, data->refused, EVICT_IDLE) ||
	    uw_content_is_offered(data->refused_key, data->user))
		return false;

	count_faults(file, data);
	return true;
}

/* Without converted rows, a retry can at best make the old table again. */
static bool is_better(const struct uw_content *content, const struct uw_file_data *old)
{
	return content->from_converter || !old || !old->content;
}

/* Return: whether there is room for the table of @data, which may be exchanged for its twin. */
static bool admit(struct uw_file_data *data, bool ahead)
{
	struct uw_content *content = data->content;
	struct uw_content *twin = is_stored(content) ? NULL : uw_content_find_twin(content);

	if (twin) {
		uw_file_data_set_content(data, twin);
		content = twin;
	}

	if (!is_stored(content)) {
		if (!make_room(data->user, cost_of(content), ahead ? EVICT_NONE : EVICT_IDLE))
			return false;
		content->payer = data->user;
		/* A table that was made ahead gives way to any other, until it is used. */
		WRITE_ONCE(content->last_used, jiffies - MIN_IDLE);
	}

	if (!ahead)
		WRITE_ONCE(content->last_used, jiffies);
	/* Or a user could have root's table evicted, by filling their own share. */
	if (uid_eq(data->user, GLOBAL_ROOT_UID))
		content->payer = data->user;
	return true;
}

/**
 * uw_store_publish() - let walks use what a job has loaded
 * @file: the file
 * @data: the result, which @file takes over
 *
 * A file keeps the table that it has, unless @data has a better one.
 *
 * Context: The file's job.
 */
void uw_store_publish(struct uw_file *file, struct uw_file_data *data)
{
	const struct uw_file_data *old;
	bool ahead, had_data, gains, loses;

	guard(mutex)(&store_lock);
	ahead = READ_ONCE(file->ahead);
	had_data = locked_data(file) || file->nr_failures;
	if (READ_ONCE(file->stale)) {
		replace_data(file, NULL);
		uw_file_data_set_content(data, NULL);
		data->file_fault = UW_FAULT_CHANGED;
	}

	gains = data->content && is_better(data->content, locked_data(file));
	if (gains && !admit(data, ahead)) {
		/* Whoever needs it may still evict for it. */
		if (ahead) {
			uw_file_data_free(data);
			return;
		}
		data->refused = cost_of(data->content);
		data->refused_key = data->content->key;
		data->file_fault = UW_FAULT_QUOTA;
		gains = false;
	}
	if (!gains)
		uw_file_data_set_content(data, NULL);

	old = locked_data(file);
	/* A file that is mapped for writing can cease to be ELF unnoticed. */
	loses = old && old->content && data->file_fault == UW_FAULT_NOT_ELF;
	if (!gains && !loses && old && old->content) {
		refcount_inc(&old->content->refs);
		uw_file_data_set_content(data, old->content);
		data->elf = old->elf;
	}

	data->temporary = is_temporary(data->file_fault) || is_temporary(data->converter_fault);
	count_faults(file, data);
	replace_data(file, data);

	/* Walks may have cached the rules of the table that it had. */
	if ((had_data && gains) || loses)
		uw_forget_cached_rules();
}

void uw_files_usage(unsigned long *nr_tables, size_t *bytes)
{
	*nr_tables = READ_ONCE(total_tables);
	*bytes = READ_ONCE(total_table_bytes);
}

static const char *source_name(const struct uw_file_data *data)
{
	const struct uw_content *content = data->content;

	if (content && content->from_sframe)
		return content->from_converter ? "sframe+eh_frame" : "sframe";
	return content && content->from_converter ? "eh_frame" : "none";
}

/* Source, rows, bytes, the two faults, the converter's message and the path, between tabs. */
static void show_data(struct seq_file *seq, const char *source, const struct uw_file_data *data,
		      const char *path)
{
	seq_printf(seq, "%s\t%u\t%zu\t%s\t%s\t", source, data->table ? data->table->nr_rows : 0,
		   table_bytes(data), uw_faults[data->file_fault].name,
		   uw_faults[data->converter_fault].name);
	uw_seq_text(seq, data->runtime && !data->converter_fault ? data->runtime->about :
								   data->message);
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
	const struct uw_content *content;

	guard(mutex)(&store_lock);
	list_for_each_entry(content, &contents, node)
		show_files(seq, &content->files);
	show_files(seq, &without_tables);
	return 0;
}
