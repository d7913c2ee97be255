// SPDX-License-Identifier: GPL-2.0
/*
 * Logs the reads that a table is made from, and checks another file by repeating them.
 *
 * The digest is taken of the very bytes that were used, since a FUSE server may answer
 * differently each time. Its key is secret, so nobody can search for a collision.
 */
#include <linux/random.h>
#include <linux/sched/signal.h>
#include <linux/siphash.h>

#include "read_log.h"

#define MAX_READ	SZ_64K
#define FIRST_CAPACITY	16U

static siphash_key_t digest_key;

u64 uw_digest(u64 previous, u64 place, const void *bytes, size_t size)
{
	return siphash_3u64(previous, place, siphash(bytes, size, &digest_key), &digest_key);
}

void uw_read_log_discard(struct uw_read_log *log)
{
	uw_free(log->reads);
	*log = (struct uw_read_log){ .incomplete = true };
}

/* Other users' jobs repeat the reads, which must not cost them much more than a conversion. */
static bool is_too_long(const struct uw_read_log *log, const struct uw_source *source)
{
	return log->total / 2 > source->size || log->nr >= min_t(u64, source->size / 64, SZ_256K);
}

static bool make_room(struct uw_read_log *log)
{
	u32 capacity = max(2 * log->capacity, FIRST_CAPACITY);
	struct uw_read *reads;

	if (log->nr < log->capacity)
		return true;

	reads = uw_zalloc(capacity * sizeof(*reads));
	if (!reads)
		return false;

	if (log->nr)
		memcpy(reads, log->reads, log->nr * sizeof(*reads));
	uw_free(log->reads);
	log->reads = reads;
	log->capacity = capacity;
	return true;
}

/* Notes that @source had @bytes at @offset. Context: May sleep. The caller serializes. */
void uw_read_log_add(struct uw_read_log *log, const struct uw_source *source, u64 offset,
		     const void *bytes, size_t size)
{
	while (size && !log->incomplete) {
		u32 part = min_t(size_t, size, MAX_READ);

		if (offset > U32_MAX || is_too_long(log, source) || !make_room(log)) {
			uw_read_log_discard(log);
			return;
		}

		log->digest = uw_digest(log->digest, offset, bytes, part);
		log->reads[log->nr++] = (struct uw_read){ offset, part, log->digest };
		log->total += part;
		offset += part;
		bytes += part;
		size -= part;
		cond_resched();
	}
}

/* Whether @source has the same bytes wherever the complete @log read. Context: A job's thread. */
bool uw_read_log_matches(const struct uw_read_log *log, const struct uw_source *source)
{
	void *bytes = kvmalloc(min_t(u64, log->total, MAX_READ), GFP_KERNEL);
	u64 digest = 0;
	u32 i;

	if (!bytes)
		return false;

	for (i = 0; i < log->nr; i++) {
		const struct uw_read *read = &log->reads[i];

		if (fatal_signal_pending(current) ||
		    !uw_source_read(source, read->offset, bytes, read->size))
			break;
		digest = uw_digest(digest, read->offset, bytes, read->size);
		if ((u32)digest != read->check)
			break;
		cond_resched();
	}
	kvfree(bytes);
	return i == log->nr && digest == log->digest;
}

void __init uw_read_log_init(void)
{
	get_random_bytes(&digest_key, sizeof(digest_key));
}
