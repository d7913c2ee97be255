/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_CALLCHAIN_H
#define _UNWIND_USER_CALLCHAIN_H

#include <linux/perf_event.h>

struct perf_callchain_entry *uw_perf_deferring_callchain(struct perf_event *event,
							 struct pt_regs *regs);
void uw_perf_begin_callchain(struct pt_regs *interrupted);
bool uw_perf_takes_user_callchain(void);
void uw_perf_user_callchain(struct perf_callchain_entry_ctx *context, struct pt_regs *regs);

int uw_perf_init(void);
void uw_perf_exit(void);

#endif /* _UNWIND_USER_CALLCHAIN_H */
