// SPDX-License-Identifier: GPL-2.0
/*
 * The converter allocates a few structures of megabytes, and touches little of
 * them. Writing their shadow would take most of a run's time. So the linker sends
 * the calls here, and such blocks are mapped between two guard pages instead.
 */
#include <sys/mman.h>

#include "fuzz.h"
#include "large_blocks.h"

#define LARGE		BIT(20)
#define PAGE		4096
#define MAX_BLOCKS	8

void *real_calloc(size_t nr, size_t size) asm("__real_calloc");
void real_free(void *memory) asm("__real_free");
void *mapping_calloc(size_t nr, size_t size) asm("__wrap_calloc");
void unmapping_free(void *memory) asm("__wrap_free");

static struct block {
	void *memory;
	void *mapping;
	size_t mapped;
} blocks[MAX_BLOCKS];

unsigned int nr_large_blocks;

void *mapping_calloc(size_t nr, size_t size)
{
	struct block *block;

	if (nr != 1 || size < LARGE || nr_large_blocks == MAX_BLOCKS)
		return real_calloc(nr, size);

	block = &blocks[nr_large_blocks++];
	block->mapped = ALIGN(size, PAGE) + 2 * PAGE;
	block->mapping = mmap(NULL, block->mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert(block->mapping != MAP_FAILED);
	assert(!mprotect(block->mapping + PAGE, ALIGN(size, PAGE), PROT_READ | PROT_WRITE));

	/* A type's size is a multiple of its alignment, so the end can meet the guard. */
	block->memory = block->mapping + block->mapped - PAGE - size;
	return block->memory;
}

void unmapping_free(void *memory)
{
	for (struct block *block = blocks; block < blocks + nr_large_blocks; block++) {
		if (block->memory == memory) {
			munmap(block->mapping, block->mapped);
			*block = blocks[--nr_large_blocks];
			return;
		}
	}
	real_free(memory);
}
