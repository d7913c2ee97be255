/* SPDX-License-Identifier: GPL-2.0 */
/* Converts between this process's addresses and places in files. */
#ifndef _UNWINDCTL_INSPECT_MAPPINGS_H
#define _UNWINDCTL_INSPECT_MAPPINGS_H

#include <stdio.h>

#include <unwind_user/port.h>

/* @path is empty for anonymous memory, and is valid until the next mapping is read. */
struct mapping {
	unsigned long start;
	unsigned long end;
	unsigned long offset;
	const char *path;
};

bool next_code_mapping(FILE *maps, struct mapping *mapping);
bool mapping_at(unsigned long address, struct mapping *mapping);
unsigned long mapped_address(const char *path, unsigned long offset);
bool is_same_file_name(const char *path, const char *other);

#endif /* _UNWINDCTL_INSPECT_MAPPINGS_H */
