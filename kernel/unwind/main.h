/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_MAIN_H
#define _UNWIND_USER_MAIN_H

#include <linux/module.h>
#include <linux/workqueue.h>

/* For short work that frees things. Unloading drains it. */
extern struct workqueue_struct *uw_workqueue;

/*
 * Keeps the module loaded across something that may block for long. It fails
 * until loading has succeeded, since a failed load does not wait for references.
 */
static inline bool uw_pin_module(void)
{
	return READ_ONCE(THIS_MODULE->state) == MODULE_STATE_LIVE && try_module_get(THIS_MODULE);
}

#endif /* _UNWIND_USER_MAIN_H */
