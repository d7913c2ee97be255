/* SPDX-License-Identifier: GPL-2.0 */
/* libjvm's data as it will be once the library has been loaded, at the address it is linked for. */
#ifndef _UNWINDCTL_RUNTIMES_HOTSPOT_IMAGE_H
#define _UNWINDCTL_RUNTIMES_HOTSPOT_IMAGE_H

#include "elf/elf_file.h"

#define IMAGE_MAX_STRING	256
#define IMAGE_BLOCK_SIZE	16384
#define IMAGE_NR_BLOCKS		32

/**
 * struct image - the writable data, relocated
 * @file: 64-bit and little-endian
 * @start: the address of @words
 * @nr_words: their number
 * @words: the data
 * @assigned: for each word, whether a static initialiser stores to it
 * @initialisers: the address of the array of those
 * @nr_initialisers: its length
 * @nr_blocks_read: bounds the work that a file can cause
 * @blocks: parts of the file that strings have been read from
 */
struct image {
	const struct elf_file *file;
	u64 start;
	size_t nr_words;
	u64 *words;
	bool *assigned;
	u64 initialisers;
	size_t nr_initialisers;
	unsigned int nr_blocks_read;
	struct image_block {
		u64 start;
		size_t size;
		char bytes[IMAGE_BLOCK_SIZE + IMAGE_MAX_STRING];
	} *blocks;
};

bool image_load(struct image *image, const struct elf_file *file);
void image_free(struct image *image);

/* Return: the word at @address, or NULL if that is unaligned or outside the data. */
static inline u64 *image_slot(const struct image *image, u64 address)
{
	u64 index = (address - image->start) / sizeof(u64);

	return address % sizeof(u64) || index >= image->nr_words ? NULL : &image->words[index];
}

static inline u64 image_word(const struct image *image, u64 address)
{
	const u64 *slot = image_slot(image, address);

	return slot ? *slot : 0;
}

/* Return: a string that lasts until the next call; it is empty if there is none. */
const char *image_string(struct image *image, u64 address);

/* hotspot_initialisers.c. Return: whether they store anything from @start up to @end. */
bool image_run_initialisers(struct image *image, u64 start, u64 end);

#endif /* _UNWINDCTL_RUNTIMES_HOTSPOT_IMAGE_H */
