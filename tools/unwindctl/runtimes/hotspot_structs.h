/* SPDX-License-Identifier: GPL-2.0 */
/* The tables in which libjvm describes its own fields and types for debuggers. */
#ifndef _UNWINDCTL_RUNTIMES_HOTSPOT_STRUCTS_H
#define _UNWINDCTL_RUNTIMES_HOTSPOT_STRUCTS_H

#include "hotspot_image.h"

struct vm_table {
	u64 start;
	u64 end;
	size_t stride;
};

/* A look-up that fails gives 0, and the first to do so leaves its name in @missing. */
struct vm_structs {
	struct image image;
	struct vm_table fields;
	struct vm_table types;
	bool has_initialiser;
	char missing[64];
};

/* @vm has to be given to vm_structs_free() even if this fails. */
bool vm_structs_load(struct vm_structs *vm, const struct elf_file *file);
void vm_structs_free(struct vm_structs *vm);

bool vm_has_field(struct vm_structs *vm, const char *type, const char *field);
u16 vm_offset(struct vm_structs *vm, const char *type, const char *field);
u64 vm_address(struct vm_structs *vm, const char *type, const char *field);
u16 vm_size(struct vm_structs *vm, const char *type);
/* Return: the address of the variable behind an option -XX:@name, or 0. */
u64 vm_flag(struct vm_structs *vm, const char *name);

#endif /* _UNWINDCTL_RUNTIMES_HOTSPOT_STRUCTS_H */
