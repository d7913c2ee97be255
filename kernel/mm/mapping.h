/* SPDX-License-Identifier: GPL-2.0 */
/* Where the code in a VMA comes from. See mapping.c. */
#ifndef _UNWIND_USER_MAPPING_H
#define _UNWIND_USER_MAPPING_H

#include <linux/mm.h>

#include <unwind_user/walk.h>

#include "files/file.h"

enum uw_mapping_kind {
	UW_MAPPING_FILE,	/* base is where the file's first byte would lie */
	/* Text that was copied to anonymous memory, usually to get huge pages: */
	UW_MAPPING_COPY,	/* base is where the file's first byte lies */
	UW_MAPPING_MAIN_COPY,	/* base is where the executable's first code lies */
	UW_MAPPING_KERNEL,	/* the kernel's own stubs, such as those of uprobes; no file */
	UW_MAPPING_SNAPSHOT,	/* generated code as it once was; base is where that copy starts */
};

/**
 * struct uw_mapping - where some code comes from; immutable
 * @refs: one for each range of a map, and for each address in a stack copy
 * @kind: what @base means
 * @base: see @kind
 * @backing: see uw_vma_backing()
 * @file: the file
 * @image: for the vDSO, the kernel's copy of it
 * @image_size: the size of that, or 0
 * @path: what this process calls it
 * @digests: for a snapshot, see generated.c
 */
struct uw_mapping {
	refcount_t refs;
	enum uw_mapping_kind kind;
	unsigned long base;
	u64 backing;
	struct uw_file *file;
	const void *image;
	size_t image_size;
	const char *path;
	const u16 *digests;
};

/* A JIT that keeps its code either writable or executable still has frames in it. */
static inline bool uw_vma_may_hold_unlocked_code(const struct vm_area_struct *vma)
{
	return !vma->vm_ops && (vma->vm_flags & (VM_WRITE | VM_EXEC)) == VM_WRITE;
}

/* For code that may have CFI, or rules to infer, which the converter has failed to give. */
extern const struct uw_rule uw_unconverted_rule;

u64 uw_vma_backing(const struct vm_area_struct *vma);
bool uw_vma_describe(const struct vm_area_struct *vma, struct uw_mapping *mapping,
		     struct uw_source *source);
bool uw_mapping_fits(const struct uw_mapping *mapping, const struct vm_area_struct *vma);
struct uw_mapping *uw_mapping_new(const struct uw_mapping *description,
				  const struct uw_source *source, gfp_t gfp);
void uw_mapping_put(struct uw_mapping *mapping);

bool uw_mapping_offset(const struct uw_mapping *mapping, unsigned long address, u64 *offset);
enum uw_code uw_mapping_rule(const struct uw_mapping *mapping, unsigned long address, bool compat,
			     const struct uw_rule **rule);
bool uw_mapping_may_be_jvm(const struct uw_mapping *mapping);
enum uw_code uw_mapping_runtime(const struct uw_mapping *mapping, enum uw_runtime_kind kind,
				struct uw_instance *instance);
bool uw_mapping_may_be_generated(const struct uw_mapping *mapping, unsigned long address);
bool uw_mapping_read_image(const struct uw_mapping *mapping, unsigned long address,
			   unsigned long *value);

#endif /* _UNWIND_USER_MAPPING_H */
