/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_CORE_H
#define _UNWIND_USER_CORE_H

#include <linux/module.h>
#include <linux/workqueue.h>

/* For a sampled task, which must not sleep in reclaim. */
#define UW_GFP_NOWAIT	(GFP_NOWAIT | __GFP_NOWARN)

/* For short work that frees things. Unloading drains it. */
extern struct workqueue_struct *uw_workqueue;

bool uw_pin_module(void);

#endif /* _UNWIND_USER_CORE_H */
