/* SPDX-License-Identifier: GPL-2.0 */
/* Builds of programs/hop.c as plain bytes, to be run from files that no loader would take. */
#ifndef SELFTEST_IMAGES_H
#define SELFTEST_IMAGES_H

#include <stddef.h>
#include <sys/types.h>

#include "stack.h"

struct image {
	__u8 *bytes;
	size_t size;
	size_t hop;		/* its offset */
	bool exact;		/* image_write() makes identical files, which share a table */
};

struct image image_read(const char *library);
/* Makes the bytes of an ELF file unlike any other's, so that it needs a conversion of its own. */
void image_make_unique(void *bytes, size_t size);
/* Writes a new file, and returns @path. It is valid until the next call. */
const char *image_write(const struct image *image, uid_t owner, const char *path_format, ...);
/* Maps @image's part of the file as private code, of which nothing is read until it runs. */
hop_fn *image_map(const struct image *image, const char *path);
/* The same, for root and under a name of its own. */
const char *image_write_new(const struct image *image);
void image_unmap(const struct image *image, hop_fn *hop);
/* The program header of the image's .sframe section. */
struct elf64_phdr *image_sframe(const void *bytes);

#endif /* SELFTEST_IMAGES_H */
