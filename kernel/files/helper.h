/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_HELPER_H
#define _UNWIND_USER_HELPER_H

#include "proxy.h"

/* The helper's real group ID: the highest, which no system gives any rights. */
#define UW_NO_GROUP	(U32_MAX - 1)

/**
 * struct uw_clearance - which files a helper may see, and the settings that it was started with
 * @user: whose files
 * @fs: on which mounted file system; only compared. %NULL for an image, which has a helper alone.
 * @space: instead of @fs, whose generated code; or 0
 * @generation: see uw_converter_generation
 * @id: the helper's user and group ID
 */
struct uw_clearance {
	kuid_t user;
	const struct super_block *fs;
	u64 space;
	unsigned int generation;
	unsigned int id;
};

/**
 * struct uw_helper - one process of the converter
 * @clearance: never changes
 * @proxies: its descriptors
 * @pid: the process
 * @thread: the job's thread that is using it, or %NULL while it is idle
 * @started: in jiffies
 * @idle_since: in jiffies
 * @node: in the list of helpers
 */
struct uw_helper {
	struct uw_clearance clearance;
	struct uw_proxies *proxies;
	struct pid *pid;
	struct task_struct *thread;
	unsigned long started;
	unsigned long idle_since;
	struct list_head node;
};

struct uw_helper *uw_helper_start(const struct uw_clearance *clearance, char *path,
				  const struct uw_source *source, struct uw_read_log *log);
struct uw_helper *uw_helper_reuse(const struct uw_clearance *clearance,
				  const struct uw_source *source, struct uw_read_log *log);
void uw_helper_keep(struct uw_helper *helper);
void uw_helper_end(struct uw_helper *helper);

void uw_helpers_renice(struct task_struct *thread);
void uw_helpers_end_idle(void);
int uw_helpers_init(void);
void uw_helpers_exit(void);

#endif /* _UNWIND_USER_HELPER_H */
