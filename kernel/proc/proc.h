/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_PROC_H
#define _UNWIND_USER_PROC_H

#include <linux/proc_fs.h>

extern const struct proc_ops uw_load_ops, uw_process_ops;

int uw_proc_init(void);
void uw_proc_exit(void);

#endif /* _UNWIND_USER_PROC_H */
