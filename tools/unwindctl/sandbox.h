/* SPDX-License-Identifier: GPL-2.0 */
/* Leaves the process able to read descriptor 0, write 1 and 2, allocate and exit. */
#ifndef _UNWINDCTL_SANDBOX_H
#define _UNWINDCTL_SANDBOX_H

#include <sys/types.h>

#include "error.h"

bool sandbox_enter(uid_t uid, struct error *error);

#endif /* _UNWINDCTL_SANDBOX_H */
