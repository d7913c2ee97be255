/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_ERRANDS_H
#define _UNWIND_USER_ERRANDS_H

#include "obstacle.h"

void uw_send_errand(struct uw_obstacle obstacle);
void uw_errands_exit(void);

#endif /* _UNWIND_USER_ERRANDS_H */
