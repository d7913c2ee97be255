/* SPDX-License-Identifier: GPL-2.0 */
/* Names for the addresses of a live process. */
#ifndef ORACLE_NAMES_H
#define ORACLE_NAMES_H

#include <stdbool.h>
#include <sys/types.h>

/* The strings are "?" if unknown, and last until names_close(). */
struct name {
	const char *file;	/* its base name */
	unsigned long offset;	/* as objdump shows it */
	const char *function;
};

struct range {
	unsigned long start, size;
};

void names_open(pid_t pid);
struct name name_of(unsigned long address);
/* Whether the process has such a function, in a file whose base name begins with @file. */
bool names_find(const char *file, const char *function, struct range *range);
void names_close(void);

#endif /* ORACLE_NAMES_H */
