/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_CONTENT_H
#define _UNWIND_USER_CONTENT_H

#include <linux/refcount.h>

#include <unwind_user/runtime.h>
#include <unwind_user/table.h>

#include "read_log.h"

/**
 * struct uw_content - a table, and what it was made from; identical files share one
 * @table: the table
 * @runtime: the valid descriptor of the runtime that the file is, or %NULL
 * @last_used: in jiffies
 * @refs: held by each &struct uw_file_data, and while a file is compared with this
 * @key: a digest of the file's size, its first page and the place of its own section
 * @log: all that was read to make @table
 * @converter_generation: see uw_converter_generation
 * @maker: the user whose file it was made from
 * @serves_all: no other file of that user can have had a say in it
 * @own_fault: what is wrong with the file's own section
 * @from_sframe: the file has a valid section of its own
 * @from_converter: @table has converted rows
 * @hash_node: in the hash table, while it is on offer
 * @payer: whose share of the memory it counts against; this and the rest belong to store.c
 * @files: the records that have it
 * @node: in the store, while there are any
 *
 * Up to @from_converter, only @last_used and @refs change once its job has published it.
 */
struct uw_content {
	struct uw_table *table;
	struct uw_runtime *runtime;
	unsigned long last_used;
	refcount_t refs;
	u64 key;
	struct uw_read_log log;
	unsigned int converter_generation;
	kuid_t maker;
	bool serves_all;
	enum uw_fault own_fault;
	bool from_sframe;
	bool from_converter;
	struct hlist_node hash_node;
	kuid_t payer;
	struct list_head files;
	struct list_head node;
};

struct uw_content *uw_content_new(kuid_t maker, unsigned int converter_generation);
void uw_content_put(struct uw_content *content);

enum uw_fault uw_content_identify(struct uw_content *content, const struct uw_source *source,
				  const struct uw_extent *own_section);
struct uw_content *uw_content_find(const struct uw_content *new, const struct uw_source *source,
				   bool *withheld);
struct uw_content *uw_content_find_twin(const struct uw_content *new);
bool uw_content_is_offered(u64 key, kuid_t user);
void uw_content_offer(struct uw_content *content);
void uw_content_withdraw(struct uw_content *content);

#endif /* _UNWIND_USER_CONTENT_H */
