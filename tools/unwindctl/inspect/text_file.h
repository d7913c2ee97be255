/* SPDX-License-Identifier: GPL-2.0 */
/* The small files of procfs, sysfs and tracefs. */
#ifndef _UNWINDCTL_INSPECT_TEXT_FILE_H
#define _UNWINDCTL_INSPECT_TEXT_FILE_H

#include "util/buffer.h"

#define PARAMETER_DIRECTORY	"/sys/module/unwind_user/parameters"

int read_text(int fd, struct buffer *text);
char *text_file_read(const char *directory, const char *name);
int text_file_write(const char *directory, const char *name, const char *text);

#endif /* _UNWINDCTL_INSPECT_TEXT_FILE_H */
