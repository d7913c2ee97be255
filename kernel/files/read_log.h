/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_READ_LOG_H
#define _UNWIND_USER_READ_LOG_H

#include "source.h"

struct uw_read {
	u32 offset;
	u32 size;
	u32 check;	/* part of the digest so far, so that a decoy is not read to its end */
};

/**
 * struct uw_read_log - which parts of a file were read, and what they held
 * @reads: in the order in which they were made
 * @nr: their number
 * @capacity: of @reads
 * @digest: of the places and the bytes
 * @total: the number of those bytes
 * @incomplete: a read is missing, so the log proves nothing
 */
struct uw_read_log {
	struct uw_read *reads;
	u32 nr;
	u32 capacity;
	u64 digest;
	u64 total;
	bool incomplete;
};

u64 uw_digest(u64 previous, u64 place, const void *bytes, size_t size);
void uw_read_log_add(struct uw_read_log *log, const struct uw_source *source, u64 offset,
		     const void *bytes, size_t size);
bool uw_read_log_matches(const struct uw_read_log *log, const struct uw_source *source);
void uw_read_log_discard(struct uw_read_log *log);
void uw_read_log_init(void);

#endif /* _UNWIND_USER_READ_LOG_H */
