/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a variable that has no name, by watching the kernel hand it to a function. */
#ifndef _UNWIND_USER_WITNESS_H
#define _UNWIND_USER_WITNESS_H

#include <linux/types.h>

bool uw_witness_begin(const char *function);
void *uw_witness_end(void);

/*
 * Evaluates @provocation, which has to make the current task call @function just once.
 * Return: the first argument of that call; or %NULL, after it has logged why.
 */
#define uw_witness(function, provocation) \
	(uw_witness_begin(function) ? ((void)(provocation), uw_witness_end()) : NULL)

/* Return: the variable behind the sysctl file @path, which @handler serves; or %NULL. */
int *uw_witness_sysctl(const char *handler, const char *path);

#endif /* _UNWIND_USER_WITNESS_H */
