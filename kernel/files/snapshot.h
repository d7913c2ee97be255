/* SPDX-License-Identifier: GPL-2.0 */
/* Copies of generated code, for the converter. See snapshot.c. */
#ifndef _UNWIND_USER_SNAPSHOT_H
#define _UNWIND_USER_SNAPSHOT_H

#include <linux/refcount.h>
#include <linux/sizes.h>

#define UW_SNAPSHOT_SIZE	(96 * SZ_1K)
#define UW_PIECE_SIZE		SZ_4K
#define UW_NR_PIECES		(UW_SNAPSHOT_SIZE / UW_PIECE_SIZE)
/* Of the ELF headers that come before the code. */
#define UW_SNAPSHOT_HEAD_SIZE	128

/**
 * struct uw_snapshot - a stretch of an address space; immutable once a job has it
 * @refs: its maker's, and its job's
 * @space: tells that address space from all others, past or future
 * @start: the address of the first piece
 * @pieces: %NULL where there was no code to read
 */
struct uw_snapshot {
	refcount_t refs;
	u64 space;
	unsigned long start;
	void *pieces[UW_NR_PIECES];
};

struct uw_snapshot *uw_snapshot_new(u64 space, unsigned long start);
bool uw_snapshot_copy_piece(struct uw_snapshot *snapshot, unsigned int index);
void uw_snapshot_put(struct uw_snapshot *snapshot);
void uw_snapshot_read(const struct uw_snapshot *snapshot, size_t offset, void *buffer, size_t size);

#endif /* _UNWIND_USER_SNAPSHOT_H */
