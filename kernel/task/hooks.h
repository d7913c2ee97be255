/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_TASK_HOOKS_H
#define _UNWIND_USER_TASK_HOOKS_H

int uw_task_hooks_init(void);
void uw_task_hooks_exit(void);

#endif /* _UNWIND_USER_TASK_HOOKS_H */
