// SPDX-License-Identifier: GPL-2.0
/*
 * Names are looked up after the recording, since that may take long. By then a container may have
 * gone, or a file been replaced. So each file is opened as soon as its mapping is known, and held.
 * Whatever is found must have the right build ID, or failing that the right inode number.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <zlib.h>
#include <elfutils/libdwelf.h>
#include <linux/kernel.h>
#include <linux/openat2.h>
#include <perf/event.h>

#include "files.h"
#include "set.h"
#include "util/map.h"
#include "util/util.h"

/* perf's own headers hide the system's list. The number is the same on all our architectures. */
#ifndef __NR_openat2
#define __NR_openat2	437
#endif

#define DELETED		" (deleted)"
#define MAX_FILE_SIZE	(1024L << 20)
#define DEBUG_DIRECTORY	"/usr/lib/debug"

static struct set files = SET_OF(struct file);
/* The root directories of the processes. A short one's files may be found under another's. */
static struct set roots = SET_OF(int);
/* The users whose processes have mapped files. */
static struct set users;

/*
 * Anybody can give a file another's path and build ID, in a mount namespace of their own. So a
 * spare field, which is part of a file's identity here, gets a number for the process's user.
 */
void files__stamp(struct perf_record_mmap2 *mmap)
{
	struct stat status;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%u", mmap->pid);
	if (mmap->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID && !stat(path, &status))
		mmap->__reserved_2 = 1 + set__add(&users, &status.st_uid, sizeof(status.st_uid));
}

u32 files__add(const struct perf_record_mmap2 *mmap)
{
	const char *name = mmap->filename;
	size_t length = strlen(name), id_size = name - (const char *)&mmap->maj;
	struct perf_record_mmap2 key;
	struct file *file;
	u32 number;

	if (name[0] != '/' || is_anon_memory(name) || is_no_dso_memory(name) || length >= PATH_MAX)
		return 0;
	if (length > strlen(DELETED) && !strcmp(name + length - strlen(DELETED), DELETED))
		length -= strlen(DELETED);

	memcpy(&key.maj, &mmap->maj, id_size + length);
	key.prot = 0;
	key.flags = 0;
	number = set__add(&files, &key.maj, id_size + length);
	file = set__value(&files, number);
	if (!file->path) {
		file->path = checked(strndup(name, length));
		file->fd = -1;
		file->debug_fd = -1;
		if (mmap->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
			build_id__init(&file->build_id, mmap->build_id, mmap->build_id_size);
		else
			file->inode = mmap->ino;
	}
	return number + 1;
}

struct file *files__get(u32 number)
{
	return number - 1 < files.nr ? set__value(&files, number - 1) : NULL;
}

/* Links stay within @root, unless that is %AT_FDCWD. A device or a FIFO is not opened. */
static __printf(2, 3) int open_regular(int root, const char *format, ...)
{
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC,
		.resolve = root == AT_FDCWD ? 0 : RESOLVE_IN_ROOT,
	};
	char path[2 * PATH_MAX];
	struct stat status;
	int handle, fd = -1;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);

	handle = syscall(__NR_openat2, root, path, &how, sizeof(how));
	if (handle < 0)
		return -1;
	if (!fstat(handle, &status) && S_ISREG(status.st_mode)) {
		snprintf(path, sizeof(path), "/proc/self/fd/%d", handle);
		fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	}
	close(handle);
	return fd;
}

static struct build_id build_id_of(int fd)
{
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	struct build_id build_id = {};
	const void *bytes;
	ssize_t size;

	size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
	if (size > 0)
		build_id__init(&build_id, bytes, min_t(size_t, size, BUILD_ID_SIZE));
	elf_end(elf);
	return build_id;
}

static bool is_version_of(const struct file *file, int fd)
{
	struct build_id found;
	struct stat status;

	/* overlayfs may put the number of a layer in the upper bits. */
	if (!build_id__is_defined(&file->build_id))
		return !fstat(fd, &status) && (u32)status.st_ino == (u32)file->inode;

	/* Old headers pad a short build ID with zeroes. */
	found = build_id_of(fd);
	return !memcmp(found.data, file->build_id.data, min_t(size_t, found.size, BUILD_ID_SIZE)) &&
	       found.size && found.size <= file->build_id.size;
}

/* Keeps @fd in @place if it is @file or a debug file of it; otherwise closes it. */
static bool keep(const struct file *file, int *place, int fd)
{
	if (fd >= 0 && is_version_of(file, fd)) {
		*place = fd;
		return true;
	}
	if (fd >= 0)
		close(fd);
	return false;
}

static bool has_checksum(int fd, u32 wanted)
{
	u8 buffer[1 << 16];
	ssize_t size;
	u32 crc = 0;

	for (off_t at = 0; at < MAX_FILE_SIZE && (size = pread(fd, buffer, sizeof(buffer), at)) > 0;
	     at += size)
		crc = crc32(crc, buffer, size);
	return crc == wanted;
}

static void keep_linked(struct file *file, int fd, u32 crc)
{
	if (build_id__is_defined(&file->build_id))
		keep(file, &file->debug_fd, fd);
	else if (fd >= 0 && has_checksum(fd, crc))
		file->debug_fd = fd;
	else if (fd >= 0)
		close(fd);
}

/* libdw would look only under our own root, and would open whatever a user has put there. */
static void hold_debug_file(struct file *file, int root)
{
	static const char *const places[][2] = {
		{ "", "" }, { "", ".debug/" }, { DEBUG_DIRECTORY, "" },
	};
	int directory = strrchr(file->path, '/') - file->path;
	char hex[SBUILD_ID_SIZE] = "";
	const char *link;
	GElf_Word crc;
	Elf *elf;

	build_id__snprintf(&file->build_id, hex, sizeof(hex));
	if (*hex && keep(file, &file->debug_fd,
			 open_regular(root, DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", hex,
				      hex + 2)))
		return;

	elf = elf_begin(file->fd, ELF_C_READ, NULL);
	link = elf ? dwelf_elf_gnu_debuglink(elf, &crc) : NULL;
	for (size_t i = 0; link && i < ARRAY_SIZE(places) && file->debug_fd < 0; i++) {
		/* A link often has the name of the file itself. */
		if (i || strcmp(link, file->path + directory + 1))
			keep_linked(file, open_regular(root, "%s%.*s/%s%s", places[i][0], directory,
						       file->path, places[i][1], link), crc);
	}
	elf_end(elf);
}

/* Return: a descriptor that lasts until files__release(), or -1 if the process has gone. */
static int root_of(pid_t pid)
{
	struct statx status;
	char path[32];
	u32 nr = roots.nr;
	u64 key[2];
	int *fd;

	snprintf(path, sizeof(path), "/proc/%d/root", pid);
	if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_INO | STATX_MNT_ID, &status))
		return -1;

	key[0] = status.stx_mnt_id;
	key[1] = status.stx_ino;
	fd = set__value(&roots, set__add(&roots, key, sizeof(key)));
	if (roots.nr != nr || *fd < 0)
		*fd = open(path, O_PATH | O_CLOEXEC);
	return *fd;
}

static bool hold_under(struct file *file, int root)
{
	return root != -1 && keep(file, &file->fd, open_regular(root, "%s", file->path));
}

void file__hold(struct file *file, pid_t pid, u64 start, u64 end)
{
	static pid_t last_pid;
	int root;

	/* Note the root even if the file is known: a child may be gone before we hear of it. */
	if (file->was_sought && pid == last_pid)
		return;
	last_pid = pid;
	root = root_of(pid);
	if (file->fd >= 0 || file->is_done)
		return;

	file->was_sought = true;
	/* Only root may open the first. The second serves others, if the program was deleted. */
	if (!keep(file, &file->fd,
		  open_regular(AT_FDCWD, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, start,
			       end)) &&
	    !hold_under(file, root) &&
	    !keep(file, &file->fd, open_regular(AT_FDCWD, "/proc/%d/exe", pid)) &&
	    !hold_under(file, AT_FDCWD)) {
		for (u32 i = 0; i < roots.nr && file->fd < 0; i++) {
			root = *(int *)set__value(&roots, i);
			hold_under(file, root);
		}
	}
	if (file->fd < 0)
		return;

	file->build_id = build_id_of(file->fd);
	if (root >= 0 && file->debug_fd < 0)
		hold_debug_file(file, root);
}

static void release(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

/* A file that is held keeps its disk space, and its file system busy. */
void files__release(void)
{
	for (u32 i = 0; i < files.nr; i++) {
		struct file *file = set__value(&files, i);

		release(&file->fd);
		release(&file->debug_fd);
		file->was_sought = false;
	}
	for (u32 i = 0; i < roots.nr; i++)
		release(set__value(&roots, i));
	set__clear(&roots);
}

/* Where "perf record" and "perf archive" keep copies. */
static int open_cached(const struct file *file, const char *name)
{
	char hex[SBUILD_ID_SIZE];

	if (!build_id__is_defined(&file->build_id))
		return -1;
	build_id__snprintf(&file->build_id, hex, sizeof(hex));
	return open_regular(AT_FDCWD, "%s/.build-id/%.2s/%s/%s", buildid_dir, hex, hex + 2, name);
}

static int find_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			  const char *path, const char *link, GElf_Word crc, char **found)
{
	struct file *file = *data;
	int fd = file->debug_fd;

	/* libdw asks again for the part that dwz has moved out, so give this once. */
	file->debug_fd = -1;
	if (fd >= 0)
		return fd;
	/* Without names it goes by the build ID alone, and then asks debuginfod. */
	return dwfl_standard_find_debuginfo(module, data, name, base, NULL, NULL, 0, found);
}

static const Dwfl_Callbacks callbacks = {
	.find_elf = dwfl_build_id_find_elf,
	.find_debuginfo = find_debuginfo,
};

/* libdw asks the servers in $DEBUGINFOD_URLS. */
static int find_by_build_id(const struct file *file)
{
	Dwfl *dwfl = checked(dwfl_begin(&callbacks));
	Dwfl_Module *module = dwfl_report_module(dwfl, file->path, 0, 1);
	void *data = NULL;
	char *path = NULL;
	Elf *elf = NULL;
	int fd = -1;

	if (module && build_id__is_defined(&file->build_id) &&
	    !dwfl_module_report_build_id(module, file->build_id.data, file->build_id.size, 0))
		fd = dwfl_build_id_find_elf(module, &data, file->path, 0, &path, &elf);
	elf_end(elf);
	free(path);
	dwfl_end(dwfl);
	return fd;
}

/* libdw maps a file, so its owner could kill us by truncating it. */
static void copy_if_foreign(int *fd)
{
	struct stat status;
	off_t at = 0;
	int copy;

	if (*fd < 0 || fstat(*fd, &status) || !status.st_uid || status.st_uid == geteuid())
		return;

	copy = status.st_size < MAX_FILE_SIZE ? memfd_create("file", MFD_CLOEXEC) : -1;
	while (copy >= 0 && sendfile(copy, *fd, &at, status.st_size - at) > 0)
		;
	close(*fd);
	*fd = copy;
}

Dwfl_Module *file__open(struct file *file, Dwfl **dwfl)
{
	Dwfl_Module *module;
	void **data;

	*dwfl = NULL;
	if (file->fd < 0 && !hold_under(file, AT_FDCWD) &&
	    !keep(file, &file->fd, open_cached(file, "elf")) &&
	    !keep(file, &file->fd, find_by_build_id(file)))
		return NULL;

	file->build_id = build_id_of(file->fd);
	if (file->debug_fd < 0)
		hold_debug_file(file, AT_FDCWD);
	if (file->debug_fd < 0)
		keep(file, &file->debug_fd, open_cached(file, "debug"));
	copy_if_foreign(&file->fd);
	copy_if_foreign(&file->debug_fd);
	if (file->fd < 0)
		return NULL;

	*dwfl = checked(dwfl_begin(&callbacks));
	module = dwfl_report_elf(*dwfl, file->path, file->path, file->fd, 0, true);
	if (!module)
		return NULL;

	file->fd = -1;
	dwfl_report_end(*dwfl, NULL, NULL);
	dwfl_module_info(module, &data, NULL, NULL, NULL, NULL, NULL, NULL);
	*data = file;
	return module;
}
