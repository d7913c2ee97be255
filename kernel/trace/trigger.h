/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_TRIGGER_H
#define _UNWIND_USER_TRIGGER_H

int uw_trace_init(void);
void uw_trace_exit(void);

#endif /* _UNWIND_USER_TRIGGER_H */
