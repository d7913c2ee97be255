/* SPDX-License-Identifier: GPL-2.0 */
/* Only the commands print. What they call returns false and leaves the cause here. */
#ifndef _UNWINDCTL_UTIL_ERROR_H
#define _UNWINDCTL_UTIL_ERROR_H

#include <unwind_user/port.h>

struct error {
	char text[160];
};

/* Records the cause and returns false. */
__printf(2, 3) bool fail(struct error *error, const char *format, ...);

#endif /* _UNWINDCTL_UTIL_ERROR_H */
