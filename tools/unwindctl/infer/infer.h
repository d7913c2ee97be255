/* SPDX-License-Identifier: GPL-2.0 */
/* Rules for code that has no CFI, from its instructions. */
#ifndef _UNWINDCTL_INFER_H
#define _UNWINDCTL_INFER_H

#include "gaps.h"

void infer(struct gaps *gaps);

#endif /* _UNWINDCTL_INFER_H */
