/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_CALLCHAIN_H
#define _UNWIND_USER_CALLCHAIN_H

int uw_perf_init(void);
void uw_perf_exit(void);

#endif /* _UNWIND_USER_CALLCHAIN_H */
