// SPDX-License-Identifier: GPL-2.0
/* What all layers share: a workqueue, and a way to keep the module loaded. */
#include "core.h"

struct workqueue_struct *uw_workqueue;

/*
 * Keeps the module loaded across something that may block for long. It fails
 * until loading has succeeded, since a failed load does not wait for references.
 */
bool uw_pin_module(void)
{
	return READ_ONCE(THIS_MODULE->state) == MODULE_STATE_LIVE && try_module_get(THIS_MODULE);
}
