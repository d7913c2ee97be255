/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_TRACE_OPTION_H
#define _UNWIND_USER_TRACE_OPTION_H

int uw_trace_option_init(void);
void uw_trace_option_exit(void);

#endif /* _UNWIND_USER_TRACE_OPTION_H */
