// SPDX-License-Identifier: GPL-2.0
/* Reads /proc/PID/maps, and converts between this process's addresses and offsets in files. */
#include "mappings.h"

#define DELETED	" (deleted)"

/* Reads the next executable mapping from an open /proc/PID/maps. Return: false at the end. */
bool next_code_mapping(FILE *maps, struct mapping *mapping)
{
	static size_t capacity;
	static char *line;
	char permissions[5];
	int length = 0;

	while (getline(&line, &capacity, maps) > 0) {
		line[strcspn(line, "\n")] = '\0';
		if (sscanf(line, "%lx-%lx %4s %lx %*s %*s %n", &mapping->start, &mapping->end,
			   permissions, &mapping->offset, &length) == 4 &&
		    strchr(permissions, 'x')) {
			mapping->path = line + length;
			return true;
		}
	}
	return false;
}

/* Return: whether there is code at @address. */
bool mapping_at(unsigned long address, struct mapping *mapping)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	bool found = false;

	if (!maps)
		return false;

	while (!found && next_code_mapping(maps, mapping))
		found = address >= mapping->start && address < mapping->end;
	fclose(maps);
	return found;
}

static size_t length_without_suffix(const char *name)
{
	const char *suffix = strstr(name, DELETED);

	return suffix ? (size_t)(suffix - name) : strlen(name);
}

/*
 * Compares base names only: under overlayfs, the module and /proc may give different directories.
 */
bool is_same_file_name(const char *path, const char *other)
{
	const char *name = basename(path), *other_name = basename(other);
	size_t length = length_without_suffix(name);

	return length == length_without_suffix(other_name) && !memcmp(name, other_name, length);
}

/* Return: where the code at @offset in the file is, or 0. */
unsigned long mapped_address(const char *path, unsigned long offset)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	unsigned long address = 0;
	struct mapping mapping;

	if (!maps)
		return 0;

	while (!address && next_code_mapping(maps, &mapping)) {
		if (is_same_file_name(path, mapping.path) &&
		    offset - mapping.offset < mapping.end - mapping.start)
			address = mapping.start + offset - mapping.offset;
	}
	fclose(maps);
	return address;
}
