/* SPDX-License-Identifier: GPL-2.0 */
/* The bytes that a shared table is made from. Never a mapping: its owner can write to that. */
#ifndef _UNWIND_USER_SOURCE_H
#define _UNWIND_USER_SOURCE_H

#include <linux/file.h>
#include <linux/fs.h>

#include <unwind_user/elf.h>

/* Either a file, to which it holds a reference, or the kernel's image of the vDSO. */
struct uw_source {
	struct file *file;
	const void *image;
	size_t size;
};

static inline struct uw_source uw_source_get(const struct uw_source *source)
{
	if (source->file)
		get_file(source->file);
	return *source;
}

static inline void uw_source_put(const struct uw_source *source)
{
	if (source->file)
		fput(source->file);
}

#endif /* _UNWIND_USER_SOURCE_H */
