/* SPDX-License-Identifier: GPL-2.0 */
/* Where a file's code is: its executable segments. */
#ifndef _UNWINDCTL_ELF_CODE_MAP_H
#define _UNWINDCTL_ELF_CODE_MAP_H

#include <unwind_user/port.h>

struct code_segment {
	u64 start;
	u64 end;
	u64 offset;	/* in the file */
};

struct code_map {
	struct code_segment *segments;	/* ascending and disjoint */
	size_t nr;
};

/* Return: the segment that holds @address, or NULL. */
static inline const struct code_segment *code_map_find(const struct code_map *map, u64 address)
{
	size_t low = 0, high = map->nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (address < map->segments[middle].start)
			high = middle;
		else if (address >= map->segments[middle].end)
			low = middle + 1;
		else
			return &map->segments[middle];
	}
	return NULL;
}

#endif /* _UNWINDCTL_ELF_CODE_MAP_H */
