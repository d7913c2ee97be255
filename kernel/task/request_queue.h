/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_REQUEST_QUEUE_H
#define _UNWIND_USER_REQUEST_QUEUE_H

void uw_fetch(unsigned long address);
void uw_queue_request(unsigned long address);
void uw_request_queue_exit(void);

#endif /* _UNWIND_USER_REQUEST_QUEUE_H */
