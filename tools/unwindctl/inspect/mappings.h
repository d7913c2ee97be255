/* SPDX-License-Identifier: GPL-2.0 */
/* Converts between this process's addresses and places in files. */
#ifndef _UNWINDCTL_SELFTEST_MAPPINGS_H
#define _UNWINDCTL_SELFTEST_MAPPINGS_H

#include <limits.h>

#include <unwind_user/port.h>

/* @path is empty for anonymous memory. */
struct mapping {
	unsigned long start;
	unsigned long end;
	unsigned long offset;
	char path[PATH_MAX];
};

bool mapping_at(unsigned long address, struct mapping *mapping);
unsigned long mapped_address(const char *path, unsigned long offset);
bool is_same_file_name(const char *path, const char *other);

#endif /* _UNWINDCTL_SELFTEST_MAPPINGS_H */
