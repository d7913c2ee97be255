/* SPDX-License-Identifier: GPL-2.0 */
/* The little that the module reads of an ELF file. */
#ifndef _UNWIND_USER_ELF_H
#define _UNWIND_USER_ELF_H

#include <unwind_user/fault.h>

#define UW_MAX_CODE_SEGMENTS	8

/* Part of a file, and the address that it was linked for. */
struct uw_extent {
	u64 offset;
	u64 size;
	u64 address;
};

/**
 * struct uw_elf - where a file's code and its own SFrame section are
 * @is_32_bit: its code is that of a compat task
 * @first_address: the address that its first byte was linked for
 * @nr_code: number of @code
 * @code: its executable segments
 * @sframe: its section, with size 0 if it has none
 */
struct uw_elf {
	bool is_32_bit;
	u64 first_address;
	unsigned int nr_code;
	struct uw_extent code[UW_MAX_CODE_SEGMENTS];
	struct uw_extent sframe;
};

struct uw_source;

enum uw_fault uw_elf_read(const struct uw_source *source, u64 file_size, struct uw_elf *elf);

/* Whoever links the reader supplies this. It reads exactly @size bytes, or fails. */
bool uw_source_read(const struct uw_source *source, u64 offset, void *buffer, size_t size);

#endif /* _UNWIND_USER_ELF_H */
