// SPDX-License-Identifier: GPL-2.0
/* Finds the file that a VMA's code comes from, and leads from an address in it to a rule. */
#include <linux/cleanup.h>
#include <linux/nospec.h>

#include <asm/unwind_user_task.h>

#include "compat/versions.h"
#include "mapping.h"

/* A library has no more VMAs than this before its code ends. */
#define MAX_LIBRARY_VMAS	16
/* Most paths fit, and the kernel may clear a buffer of PATH_MAX at each allocation. */
#define SHORT_PATH		256

const struct uw_rule uw_unconverted_rule = { .kind = UW_RULE_NONE };

static bool maps_regular_file(const struct vm_area_struct *vma)
{
	return vma->vm_file && S_ISREG(file_inode(vma->vm_file)->i_mode);
}

/* Anonymous huge pages have a file too, but there is nothing in it. */
static bool maps_file_content(const struct vm_area_struct *vma)
{
	return maps_regular_file(vma) && !(vma->vm_flags & VM_HUGETLB);
}

/*
 * Tells one library from the next at the same address, so that a section that
 * outlives its code is not applied. It is 0 for all that a JIT might generate into.
 */
u64 uw_vma_backing(const struct vm_area_struct *vma)
{
	const struct inode *inode;

	if (!maps_regular_file(vma) || vma->vm_flags & VM_MAYSHARE)
		return 0;

	inode = file_inode(vma->vm_file);
	return inode->i_ino ^ (u64)inode->i_sb->s_dev << 32;
}

/*
 * A library is mapped without holes, from its first page up to its writable data.
 * Return: the first VMA of the library that the anonymous @vma lies amid, or %NULL.
 */
static const struct vm_area_struct *find_library(const struct vm_area_struct *vma)
{
	const struct file *file = NULL;
	unsigned int i;

	for (i = 0; i < MAX_LIBRARY_VMAS; i++) {
		vma = vma_lookup(vma->vm_mm, vma->vm_start - 1);
		if (!vma)
			break;
		if (!maps_file_content(vma)) {
			if (vma->vm_flags & VM_EXEC)
				continue;
			break;
		}
		if (vma->vm_flags & (VM_WRITE | VM_MAYSHARE) || (file && vma->vm_file != file))
			break;
		if (!vma->vm_pgoff)
			return vma;
		file = vma->vm_file;
	}
	return NULL;
}

/* Return: the VMA of the file that anonymous @vma is a copy of, or %NULL. */
static const struct vm_area_struct *describe_copy(const struct vm_area_struct *vma,
						  struct uw_mapping *mapping)
{
	struct mm_struct *mm = vma->vm_mm;
	const struct vm_area_struct *original;

	if (vma->vm_start < mm->end_code && vma->vm_end > mm->start_code) {
		original = vma_lookup(mm, mm->start_data);
		mapping->kind = UW_MAPPING_MAIN_COPY;
		mapping->base = mm->start_code;
		if (original && maps_regular_file(original))
			return original;
	}

	original = find_library(vma);
	mapping->kind = UW_MAPPING_COPY;
	mapping->base = original ? original->vm_start : 0;
	return original;
}

static bool describe_special(const struct vm_area_struct *vma, struct uw_mapping *mapping,
			     struct uw_source *source)
{
	mapping->base = vma->vm_start;
	if (!uw_arch_is_vdso(vma)) {
		mapping->kind = UW_MAPPING_KERNEL;
		mapping->path = "[uprobes]";
		return true;
	}

	source->image = uw_arch_vdso_image(vma, &source->size);
	mapping->path = "[vdso]";
	mapping->file = source->image ? uw_file_peek_vdso(source->image) : NULL;
	mapping->image = source->image;
	mapping->image_size = source->size;
	return source->image;
}

/**
 * uw_vma_describe() - find out where an executable VMA's code comes from
 * @vma: the VMA
 * @mapping: gets that, without references. It has no path for a regular file,
 *	and no file unless the module has a current record of it.
 * @source: borrows the file's bytes, if there is a file
 *
 * Context: Any context, under the mmap lock and rcu_read_lock().
 * Return: %false for code that comes from no file, such as a JIT's.
 */
bool uw_vma_describe(const struct vm_area_struct *vma, struct uw_mapping *mapping,
		     struct uw_source *source)
{
	*mapping = (struct uw_mapping){ .kind = UW_MAPPING_FILE };
	*source = (struct uw_source){};
	if (!vma->vm_file && vma->vm_ops)
		return describe_special(vma, mapping, source);

	if (maps_file_content(vma)) {
		mapping->base = vma->vm_start - (vma->vm_pgoff << PAGE_SHIFT);
		mapping->backing = uw_vma_backing(vma);
	} else {
		vma = describe_copy(vma, mapping);
		if (!vma)
			return false;
	}

	source->file = vma->vm_file;
	mapping->file = uw_file_peek(file_inode(vma->vm_file));
	return true;
}

/* Whether @mapping, %NULL for anonymous memory, still describes @vma. Context: The mmap lock. */
bool uw_mapping_fits(const struct uw_mapping *mapping, const struct vm_area_struct *vma)
{
	struct uw_source source;
	struct uw_mapping now;

	guard(rcu)();
	if (!uw_vma_describe(vma, &now, &source))
		return !mapping;
	if (!mapping || mapping->kind != now.kind || mapping->base != now.base ||
	    mapping->backing != now.backing || mapping->image != now.image)
		return false;
	return !source.file || (mapping->file->inode == file_inode(source.file) &&
				!READ_ONCE(mapping->file->stale));
}

static struct uw_mapping *copy_mapping(const struct uw_mapping *description, const char *path,
				       gfp_t gfp)
{
	size_t size = strlen(path) + 1;
	struct uw_mapping *mapping = kmalloc(sizeof(*mapping) + size, gfp | __GFP_ACCOUNT);

	if (!mapping)
		return NULL;

	*mapping = *description;
	refcount_set(&mapping->refs, 1);
	mapping->path = memcpy(mapping + 1, path, size);
	mapping->file = mapping->image ? uw_file_hold(description->file) : NULL;
	return mapping;
}

/* Takes what uw_vma_describe() gave. Context: The mmap lock. Return: %NULL without memory. */
struct uw_mapping *uw_mapping_new(const struct uw_mapping *description,
				  const struct uw_source *source, gfp_t gfp)
{
	char *long_buffer __free(kfree) = NULL;
	struct uw_mapping *mapping;
	char buffer[SHORT_PATH];
	const char *path;

	if (!source->file)
		return copy_mapping(description, description->path, gfp);

	path = d_path(file_user_path(source->file), buffer, sizeof(buffer));
	if (IS_ERR(path)) {
		long_buffer = kmalloc(PATH_MAX, gfp);
		if (!long_buffer)
			return NULL;
		path = d_path(file_user_path(source->file), long_buffer, PATH_MAX);
	}

	mapping = copy_mapping(description, IS_ERR(path) ? "[path too long]" : path, gfp);
	if (!mapping)
		return NULL;

	mapping->file = uw_file_get(source->file, mapping->path, gfp);
	if (mapping->file)
		return mapping;

	kfree(mapping);
	return NULL;
}

/* Context: Any context but NMI. The last put must come a grace period after a map's. */
void uw_mapping_put(struct uw_mapping *mapping)
{
	if (!mapping || !refcount_dec_and_test(&mapping->refs))
		return;

	if (mapping->file)
		uw_file_put(mapping->file);
	kfree(mapping);
}

/*
 * Finds the offset of @address in the file, and the address that it was linked for.
 * Return: whether @address is part of the file's code.
 */
static __always_inline bool locate(const struct uw_mapping *mapping, const struct uw_elf *elf,
				   unsigned long address, struct uw_extent *place)
{
	const struct uw_extent *code;

	for (code = elf->code; code < elf->code + elf->nr_code; code++) {
		u64 within = address - mapping->base;

		if (mapping->kind == UW_MAPPING_FILE)
			within -= code->offset;
		else if (mapping->kind == UW_MAPPING_COPY)
			within -= code->address - elf->first_address;
		else
			within -= code->address - elf->code[0].address;

		if (within < code->size) {
			place->offset = code->offset + within;
			place->address = code->address + within;
			return true;
		}
	}
	return false;
}

/**
 * uw_mapping_offset() - put an address in terms that outlive the process
 * @mapping: what is mapped at @address, or %NULL
 * @address: the address
 * @offset: gets its offset in the file at the mapping's path
 *
 * Context: Any context, under rcu_read_lock().
 * Return: whether that is known.
 */
bool uw_mapping_offset(const struct uw_mapping *mapping, unsigned long address, u64 *offset)
{
	const struct uw_file_data *data;
	struct uw_extent place;

	if (!mapping)
		return false;

	if (mapping->kind == UW_MAPPING_FILE || mapping->kind == UW_MAPPING_KERNEL) {
		*offset = address - mapping->base;
		return true;
	}

	data = uw_file_data(mapping->file);
	if (!data || !locate(mapping, &data->elf, address, &place))
		return false;

	*offset = place.offset;
	return true;
}

/* A JIT may write to a file, or to anonymous memory that merely lies beside a library. */
static bool is_generated(const struct uw_mapping *mapping, const struct uw_file_data *data,
			 unsigned long address)
{
	struct uw_extent place;

	return data->file_fault == UW_FAULT_NOT_ELF ||
	       (mapping->kind != UW_MAPPING_FILE && !data->file_fault &&
		!locate(mapping, &data->elf, address, &place));
}

/* @mapping is %NULL for anonymous memory. Context: Any context, under rcu_read_lock(). */
bool uw_mapping_may_be_generated(const struct uw_mapping *mapping, unsigned long address)
{
	const struct uw_file_data *data;

	if (!mapping || !mapping->file)
		return !mapping;

	/* Only JITs map code shared. */
	data = uw_file_data(mapping->file);
	return data ? is_generated(mapping, data, address) :
		      mapping->kind == UW_MAPPING_FILE && !mapping->backing && !mapping->image;
}

/**
 * uw_mapping_rule() - look an address up in its file's table
 * @mapping: what is mapped at @address; %NULL for anonymous memory
 * @address: the address
 * @compat: the code runs in 32-bit mode
 * @rule: %NULL beforehand; gets the rule, if there is one, or &uw_unconverted_rule
 *
 * Context: Any context, under rcu_read_lock().
 * Return: %UW_CODE_FOUND; %UW_CODE_NOT_READY; or %UW_CODE_GENERATED if no file has such code.
 */
enum uw_code uw_mapping_rule(const struct uw_mapping *mapping, unsigned long address, bool compat,
			     const struct uw_rule **rule)
{
	static const struct uw_rule clobbered = { .kind = UW_RULE_CLOBBERED };
	const struct uw_file_data *data;
	struct uw_extent place;

	if (!mapping)
		return UW_CODE_GENERATED;
	if (mapping->kind == UW_MAPPING_KERNEL) {
		*rule = &clobbered;
		return UW_CODE_FOUND;
	}

	data = mapping->file ? uw_file_data(mapping->file) : NULL;
	if (!data)
		return UW_CODE_NOT_READY;

	if (data->table && data->elf.is_32_bit == compat &&
	    locate(mapping, &data->elf, address, &place))
		*rule = uw_table_find(data->table, place.address);

	if (*rule)
		return UW_CODE_FOUND;

	/* A table serves while a failed conversion is retried, but its gaps may yet be filled. */
	if (uw_file_wants_loading(mapping->file))
		return UW_CODE_NOT_READY;
	if (is_generated(mapping, data, address))
		return UW_CODE_GENERATED;
	if (data->converter_fault || !data->table)
		*rule = &uw_unconverted_rule;
	return UW_CODE_FOUND;
}

/*
 * A thread in Java code shows nothing of the library, so its walk could not tell that it lacks a
 * descriptor. JNI fixes the library's name; under another, it is known once a walk has met it.
 */
bool uw_mapping_may_be_jvm(const struct uw_mapping *mapping)
{
	return mapping && mapping->file && str_has_prefix(kbasename(mapping->path), "libjvm.so");
}

static unsigned long bias_of(const struct uw_mapping *mapping, const struct uw_elf *elf)
{
	if (mapping->kind == UW_MAPPING_COPY)
		return mapping->base - elf->first_address;
	return mapping->base - elf->code[0].address +
	       (mapping->kind == UW_MAPPING_FILE ? elf->code[0].offset : 0);
}

/**
 * uw_mapping_runtime() - find out whether some code is a runtime of a kind
 * @mapping: the code, or %NULL
 * @kind: the kind
 * @instance: gets the runtime, which lasts until rcu_read_unlock(); or none
 *
 * Context: Any context, under rcu_read_lock().
 * Return: %UW_CODE_FOUND; %UW_CODE_NOT_READY if the file is not loaded; or %UW_CODE_NONE.
 */
enum uw_code uw_mapping_runtime(const struct uw_mapping *mapping, enum uw_runtime_kind kind,
				struct uw_instance *instance)
{
	const struct uw_file_data *data;

	instance->runtime = NULL;
	if (!mapping || !mapping->file)
		return UW_CODE_NONE;

	data = uw_file_data(mapping->file);
	if (!data)
		return UW_CODE_NOT_READY;
	if (!data->runtime || data->runtime->kind != kind || data->elf.is_32_bit)
		return UW_CODE_NONE;

	*instance = (struct uw_instance){ data->runtime, bias_of(mapping, &data->elf) };
	return UW_CODE_FOUND;
}

/* A signal trampoline in the vDSO is absent from the page tables until it first runs. */
bool uw_mapping_read_image(const struct uw_mapping *mapping, unsigned long address,
			   unsigned long *value)
{
	size_t offset;

	if (!mapping || !mapping->image_size ||
	    address - mapping->base > mapping->image_size - sizeof(*value))
		return false;

	offset = array_index_nospec(address - mapping->base, mapping->image_size);
	return !copy_from_kernel_nofault(value, mapping->image + offset, sizeof(*value));
}
