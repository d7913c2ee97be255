/* SPDX-License-Identifier: GPL-2.0 */
/* The bytes that a table is made from. Never a mapping: its owner can write to that. */
#ifndef _UNWIND_USER_SOURCE_H
#define _UNWIND_USER_SOURCE_H

#include <linux/file.h>
#include <linux/fs.h>
#include <linux/sizes.h>

#include <unwind_user/elf.h>

#include "snapshot.h"

/**
 * struct uw_source - a file, the kernel's image of the vDSO, or a copy of generated code
 * @file: the file, or %NULL
 * @image: the vDSO image, or %NULL
 * @snapshot: the copy, or %NULL
 * @size: of whichever it is
 * @memcg: the cgroup of the task that wants its table; only after uw_source_get()
 */
struct uw_source {
	struct file *file;
	const void *image;
	struct uw_snapshot *snapshot;
	size_t size;
	struct mem_cgroup *memcg;
};

struct uw_source uw_source_get(const struct uw_source *borrowed);
void uw_source_put(const struct uw_source *source);

bool uw_has_true_owner(const struct inode *inode);
kuid_t uw_source_user(const struct uw_source *source, struct task_struct *task);

/* Whether the file is surely that of the user whom it counts against. */
static inline bool uw_source_is_owned(const struct uw_source *source)
{
	return source->image || (source->file && uw_has_true_owner(file_inode(source->file)));
}

/*
 * The cgroup to charge for building a table from @bytes of SFrame. Ordinary files are free, so that
 * profiling cannot push a cgroup over its limit. Huge ones, needing ten times @bytes, are not.
 */
static inline struct mem_cgroup *uw_source_memcg(const struct uw_source *source, size_t bytes)
{
	return bytes > SZ_16M ? source->memcg : NULL;
}

#endif /* _UNWIND_USER_SOURCE_H */
