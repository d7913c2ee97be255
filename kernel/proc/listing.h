/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_LISTING_H
#define _UNWIND_USER_LISTING_H

#include <linux/seq_file.h>

#include "base/core.h"

/* Pins the module: the copy to user space can block for ever, and so would proc_remove(). */
static inline ssize_t uw_read_listing(struct kiocb *iocb, struct iov_iter *to)
{
	ssize_t result;

	if (!uw_pin_module())
		return -EBUSY;
	result = seq_read_iter(iocb, to);
	module_put(THIS_MODULE);
	return result;
}

#endif /* _UNWIND_USER_LISTING_H */
