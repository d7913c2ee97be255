/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the very file that a process has mapped, and its debug file. */
#ifndef __PERF_STACKS_FILES_H
#define __PERF_STACKS_FILES_H

#include <elfutils/libdwfl.h>

#include "util/build-id.h"

struct perf_record_mmap2;
struct symbols;

/**
 * struct file - a version of a file, as perf's records tell them apart
 * @path: in its process's mount namespace, without " (deleted)"
 * @build_id: if the records or the file have told it
 * @inode: if the records have told it
 * @fd: the file, while it is held; or -1
 * @debug_fd: a debug file from the same mount namespace, or -1
 * @was_sought: it has been held or looked for since the last files__release()
 * @is_done: the file itself will not be needed again
 * @symbols: once they have been read
 */
struct file {
	char *path;
	struct build_id build_id;
	u64 inode;
	int fd;
	int debug_fd;
	bool was_sought;
	bool is_done;
	struct symbols *symbols;
};

void files__stamp(struct perf_record_mmap2 *mmap);
/* Return: a number for the file that @mmap maps; 0 if it maps none. */
u32 files__add(const struct perf_record_mmap2 *mmap);
struct file *files__get(u32 number);
void files__release(void);

/* Opens @file, which the process @pid has at @start, while that may still be possible. */
void file__hold(struct file *file, pid_t pid, u64 start, u64 end);
/* Return: %NULL if the file is nowhere. The caller ends *@dwfl. This may download. */
Dwfl_Module *file__open(struct file *file, Dwfl **dwfl);

#endif /* __PERF_STACKS_FILES_H */
