// SPDX-License-Identifier: GPL-2.0
/*
 * Holds a copy of generated code until the converter has seen it, and presents it as an ELF file.
 * A sampled task makes the copy, so it is in small pieces that need no reclaim. They are not
 * charged to its cgroup, which profiling must not push over its limit; the jobs' limits bound them.
 */
#include <linux/elf.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include <asm/unwind_user_regs.h>
#include <unwind_user/helper.h>

#include "base/core.h"
#include "snapshot.h"

union head {
	struct {
		Elf64_Ehdr header;
		Elf64_Phdr segment;
	};
	u8 bytes[UW_SNAPSHOT_HEAD_SIZE];
};

static_assert(sizeof(union head) == UW_SNAPSHOT_HEAD_SIZE);

/* Context: It does not sleep. Return: an empty snapshot; %NULL without memory. */
struct uw_snapshot *uw_snapshot_new(u64 space, unsigned long start)
{
	struct uw_snapshot *snapshot = kzalloc(sizeof(*snapshot), UW_GFP_NOWAIT);

	if (!snapshot)
		return NULL;

	refcount_set(&snapshot->refs, 1);
	snapshot->space = space;
	snapshot->start = start;
	return snapshot;
}

/* Copies from the current task, unless the page is absent. Return: %false without memory. */
bool uw_snapshot_copy_piece(struct uw_snapshot *snapshot, unsigned int index)
{
	const void __user *from = (const void __user *)snapshot->start + index * UW_PIECE_SIZE;
	void *piece = kmalloc(UW_PIECE_SIZE, UW_GFP_NOWAIT);

	if (!piece)
		return false;

	if (copy_from_user_nofault(piece, from, UW_PIECE_SIZE))
		kfree(piece);
	else
		snapshot->pieces[index] = piece;
	return true;
}

void uw_snapshot_put(struct uw_snapshot *snapshot)
{
	unsigned int i;

	if (!snapshot || !refcount_dec_and_test(&snapshot->refs))
		return;

	for (i = 0; i < UW_NR_PIECES; i++)
		kfree(snapshot->pieces[i]);
	kfree(snapshot);
}

/* The one segment leaves out the empty pieces at either end. */
static void make_head(const struct uw_snapshot *snapshot, union head *head)
{
	size_t first = 0, after = UW_NR_PIECES;

	while (first < after && !snapshot->pieces[first])
		first++;
	while (first < after && !snapshot->pieces[after - 1])
		after--;

	memset(head, 0, sizeof(*head));
	head->header = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELF_DATA, EV_CURRENT,
			     UW_GENERATED_OSABI },
		.e_type = ET_EXEC,
		.e_machine = UW_ELF_MACHINE,
		.e_version = EV_CURRENT,
		.e_phoff = offsetof(union head, segment),
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_phentsize = sizeof(Elf64_Phdr),
		.e_phnum = 1,
	};
	head->segment = (Elf64_Phdr){
		.p_type = PT_LOAD,
		.p_flags = PF_R | PF_X,
		.p_offset = sizeof(*head) + first * UW_PIECE_SIZE,
		.p_vaddr = snapshot->start + first * UW_PIECE_SIZE,
		.p_filesz = (after - first) * UW_PIECE_SIZE,
		.p_memsz = (after - first) * UW_PIECE_SIZE,
	};
}

/* Reads from the ELF file, which has room for @size bytes at @offset. */
void uw_snapshot_read(const struct uw_snapshot *snapshot, size_t offset, void *buffer, size_t size)
{
	size_t part;

	for (; size; offset += part, buffer += part, size -= part) {
		size_t in_code = offset - UW_SNAPSHOT_HEAD_SIZE;
		const void *piece;
		union head head;

		if (offset < UW_SNAPSHOT_HEAD_SIZE) {
			make_head(snapshot, &head);
			part = min(size, sizeof(head) - offset);
			memcpy(buffer, head.bytes + offset, part);
			continue;
		}

		piece = snapshot->pieces[in_code / UW_PIECE_SIZE];
		part = min(size, UW_PIECE_SIZE - in_code % UW_PIECE_SIZE);
		if (piece)
			memcpy(buffer, piece + in_code % UW_PIECE_SIZE, part);
		else
			memset(buffer, 0, part);
	}
}
