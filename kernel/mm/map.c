// SPDX-License-Identifier: GPL-2.0
/* Builds and searches maps. A map is an immutable copy of an mm's executable VMAs, for NMIs. */
#include <linux/cleanup.h>

#include <asm/unwind_user_task.h>

#include "base/core.h"
#include "compat/versions.h"
#include "map.h"

/* Limit on a map's "unlocked" ranges: JIT code that is writable for now, and not executable. */
#define MAX_UNLOCKED	1024U

/* Past %UW_MAX_CHANGES, the nearest interval grows to take in the new one. */
void uw_changes_add(struct uw_changes *changes, unsigned long start, unsigned long end)
{
	unsigned long least = ULONG_MAX;
	unsigned int i, nearest = 0;

	for (i = 0; i < changes->nr; i++) {
		unsigned long low = max(start, changes->at[i].start);
		unsigned long high = min(end, changes->at[i].end);
		unsigned long gap = low > high ? low - high : 0;

		if (gap < least) {
			least = gap;
			nearest = i;
		}
	}

	if (least && changes->nr < UW_MAX_CHANGES) {
		nearest = changes->nr++;
	} else {
		start = min(start, changes->at[nearest].start);
		end = max(end, changes->at[nearest].end);
	}
	changes->at[nearest].start = start;
	changes->at[nearest].end = end;
}

bool uw_changes_meet(const struct uw_changes *changes, unsigned long start, unsigned long end)
{
	unsigned int i, nr = READ_ONCE(changes->nr);

	for (i = 0; i < nr; i++) {
		if (start < changes->at[i].end && changes->at[i].start < end)
			return true;
	}
	return false;
}

/* Context: Any context. Return: the lowest range that meets [@start, @end), or %NULL. */
const struct uw_range *uw_map_find(const struct uw_map *map, unsigned long start,
				   unsigned long end)
{
	unsigned int low = 0, high = map->nr;

	while (low < high) {
		unsigned int middle = (low + high) / 2;

		if (map->ranges[middle].end <= start)
			low = middle + 1;
		else
			high = middle;
	}
	return low < map->nr && map->ranges[low].start < end ? &map->ranges[low] : NULL;
}

#define for_each_range_in(range, map, from, to)					\
	for (range = uw_map_find(map, from, to); range;				\
	     range = range->end < (to) ? uw_map_find(map, range->end, to) : NULL)

bool uw_map_has_file_in(const struct uw_map *map, unsigned long start, unsigned long end)
{
	const struct uw_range *range;

	for_each_range_in(range, map, start, end) {
		if (range->mapping)
			return true;
	}
	return false;
}

/* Whether all of [@start, @end) is code that comes from no file. */
bool uw_map_is_generated(const struct uw_map *map, unsigned long start, unsigned long end)
{
	const struct uw_range *range;

	for_each_range_in(range, map, start, end) {
		if (range->mapping || range->start > start)
			return false;
		start = range->end;
	}
	return start >= end;
}

/**
 * uw_mapping_locate() - find an address in the file that it is mapped from
 * @mapping: what is mapped at @address
 * @elf: the file's layout
 * @address: the address
 * @place: gets its offset in the file, and the address that it was linked for
 *
 * Context: Any context.
 * Return: whether @address is part of the file's code.
 */
bool uw_mapping_locate(const struct uw_mapping *mapping, const struct uw_elf *elf,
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

static bool maps_regular_file(const struct vm_area_struct *vma)
{
	return vma->vm_file && S_ISREG(file_inode(vma->vm_file)->i_mode);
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

/**
 * uw_mapping_source() - get at the bytes of a mapping's file
 * @mm: the address space, with its mmap lock held
 * @mapping: from a map of @mm
 * @source: borrows the file for as long as the lock is held
 *
 * Return: %false if something else is mapped there by now.
 */
bool uw_mapping_source(struct mm_struct *mm, const struct uw_mapping *mapping,
		       struct uw_source *source)
{
	const struct vm_area_struct *vma = vma_lookup(mm, mapping->anchor);

	*source = (struct uw_source){};
	if (!vma)
		return false;

	if (!mapping->file->inode) {
		source->image = uw_arch_vdso_image(vma, &source->size);
		return source->image;
	}

	source->file = vma->vm_file;
	source->size = mapping->file->version.size;
	return vma->vm_file && file_inode(vma->vm_file) == mapping->file->inode;
}

static void put_mapping(struct uw_mapping *mapping)
{
	if (!mapping || !refcount_dec_and_test(&mapping->refs))
		return;

	if (mapping->file)
		uw_file_put(mapping->file);
	kfree(mapping);
}

static struct uw_mapping *new_mapping(enum uw_mapping_kind kind, unsigned long base,
				      const struct vm_area_struct *anchor, const char *path)
{
	size_t size = strlen(path) + 1;
	struct uw_mapping *mapping = kzalloc(struct_size(mapping, path, size), GFP_KERNEL_ACCOUNT);

	if (!mapping)
		return ERR_PTR(-ENOMEM);

	refcount_set(&mapping->refs, 1);
	mapping->kind = kind;
	mapping->base = base;
	mapping->anchor = anchor->vm_start;
	memcpy(mapping->path, path, size);
	return mapping;
}

static struct uw_mapping *new_file_mapping(enum uw_mapping_kind kind, unsigned long base,
					   const struct vm_area_struct *anchor)
{
	char *buffer __free(kfree) = kmalloc(PATH_MAX, GFP_KERNEL);
	struct uw_mapping *mapping;
	const char *path;

	if (!buffer)
		return ERR_PTR(-ENOMEM);

	path = d_path(file_user_path(anchor->vm_file), buffer, PATH_MAX);
	mapping = new_mapping(kind, base, anchor, IS_ERR(path) ? "[path too long]" : path);
	if (IS_ERR(mapping))
		return mapping;

	if (kind == UW_MAPPING_FILE)
		mapping->backing = uw_vma_backing(anchor);
	mapping->file = uw_file_get(anchor->vm_file, mapping->path);
	if (mapping->file)
		return mapping;

	put_mapping(mapping);
	return ERR_PTR(-ENOMEM);
}

static struct uw_mapping *new_special_mapping(const struct vm_area_struct *vma)
{
	struct uw_mapping *mapping;
	const void *image;
	size_t size;

	if (!uw_arch_is_vdso(vma))
		return new_mapping(UW_MAPPING_KERNEL, vma->vm_start, vma, "[uprobes]");

	image = uw_arch_vdso_image(vma, &size);
	if (!image)
		return NULL;

	mapping = new_mapping(UW_MAPPING_FILE, vma->vm_start, vma, "[vdso]");
	if (IS_ERR(mapping))
		return mapping;

	mapping->file = uw_file_get_vdso();
	mapping->image = image;
	mapping->image_size = size;
	return mapping;
}

/* @head is the start of the library that @vma lies amid, or %NULL. */
static struct uw_mapping *describe(const struct vm_area_struct *vma,
				   const struct vm_area_struct *head)
{
	struct mm_struct *mm = vma->vm_mm;
	const struct vm_area_struct *data;

	/* Anonymous huge pages have a file too, but there is nothing in it. */
	if (maps_regular_file(vma) && !(vma->vm_flags & VM_HUGETLB))
		return new_file_mapping(UW_MAPPING_FILE,
					vma->vm_start - (vma->vm_pgoff << PAGE_SHIFT), vma);
	if (!vma->vm_file && vma->vm_ops)
		return new_special_mapping(vma);

	if (vma->vm_start < mm->end_code && vma->vm_end > mm->start_code) {
		data = vma_lookup(mm, mm->start_data);
		if (data && maps_regular_file(data))
			return new_file_mapping(UW_MAPPING_MAIN_COPY, mm->start_code, data);
	}
	return head ? new_file_mapping(UW_MAPPING_COPY, head->vm_start, head) : NULL;
}

/* A library is mapped without holes, from its first page up to its writable data. */
static const struct vm_area_struct *next_head(const struct vm_area_struct *head,
					      const struct vm_area_struct *vma,
					      unsigned long previous_end)
{
	if (!maps_regular_file(vma) || vma->vm_flags & VM_HUGETLB)
		return vma->vm_start == previous_end && vma->vm_flags & VM_EXEC ? head : NULL;
	if (vma->vm_flags & (VM_WRITE | VM_MAYSHARE))
		return NULL;
	if (!vma->vm_pgoff)
		return vma;
	return head && vma->vm_start == previous_end && vma->vm_file == head->vm_file ? head : NULL;
}

static struct uw_mapping *unchanged_mapping(const struct vm_area_struct *vma,
					    const struct uw_map *old,
					    const struct uw_changes *changes)
{
	const struct uw_range *range = old ? uw_map_find(old, vma->vm_start, vma->vm_end) : NULL;
	struct uw_mapping *mapping = range ? range->mapping : NULL;

	if (!mapping || mapping->kind != UW_MAPPING_FILE || !vma->vm_file ||
	    range->start != vma->vm_start || range->end != vma->vm_end ||
	    uw_changes_meet(changes, range->start, range->end) ||
	    mapping->file->inode != file_inode(vma->vm_file) || READ_ONCE(mapping->file->stale))
		return NULL;

	refcount_inc(&mapping->refs);
	return mapping;
}

static void free_map(struct work_struct *work)
{
	struct uw_map *map = container_of(to_rcu_work(work), struct uw_map, free_work);
	unsigned int i;

	for (i = 0; i < map->nr; i++)
		put_mapping(map->ranges[i].mapping);
	uw_free(map);
}

/* Context: Any context but NMI. */
void uw_map_put(struct uw_map *map)
{
	if (map && refcount_dec_and_test(&map->refs))
		queue_rcu_work(uw_workqueue, &map->free_work);
}

/*
 * Finds the generated code of @old that @vma has only made writable, and copies at most
 * @room ranges of it to @ranges, unless that is %NULL. Return: their number.
 */
static unsigned int keep_unlocked(const struct vm_area_struct *vma, const struct uw_map *old,
				  const struct uw_changes *changes, struct uw_range *ranges,
				  unsigned int room)
{
	const struct uw_range *range;
	unsigned int nr = 0;

	if (!old || !uw_vma_may_hold_unlocked_code(vma))
		return 0;

	for_each_range_in(range, old, vma->vm_start, vma->vm_end) {
		struct uw_range part = { max(range->start, vma->vm_start),
					 min(range->end, vma->vm_end) };

		if (nr == room)
			break;
		if (range->mapping || uw_changes_meet(changes, part.start, part.end))
			continue;
		if (ranges)
			ranges[nr] = part;
		nr++;
	}
	return nr;
}

/**
 * uw_map_build() - copy the executable VMAs
 * @mm: the address space, with its mmap lock held
 * @old: its last map, or %NULL
 * @changes: where that is out of date
 *
 * Context: May sleep. It does no I/O.
 * Return: the map, or %NULL if there is no memory.
 */
struct uw_map *uw_map_build(struct mm_struct *mm, const struct uw_map *old,
			    const struct uw_changes *changes)
{
	VMA_ITERATOR(iterator, mm, 0);
	unsigned int nr_executable = 0, nr_unlocked = 0;
	const struct vm_area_struct *head = NULL;
	unsigned long previous_end = 0;
	struct vm_area_struct *vma;
	struct uw_map *map;

	for_each_vma(iterator, vma) {
		nr_executable += !!(vma->vm_flags & VM_EXEC);
		nr_unlocked += keep_unlocked(vma, old, changes, NULL, MAX_UNLOCKED - nr_unlocked);
	}

	map = uw_zalloc(struct_size(map, ranges, nr_executable + nr_unlocked));
	if (!map)
		return NULL;

	refcount_set(&map->refs, 1);
	INIT_RCU_WORK(&map->free_work, free_map);

	vma_iter_init(&iterator, mm, 0);
	for_each_vma(iterator, vma) {
		unsigned int kept = keep_unlocked(vma, old, changes, map->ranges + map->nr,
						  nr_unlocked);
		struct uw_mapping *mapping;

		map->nr += kept;
		nr_unlocked -= kept;
		head = next_head(head, vma, previous_end);
		previous_end = vma->vm_end;
		if (!(vma->vm_flags & VM_EXEC) || !nr_executable)
			continue;

		nr_executable--;
		mapping = unchanged_mapping(vma, old, changes) ?: describe(vma, head);
		if (IS_ERR(mapping)) {
			uw_map_put(map);
			return NULL;
		}
		map->ranges[map->nr++] = (struct uw_range){ vma->vm_start, vma->vm_end, mapping };
		cond_resched();
	}
	return map;
}
