/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_WATCH_H
#define _UNWIND_USER_WATCH_H

#include <linux/types.h>

/* Attaches all the hooks that are needed only while somebody collects stacks, or none. */
struct uw_watch_hooks {
	int (*attach)(void);
	void (*detach)(void);
};

int uw_watch_begin(void);
bool uw_watch_join(void);
void uw_watch_end(void);

int uw_watch_hold(void);
void uw_watch_release(void);

void uw_watch_if_wanted(void);
void uw_watch_init(const struct uw_watch_hooks *watch_hooks);
void uw_watch_exit(void);

#endif /* _UNWIND_USER_WATCH_H */
