// SPDX-License-Identifier: GPL-2.0
/* Looks things up in gHotSpotVMStructs and gHotSpotVMTypes. */
#include <stdio.h>

#include "hotspot_structs.h"

#define MAX_ENTRIES	4096
#define MAX_OFFSET	4095

/*
 * The entries, each of which begins with a pointer to a name. libjvm exports their layout too, but
 * only sets it when it is loaded. It has not changed since the tables were introduced.
 */
enum { FIELD_NAME = 8, FIELD_IS_STATIC = 24, FIELD_OFFSET = 32, FIELD_ADDRESS = 40, FIELD = 48 };
enum { TYPE_SIZE = 32, TYPE = 40 };

static bool find_table(struct vm_structs *vm, const char *name, size_t stride,
		       struct vm_table *table)
{
	GElf_Sym symbol;

	if (!elf_file_export(vm->image.file, name, &symbol))
		return false;

	table->stride = stride;
	table->start = image_word(&vm->image, symbol.st_value);
	for (table->end = table->start; image_word(&vm->image, table->end); table->end += stride) {
		if (table->end - table->start == MAX_ENTRIES * stride)
			return false;
	}
	return table->end != table->start;
}

bool vm_structs_load(struct vm_structs *vm, const struct elf_file *file)
{
	*vm = (struct vm_structs){};
	if (!image_load(&vm->image, file) ||
	    !find_table(vm, "gHotSpotVMStructs", FIELD, &vm->fields) ||
	    !find_table(vm, "gHotSpotVMTypes", TYPE, &vm->types))
		return false;

	vm->has_initialiser = image_run_initialisers(&vm->image, vm->fields.start, vm->fields.end);
	return true;
}

void vm_structs_free(struct vm_structs *vm)
{
	image_free(&vm->image);
}

static bool points_to(struct vm_structs *vm, u64 pointer, const char *text)
{
	return !strcmp(image_string(&vm->image, image_word(&vm->image, pointer)), text);
}

/* Return: the address of the entry, or 0. */
static u64 find(struct vm_structs *vm, const struct vm_table *table, const char *name,
		const char *field)
{
	for (u64 entry = table->start; entry != table->end; entry += table->stride) {
		if (points_to(vm, entry, name) &&
		    (!field || points_to(vm, entry + FIELD_NAME, field)))
			return entry;
	}
	return 0;
}

static int miss(struct vm_structs *vm, const char *name, const char *field)
{
	if (!*vm->missing)
		snprintf(vm->missing, sizeof(vm->missing), "%s%s%s", name, field ? "::" : "",
			 field ?: "");
	return 0;
}

static bool is_static(const struct vm_structs *vm, u64 entry)
{
	return (u32)image_word(&vm->image, entry + FIELD_IS_STATIC);
}

bool vm_has_field(struct vm_structs *vm, const char *type, const char *field)
{
	return find(vm, &vm->fields, type, field);
}

u16 vm_offset(struct vm_structs *vm, const char *type, const char *field)
{
	u64 entry = find(vm, &vm->fields, type, field);
	const u64 *offset = entry ? image_slot(&vm->image, entry + FIELD_OFFSET) : NULL;

	if (!offset || is_static(vm, entry) || *offset > MAX_OFFSET ||
	    (!*offset && vm->has_initialiser && !vm->image.assigned[offset - vm->image.words]))
		return miss(vm, type, field);
	return *offset;
}

u64 vm_address(struct vm_structs *vm, const char *type, const char *field)
{
	u64 entry = find(vm, &vm->fields, type, field);
	u64 address = entry ? image_word(&vm->image, entry + FIELD_ADDRESS) : 0;

	return address && is_static(vm, entry) ? address : (u64)miss(vm, type, field);
}

u16 vm_size(struct vm_structs *vm, const char *type)
{
	u64 entry = find(vm, &vm->types, type, NULL);
	u64 size = entry ? image_word(&vm->image, entry + TYPE_SIZE) : 0;

	return size && size <= MAX_OFFSET ? size : (u64)miss(vm, type, NULL);
}

u64 vm_flag(struct vm_structs *vm, const char *name)
{
	u64 flag = image_word(&vm->image, vm_address(vm, "JVMFlag", "flags"));
	u16 name_at = vm_offset(vm, "JVMFlag", "_name"), size = vm_size(vm, "JVMFlag");

	for (int i = 0; i < MAX_ENTRIES && image_word(&vm->image, flag + name_at); i++) {
		if (points_to(vm, flag + name_at, name))
			return image_word(&vm->image, flag + vm_offset(vm, "JVMFlag", "_addr"));
		flag += size;
	}
	return 0;
}
