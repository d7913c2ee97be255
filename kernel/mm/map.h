/* SPDX-License-Identifier: GPL-2.0 */
/* Maps, and the mappings that their ranges refer to. See map.c. */
#ifndef _UNWIND_USER_MAP_H
#define _UNWIND_USER_MAP_H

#include <linux/mm.h>

#include "files/file.h"

enum uw_mapping_kind {
	UW_MAPPING_FILE,	/* base is where the file's first byte would lie */
	/* Text that was copied to anonymous memory, usually to get huge pages: */
	UW_MAPPING_COPY,	/* base is where the file's first byte lies */
	UW_MAPPING_MAIN_COPY,	/* base is where the executable's first code lies */
	UW_MAPPING_KERNEL,	/* the kernel's own stubs, such as those of uprobes; no file */
};

/**
 * struct uw_mapping - where some code comes from; immutable
 * @refs: one for each range of a map
 * @kind: what @base means
 * @base: see @kind
 * @anchor: an address at which the file itself is mapped
 * @backing: see uw_vma_backing()
 * @file: the file
 * @image: for the vDSO, the kernel's copy of it
 * @image_size: the size of that, or 0
 * @path: what this process calls it
 */
struct uw_mapping {
	refcount_t refs;
	enum uw_mapping_kind kind;
	unsigned long base;
	unsigned long anchor;
	u64 backing;
	struct uw_file *file;
	const void *image;
	size_t image_size;
	char path[];
};

struct uw_range {
	unsigned long start;
	unsigned long end;
	struct uw_mapping *mapping;	/* NULL for anonymous memory */
};

/* Immutable, shared after fork, freed by RCU. */
struct uw_map {
	refcount_t refs;
	unsigned int nr;
	struct rcu_work free_work;
	struct uw_range ranges[];	/* ascending */
};

/* The part of an address space that has changed since its map was made. */
#define UW_MAX_CHANGES	4

struct uw_changes {
	unsigned int nr;
	struct {
		unsigned long start;
		unsigned long end;
	} at[UW_MAX_CHANGES];
};

void uw_changes_add(struct uw_changes *changes, unsigned long start, unsigned long end);
bool uw_changes_meet(const struct uw_changes *changes, unsigned long start, unsigned long end);

struct uw_map *uw_map_build(struct mm_struct *mm, const struct uw_map *old,
			    const struct uw_changes *changes);
void uw_map_put(struct uw_map *map);
const struct uw_range *uw_map_find(const struct uw_map *map, unsigned long start,
				   unsigned long end);

bool uw_map_has_file_in(const struct uw_map *map, unsigned long start, unsigned long end);
bool uw_map_is_generated(const struct uw_map *map, unsigned long start, unsigned long end);

/* A JIT that keeps its code either writable or executable still has frames in it. */
static inline bool uw_vma_may_hold_unlocked_code(const struct vm_area_struct *vma)
{
	return !vma->vm_ops && (vma->vm_flags & (VM_WRITE | VM_EXEC)) == VM_WRITE;
}

u64 uw_vma_backing(const struct vm_area_struct *vma);
bool uw_mapping_locate(const struct uw_mapping *mapping, const struct uw_elf *elf,
		       unsigned long address, struct uw_extent *place);
bool uw_mapping_source(struct mm_struct *mm, const struct uw_mapping *mapping,
		       struct uw_source *source);

#endif /* _UNWIND_USER_MAP_H */
