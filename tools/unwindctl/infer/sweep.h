/* SPDX-License-Identifier: GPL-2.0 */
/* Rules for code whose function is not known, from the returns that it leads to. */
#ifndef _UNWINDCTL_INFER_SWEEP_H
#define _UNWINDCTL_INFER_SWEEP_H

#include "gaps.h"

void sweep(struct gaps *gaps);

#endif /* _UNWINDCTL_INFER_SWEEP_H */
