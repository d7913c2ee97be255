/* SPDX-License-Identifier: GPL-2.0 */
/* Opens the files that users name. */
#ifndef _UNWINDCTL_INSPECT_INPUT_H
#define _UNWINDCTL_INSPECT_INPUT_H

#include "util/buffer.h"
#include "util/error.h"

/* As the module and /proc/PID/maps call it. */
#define VDSO_PATH	"[vdso]"

int input_open(const char *path, struct error *error);
bool input_read_saved_table(int fd, struct buffer *bytes, struct error *error);

#endif /* _UNWINDCTL_INSPECT_INPUT_H */
