/* SPDX-License-Identifier: GPL-2.0 */
/* The outermost frames that have no CFI to say so. */
#ifndef _UNWINDCTL_ROOTS_H
#define _UNWINDCTL_ROOTS_H

#include "gaps.h"

void mark_roots(struct gaps *gaps);

#endif /* _UNWINDCTL_ROOTS_H */
