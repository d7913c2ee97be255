/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_PRELOAD_H
#define _UNWIND_USER_PRELOAD_H

#include <linux/proc_fs.h>

extern const struct proc_ops uw_preload_ops;

#endif /* _UNWIND_USER_PRELOAD_H */
