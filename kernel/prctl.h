/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_PRCTL_H
#define _UNWIND_USER_PRCTL_H

int uw_prctl_init(void);
void uw_prctl_exit(void);

#endif /* _UNWIND_USER_PRCTL_H */
