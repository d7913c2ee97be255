/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_SLEEPERS_H
#define _UNWIND_USER_SLEEPERS_H

struct uw_slot;

void uw_sleeper_add(struct uw_slot *slot);

int uw_sleepers_init(void);
void uw_sleepers_exit(void);

#endif /* _UNWIND_USER_SLEEPERS_H */
