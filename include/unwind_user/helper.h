/* SPDX-License-Identifier: GPL-2.0 */
/* What the module and "unwindctl helper" agree on, beyond reads and writes. */
#ifndef _UNWIND_USER_HELPER_PROTOCOL_H
#define _UNWIND_USER_HELPER_PROTOCOL_H

#include <linux/ioctl.h>

/* On standard output: the table is complete. Returns 0 once standard input is another file. */
#define UW_HELPER_NEXT_FILE	_IO('u', 0xf0)

/* In e_ident[EI_OSABI]: the file is a stretch of a JIT's code, which may begin and end anywhere. */
#define UW_GENERATED_OSABI	0xfe

#endif /* _UNWIND_USER_HELPER_PROTOCOL_H */
