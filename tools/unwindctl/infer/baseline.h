/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWINDCTL_INFER_BASELINE_H
#define _UNWINDCTL_INFER_BASELINE_H

#include "gaps.h"

bool find_baseline_code(struct gaps *gaps);
void mark_baseline_entries(struct gaps *gaps);

#endif /* _UNWINDCTL_INFER_BASELINE_H */
