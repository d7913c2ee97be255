/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a variable that has no name, by watching the kernel hand it to a function. */
#ifndef _UNWIND_USER_ARGUMENT_PROBE_H
#define _UNWIND_USER_ARGUMENT_PROBE_H

#include <linux/types.h>

bool uw_argument_probe_begin(const char *function);
void *uw_argument_probe_end(void);

/*
 * Evaluates @call, which has to make the current task call @function just once.
 * Return: the first argument of that call; or %NULL, after it has logged why.
 */
#define uw_first_argument_of(function, call) \
	(uw_argument_probe_begin(function) ? ((void)(call), uw_argument_probe_end()) : NULL)

/* Return: the variable behind the sysctl file @path, which @handler serves; or %NULL. */
int *uw_find_sysctl(const char *handler, const char *path);

#endif /* _UNWIND_USER_ARGUMENT_PROBE_H */
