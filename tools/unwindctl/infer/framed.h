/* SPDX-License-Identifier: GPL-2.0 */
/* Generated code whose functions keep frame pointers. */
#ifndef _UNWINDCTL_INFER_FRAMED_H
#define _UNWINDCTL_INFER_FRAMED_H

#include "gaps.h"

bool jit_keeps_records(struct gaps *gaps);
void mark_checks_before_records(struct gaps *gaps);

#endif /* _UNWINDCTL_INFER_FRAMED_H */
