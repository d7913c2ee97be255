/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_UMOUNT_H
#define _UNWIND_USER_UMOUNT_H

int uw_umount_hook_init(void);
void uw_umount_hook_exit(void);

#endif /* _UNWIND_USER_UMOUNT_H */
