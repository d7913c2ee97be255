/* SPDX-License-Identifier: GPL-2.0 */
/* The sets of hooks, by what they are for. */
#ifndef _UNWIND_USER_ATTACH_H
#define _UNWIND_USER_ATTACH_H

#include <linux/types.h>

/* Address spaces are born and die. */
int uw_mm_hooks_init(void);
void uw_mm_hooks_exit(void);

/* Mappings change. These are attached only while somebody collects stacks. */
int uw_mapping_hooks_attach(void);
void uw_mapping_hooks_detach(void);

/* Tasks exit and exec, and begin to collect stacks. */
int uw_task_hooks_init(void);
void uw_task_hooks_exit(void);

/* Tasks leave the CPU. Likewise attached only on demand. */
int uw_switch_hook_attach(void);
void uw_switch_hook_detach(void);

/* Whether any trace instance has the "userstacktrace" option set. */
bool uw_trace_option_is_set(void);

/* File systems are unmounted. */
int uw_mount_hooks_init(void);
void uw_mount_hooks_exit(void);

int uw_prctl_hooks_init(void);
void uw_prctl_hooks_exit(void);

#endif /* _UNWIND_USER_ATTACH_H */
