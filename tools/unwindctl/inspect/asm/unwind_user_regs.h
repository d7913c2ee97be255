/* SPDX-License-Identifier: GPL-2.0 */
/* The module's ELF reader accepts one machine. Here that is the file's, not the host's. */
#ifndef _UNWINDCTL_ASM_UNWIND_USER_REGS_H
#define _UNWINDCTL_ASM_UNWIND_USER_REGS_H

#include <unwind_user/port.h>

extern u16 inspected_machine;

#define UW_ELF_MACHINE		inspected_machine
#define UW_ELF_COMPAT_MACHINE	inspected_machine

#endif /* _UNWINDCTL_ASM_UNWIND_USER_REGS_H */
