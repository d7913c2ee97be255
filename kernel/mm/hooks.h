/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_MM_HOOKS_H
#define _UNWIND_USER_MM_HOOKS_H

struct vm_area_struct;

bool uw_note_new_mapping(const struct vm_area_struct *vma);

int uw_mm_hooks_init(void);
void uw_mm_hooks_exit(void);

#endif /* _UNWIND_USER_MM_HOOKS_H */
