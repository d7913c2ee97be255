/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_REQUEST_QUEUE_H
#define _UNWIND_USER_REQUEST_QUEUE_H

#include "cut_reason.h"

void uw_queue_request(struct uw_cut_reason cut);
void uw_request_queue_exit(void);

#endif /* _UNWIND_USER_REQUEST_QUEUE_H */
