/* SPDX-License-Identifier: GPL-2.0 */
/* A FUSE file system in which every name is a file of its own with the same image in it. */
#ifndef SELFTEST_STUCK_FS_H
#define SELFTEST_STUCK_FS_H

#include "../lib/images.h"

struct stuck_fs {
	char path[32];
	/* Reads below this offset get no answer. Nor do changes of times, unless it is 0. */
	size_t stuck_below;
	unsigned int nr_stuck;
	/* The converter's /proc/PID/status, limits and oom_score_adj at its first direct read. */
	char converter[8192];
};

/* @direct reads pass the page cache by, and not even SIGKILL ends the wait for one. */
struct stuck_fs *stuck_fs_mount(const struct image *image, bool direct);

#endif /* SELFTEST_STUCK_FS_H */
