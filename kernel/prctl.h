/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_PRCTL_H
#define _UNWIND_USER_PRCTL_H

#include <linux/compiler_types.h>

int uw_prctl(unsigned long operation, void __user *argument, unsigned long size,
	     unsigned long reserved);

#endif /* _UNWIND_USER_PRCTL_H */
