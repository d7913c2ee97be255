/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_PREPARE_H
#define _UNWIND_USER_PREPARE_H

#include <linux/types.h>

/* Whether tools that know nothing of the module get its stacks. */
extern bool uw_stock_tools;

bool uw_current_is_profiled(void);
void uw_prepare_for_new_code(void);
void uw_prepare_for_profiler(void);

#endif /* _UNWIND_USER_PREPARE_H */
