// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the table of an identical file.
 *
 * A build ID is no proof, since anybody can copy one. But a table depends on nothing but the
 * file's size and the bytes that were read to make it, so it is right for every file that agrees
 * in those. That holds even if the file took the converter over: it did so with bytes that were
 * read. It does not hold for the later files of that helper, whose tables therefore serve only
 * the user who owns them all, unless that is root.
 */
#include <linux/cleanup.h>
#include <linux/hashtable.h>

#include "content.h"
#include "converter.h"

/* A user can make any number of files with one key. That costs others a conversion at most. */
#define MAX_CANDIDATES	4
#define HEAD_SIZE	SZ_4K

static DEFINE_HASHTABLE(offers, 10);	/* by key, newest first */
static DEFINE_MUTEX(offers_lock);

struct uw_content *uw_content_new(kuid_t maker, unsigned int converter_generation)
{
	struct uw_content *content = kzalloc(sizeof(*content), GFP_KERNEL);

	if (!content)
		return NULL;

	refcount_set(&content->refs, 1);
	content->maker = maker;
	content->converter_generation = converter_generation;
	INIT_LIST_HEAD(&content->files);
	return content;
}

/* Walks reach it only through a &struct uw_file_data. Context: Process or softirq context. */
void uw_content_put(struct uw_content *content)
{
	if (!content || !refcount_dec_and_test(&content->refs))
		return;

	uw_read_log_discard(&content->log);
	uw_table_free(content->table);
	kfree(content->runtime);
	kfree(content);
}

/* Sets the key. The first page tells most files apart: it has the headers and the build ID. */
enum uw_fault uw_content_identify(struct uw_content *content, const struct uw_source *source,
				  const struct uw_extent *own_section)
{
	void *head __free(kfree) = kmalloc(HEAD_SIZE, GFP_KERNEL);
	size_t size = min_t(size_t, source->size, HEAD_SIZE);

	if (!head)
		return UW_FAULT_NO_MEMORY;
	if (!uw_source_read(source, 0, head, size))
		return UW_FAULT_READ;

	content->key = uw_digest(0, source->size, own_section, sizeof(*own_section));
	content->key = uw_digest(content->key, 0, head, size);
	/* Or a file with a guessed head would tell its server where a process has its code. */
	if (source->snapshot)
		content->key = uw_digest(content->key, 0, &source->snapshot->space, sizeof(u64));
	return UW_OK;
}

static bool is_alike(const struct uw_content *offer, const struct uw_content *new)
{
	return offer->key == new->key && offer->converter_generation == new->converter_generation;
}

static bool may_serve(const struct uw_content *offer, kuid_t user)
{
	return offer->serves_all || (uid_valid(user) && uid_eq(offer->maker, user));
}

static unsigned int get_candidates(const struct uw_content *new, struct uw_content **candidates,
				   bool *withheld)
{
	struct uw_content *offer;
	unsigned int nr = 0;

	guard(mutex)(&offers_lock);
	hash_for_each_possible(offers, offer, hash_node, new->key) {
		if (!is_alike(offer, new))
			continue;
		if (!may_serve(offer, new->maker)) {
			*withheld = true;
			continue;
		}

		refcount_inc(&offer->refs);
		candidates[nr++] = offer;
		if (nr == MAX_CANDIDATES)
			break;
	}
	return nr;
}

/**
 * uw_content_find() - look for a table that is right for a file
 * @new: identified, and still without a table
 * @source: the file
 * @withheld: set if another user has a table that might be right, but is not to be trusted
 *
 * Context: A job's thread. It reads the file.
 * Return: a new reference, or %NULL.
 */
struct uw_content *uw_content_find(const struct uw_content *new, const struct uw_source *source,
				   bool *withheld)
{
	struct uw_content *candidates[MAX_CANDIDATES], *found = NULL;
	unsigned int i, nr = get_candidates(new, candidates, withheld);

	for (i = 0; i < nr; i++) {
		if (!found && uw_read_log_matches(&candidates[i]->log, source))
			found = candidates[i];
		else
			uw_content_put(candidates[i]);
	}
	return found;
}

/* Return: a reference to what another job has meanwhile made of the same bytes, or %NULL. */
struct uw_content *uw_content_find_twin(const struct uw_content *new)
{
	struct uw_content *offer;

	if (new->log.incomplete)
		return NULL;

	guard(mutex)(&offers_lock);
	hash_for_each_possible(offers, offer, hash_node, new->key) {
		if (is_alike(offer, new) && may_serve(offer, new->maker) &&
		    offer->log.digest == new->log.digest) {
			refcount_inc(&offer->refs);
			return offer;
		}
	}
	return NULL;
}

/* Whether a file of @user that has @key may need no table of its own. */
bool uw_content_is_offered(u64 key, kuid_t user)
{
	const struct uw_content *offer;

	guard(mutex)(&offers_lock);
	hash_for_each_possible(offers, offer, hash_node, key) {
		if (offer->key == key && may_serve(offer, user) &&
		    offer->converter_generation == READ_ONCE(uw_converter_generation))
			return true;
	}
	return false;
}

/* Lets other files find @content. The caller sees that it lives until it is withdrawn. */
void uw_content_offer(struct uw_content *content)
{
	guard(mutex)(&offers_lock);
	if (!content->log.incomplete)
		hash_add(offers, &content->hash_node, content->key);
}

void uw_content_withdraw(struct uw_content *content)
{
	guard(mutex)(&offers_lock);
	hash_del(&content->hash_node);
}
