/* SPDX-License-Identifier: GPL-2.0 */
/* Leaves the process able to read descriptor 0, write 1 and 2, get the next file, and allocate. */
#ifndef _UNWINDCTL_CONVERT_SANDBOX_H
#define _UNWINDCTL_CONVERT_SANDBOX_H

#include "util/error.h"

bool sandbox_enter(struct error *error);

#endif /* _UNWINDCTL_CONVERT_SANDBOX_H */
