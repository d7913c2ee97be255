/* SPDX-License-Identifier: GPL-2.0 */
/* Paths and symbols are any bytes. What a terminal might act on is escaped in octal. */
#ifndef _UNWINDCTL_UTIL_TEXT_H
#define _UNWINDCTL_UTIL_TEXT_H

#include <stdio.h>

void print_text(FILE *stream, const char *text);
void print_shell_word(FILE *stream, const char *text);

#endif /* _UNWINDCTL_UTIL_TEXT_H */
