/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_OFF_CPU_H
#define _UNWIND_USER_OFF_CPU_H

struct uw_slot;

void uw_off_cpu_add(struct uw_slot *slot);

void uw_off_cpu_exit(void);

#endif /* _UNWIND_USER_OFF_CPU_H */
