// SPDX-License-Identifier: GPL-2.0
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/elf.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include <unwind_user/sframe_format.h>

#include "images.h"
#include "system.h"

struct image image_read(const char *library)
{
	void *handle = dlopen(library, RTLD_NOW);
	int fd = open(library, O_RDONLY);
	struct image image = {};
	Dl_info place;

	/* The linker gives code the same offset in the file as in memory. */
	REQUIRE(handle && fd >= 0 && dladdr(dlsym(handle, "hop"), &place));
	image.hop = place.dli_saddr - place.dli_fbase;
	image.size = lseek(fd, 0, SEEK_END);
	image.bytes = malloc(image.size);
	REQUIRE(image.bytes && pread(fd, image.bytes, image.size, 0) == image.size);
	dlclose(handle);
	close(fd);
	return image;
}

void image_make_unique(void *bytes, size_t size)
{
	struct elf64_phdr *first = bytes + sizeof(struct elf64_hdr);
	struct timespec now;

	/* Nothing uses a segment's physical address. */
	clock_gettime(CLOCK_MONOTONIC, &now);
	if (size >= sizeof(struct elf64_hdr) + sizeof(*first) &&
	    ((__u8 *)bytes)[EI_CLASS] == ELFCLASS64)
		first->p_paddr = now.tv_sec * 1000000000ULL + now.tv_nsec;
}

const char *image_write(const struct image *image, uid_t owner, const char *path_format, ...)
{
	static char path[PATH_MAX];
	va_list arguments;
	int fd;

	va_start(arguments, path_format);
	vsnprintf(path, sizeof(path), path_format, arguments);
	va_end(arguments);

	if (!image->exact)
		image_make_unique(image->bytes, image->size);
	unlink(path);
	fd = creat(path, 0755);
	REQUIRE(write(fd, image->bytes, image->size) == image->size);
	REQUIRE(!fchown(fd, owner, -1) && !close(fd));
	return path;
}

const char *image_write_new(const struct image *image)
{
	static unsigned int nr;

	return image_write(image, 0, "/tmp/new-%d-%u.so", getpid(), nr++);
}

hop_fn *image_map(const struct image *image, const char *path)
{
	int fd = open(path, O_RDONLY);
	void *code = mmap(NULL, image->size, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);

	REQUIRE(code != MAP_FAILED && !close(fd));
	return code + image->hop;
}

void image_unmap(const struct image *image, hop_fn *hop)
{
	REQUIRE(!munmap((void *)hop - image->hop, image->size));
}

struct elf64_phdr *image_sframe(const void *bytes)
{
	const struct elf64_hdr *header = bytes;
	struct elf64_phdr *segments = (void *)bytes + header->e_phoff;
	unsigned int i;

	for (i = 0; i < header->e_phnum; i++) {
		if (segments[i].p_type == SFRAME_PROGRAM_HEADER)
			return &segments[i];
	}
	errx(1, "the file has no SFrame segment");
}
