// SPDX-License-Identifier: GPL-2.0
/*
 * Chooses what to copy for a walk that waits. Its rules may lead on to other stacks, as with
 * sigaltstack(), Go and OCaml, but they are not known yet. So this looks behind the pointers in a
 * stack for more stacks, which it knows by their return addresses. A wrong choice costs memory or
 * cuts the stack, and never makes it wrong.
 */
#include <linux/cleanup.h>
#include <linux/uaccess.h>

#include <asm/unwind_user_task.h>

#include "regions.h"

/* Of a stack whose end is not known; and of a goroutine's. */
#define MAX_STACK_SIZE		SZ_128K
#define MAX_GOROUTINE_SIZE	(384 * SZ_1K)
#define MAX_PROBES		512
/* How far a saved stack pointer may be below a return address. */
#define PROBE_WORDS		32

/* The words of Go's g and m that its own C code and linker rely on, unchanged since Go 1.5. */
enum { G_STACK_LOW, G_STACK_HIGH, G_M = 6, G_SAVED_SP, G_WORDS = 16 };
enum { M_G0, M_WORDS = 64 };

static bool is_on_main_stack(unsigned long sp)
{
	return current->mm->start_stack - sp < MAX_STACK_SIZE;
}

/* Anything else may be a device, which must not be read. Return: the end of the VMA, or 0. */
static unsigned long end_of_memory(unsigned long address)
{
	const struct vm_area_struct *vma = vma_lookup(current->mm, address);

	if (!vma || (vma->vm_flags & (VM_WRITE | VM_IO | VM_PFNMAP)) != VM_WRITE)
		return 0;
	return vma->vm_end;
}

/* A structure may lie across two VMAs, as at the start of .bss. Return: its readable end, or 0. */
static unsigned long end_of_object(unsigned long address, unsigned int nr_words)
{
	unsigned long wanted = address + nr_words * sizeof(long), end = end_of_memory(address);

	if (end && end < wanted)
		end = end_of_memory(end) ?: end;
	return min(end, wanted);
}

static bool may_be_pointer(unsigned long word)
{
	return word > SZ_64K && word < UW_USER_END && IS_ALIGNED(word, sizeof(u32));
}

/* What cannot be read is left as zeros. Return: whether the first word could be. */
static bool read_words(unsigned long address, unsigned long *words, unsigned int nr)
{
	unsigned long end = may_be_pointer(address) ? end_of_object(address, nr) : 0;
	size_t size = end - address;

	memset(words, 0, nr * sizeof(*words));
	if (!end)
		return false;
	return !copy_from_user_nofault(words, (void __user *)address, size) ||
	       !copy_from_user_nofault(words, (void __user *)address,
				       min(size, PAGE_SIZE - offset_in_page(address)));
}

static void add_region(struct uw_regions *regions, unsigned long start, unsigned long end,
		       enum uw_region_kind kind)
{
	struct uw_region *region;

	/* An open stack may end before @start, so it does not count. */
	for (region = regions->at; region < regions->at + regions->nr; region++) {
		if (region->start == start ||
		    (region->kind == UW_REGION_STACK && start >= region->start &&
		     start < region->end && (kind == UW_REGION_OPEN_STACK || end <= region->end)))
			return;
	}
	if (regions->nr < UW_MAX_REGIONS)
		regions->at[regions->nr++] = (struct uw_region){ start, end, kind };
}

static void add_link(struct uw_regions *regions, unsigned long address, unsigned int nr_words)
{
	add_region(regions, address, end_of_object(address, nr_words), UW_REGION_LINK);
}

/* @end is 0 if it is not known. */
static void add_stack(struct uw_regions *regions, unsigned long sp, unsigned long end)
{
	const struct vm_area_struct *vma = vma_lookup(current->mm, sp);
	unsigned long start;

	if (!end_of_memory(sp))
		return;
	if (!end && is_on_main_stack(sp))
		end = current->mm->start_stack + UW_AROUND_SP;

	start = max(sp - UW_AROUND_SP, vma->vm_start);
	if (end)
		add_region(regions, start, min3(end, sp + MAX_GOROUTINE_SIZE, vma->vm_end),
			   UW_REGION_STACK);
	else
		add_region(regions, start, min(sp + MAX_STACK_SIZE, vma->vm_end),
			   UW_REGION_OPEN_STACK);
}

static bool is_return_address(struct uw_regions *regions, unsigned long word)
{
	const struct uw_mapping *mapping;
	unsigned long code;

	word = uw_arch_untag(word, UW_USER_END);
	if (word <= PAGE_SIZE || word >= UW_USER_END)
		return false;

	guard(rcu)();
	return uw_space_mapping(regions->space, word - 1, &mapping) == UW_CODE_FOUND &&
	       !copy_from_user_nofault(&code, (void __user *)word - sizeof(code), sizeof(code)) &&
	       uw_arch_ends_in_call(code, word);
}

static bool looks_like_stack(struct uw_regions *regions, const unsigned long *words)
{
	unsigned int i;

	for (i = 0; i < PROBE_WORDS; i++) {
		if (is_return_address(regions, words[i]))
			return true;
	}
	return false;
}

/* Whether @g, the first words of something, belongs to a goroutine that has a thread. */
static bool is_goroutine(const unsigned long *g)
{
	unsigned long g0, words[G_M + 1];

	return may_be_pointer(g[G_STACK_LOW]) && g[G_STACK_HIGH] - g[G_STACK_LOW] - 1 < SZ_2G &&
	       read_words(g[G_M], &g0, 1) && read_words(g0, words, ARRAY_SIZE(words)) &&
	       words[G_M] == g[G_M];
}

static void add_goroutine(struct uw_regions *regions, unsigned long address, const unsigned long *g,
			  bool is_g0)
{
	unsigned long low = g[G_STACK_LOW], size = g[G_STACK_HIGH] - low;
	struct uw_region *first = &regions->at[0];

	add_link(regions, address, G_WORDS);
	regions->has_own_thread |= regions->sp - low < size;

	/* Of a stack that C has made, Go knows the bounds only roughly. */
	if (regions->sp - low < size && !is_g0)
		first->end = min3(low + size + UW_AROUND_SP, regions->sp + MAX_GOROUTINE_SIZE,
				  end_of_memory(regions->sp) ?: first->end);
	else if (regions->sp - low < size && !is_on_main_stack(regions->sp))
		first->kind = UW_REGION_OPEN_STACK;
	else if (g[G_SAVED_SP] - low < size && !is_g0)
		add_stack(regions, g[G_SAVED_SP], low + size + UW_AROUND_SP);
}

/* A goroutine has no thread while it waits, even if it is locked to one. */
static bool is_waiting(const unsigned long *g)
{
	unsigned long low = g[G_STACK_LOW], size = g[G_STACK_HIGH] - low;

	return !g[G_M] && may_be_pointer(low) && size < SZ_2G && g[G_SAVED_SP] - low < size;
}

/* Where in it a thread has its current goroutine depends on the release, so all are taken. */
static noinline void add_go_thread(struct uw_regions *regions, unsigned long address)
{
	unsigned long m[M_WORDS], g[G_SAVED_SP + 1];
	unsigned int i;

	/* The scheduler has pointers to other threads too, and those may come first. */
	for (i = 0; i < regions->nr_threads; i++) {
		if (regions->threads[i] == address)
			return;
	}
	if (regions->has_own_thread || regions->nr_threads == UW_MAX_GO_THREADS)
		return;

	regions->threads[regions->nr_threads++] = address;
	read_words(address, m, ARRAY_SIZE(m));
	add_link(regions, address, ARRAY_SIZE(m));
	for (i = 0; i < ARRAY_SIZE(m); i++) {
		if (read_words(m[i], g, ARRAY_SIZE(g)) && (g[G_M] == address || is_waiting(g)))
			add_goroutine(regions, m[i], g, m[i] == m[M_G0]);
	}
}

/* Return: whether @address leads to a stack. */
static bool probe(struct uw_regions *regions, unsigned long address)
{
	unsigned long words[PROBE_WORDS], saved_sp;

	if (!read_words(address, words, PROBE_WORDS))
		return false;

	if (is_goroutine(words)) {
		add_go_thread(regions, words[G_M]);
		return true;
	}
	if (looks_like_stack(regions, words)) {
		add_stack(regions, address, 0);
		return true;
	}

	/* A coroutine's descriptor may lie below its stack and begin with its SP, as in OCaml. */
	saved_sp = uw_arch_untag(words[0], UW_USER_END);
	if (saved_sp - address >= SZ_8M || !read_words(saved_sp, words, PROBE_WORDS) ||
	    !looks_like_stack(regions, words))
		return false;

	add_link(regions, address, 1);
	add_stack(regions, saved_sp, 0);
	return true;
}

/**
 * uw_regions_follow() - add the stacks that some words lead to
 * @regions: the list
 * @from: the region that the words belong to
 * @words: the words
 * @leads: a bit for each of @words to try; those that lead nowhere are cleared
 * @nr: the number of @words
 *
 * Context: Process context. It does not sleep.
 * Return: %false if it had to leave some untried.
 */
bool uw_regions_follow(struct uw_regions *regions, const struct uw_region *from,
		       const unsigned long *words, unsigned long *leads, unsigned int nr)
{
	unsigned int i;

	if (bitmap_empty(leads, nr))
		return true;
	if (!mmap_read_trylock(current->mm))
		return false;

	for_each_set_bit(i, leads, nr) {
		unsigned long word = uw_arch_untag(words[i], UW_USER_END);
		bool is_within = from->kind == UW_REGION_STACK && word >= from->start &&
				 word < from->end;

		if (!may_be_pointer(word) || is_within)
			__clear_bit(i, leads);
		else if (regions->probes_left-- <= 0)
			break;
		else if (!probe(regions, word))
			__clear_bit(i, leads);
	}
	mmap_read_unlock(current->mm);
	return i >= nr;
}

/* What lies past a stack's VMA may be a device, which must not be read. */
static unsigned long find_stack_end(unsigned long sp, const struct uw_region *previous)
{
	unsigned long end = PAGE_ALIGN(sp + 1);

	if (is_on_main_stack(sp))
		return current->mm->start_stack + UW_AROUND_SP;

	if (mmap_read_trylock(current->mm)) {
		end = end_of_memory(sp) ?: end;
		mmap_read_unlock(current->mm);
	} else if (previous && sp >= previous->start - PAGE_SIZE && sp < previous->end) {
		end = previous->end;
	}
	return min(end, sp + MAX_STACK_SIZE);
}

/* Begins with the stack at @sp. @previous is the first region of the task's last copy, or %NULL. */
void uw_regions_init(struct uw_regions *regions, struct uw_space *space, unsigned long sp,
		     const struct uw_region *previous)
{
	regions->space = space;
	regions->sp = sp;
	regions->probes_left = MAX_PROBES;
	regions->nr_threads = 0;
	regions->has_own_thread = false;
	regions->nr = 1;
	regions->at[0] = (struct uw_region){ sp - UW_AROUND_SP, find_stack_end(sp, previous) };
}
