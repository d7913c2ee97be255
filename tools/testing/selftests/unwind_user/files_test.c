// SPDX-License-Identifier: GPL-2.0
/*
 * A table belongs to the bytes of a file, whatever its path is or becomes. The two
 * builds of the target, and of the library, differ only in their rules.
 */
#include <dlfcn.h>
#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "lib/selftest.h"

WAITS_FOR_TABLES;

#define SMALL_PROGRAM	"target"
#define LARGE_PROGRAM	"target_large"
#define SMALL_LIBRARY	"libhop.so"
#define LARGE_LIBRARY	"libhop_large.so"

FIXTURE(files) {
	char top[32];
	int originals;
	struct recorder *recorder;
};

FIXTURE_VARIANT(files) {
	const char *file_system;
};

FIXTURE_VARIANT_ADD(files, disk) { "disk" };
FIXTURE_VARIANT_ADD(files, tmpfs) { "tmpfs" };
FIXTURE_VARIANT_ADD(files, overlay) { "overlay" };

/* Without O_TRUNC, so that the size never changes. */
static void write_original(int originals, const char *name, int to)
{
	int from = openat(originals, name, O_RDONLY);

	REQUIRE(from >= 0 && to >= 0 && sendfile(to, from, NULL, INT_MAX) > 0);
	close(from);
}

static void install(int originals, const char *name, const char *path)
{
	int to = open(path, O_WRONLY | O_CREAT, 0755);

	write_original(originals, name, to);
	close(to);
}

/* Leaves the test in a directory that has "program" and "library", which no other task sees. */
FIXTURE_SETUP(files)
{
	bool overlay = !strcmp(variant->file_system, "overlay");
	char *top = strcpy(self->top, "/var/tmp/files-XXXXXX");

	stay_on_this_cpu();
	self->originals = open(".", O_DIRECTORY);
	use_private_mounts();
	REQUIRE(mkdtemp(top));
	if (strcmp(variant->file_system, "disk"))
		REQUIRE(!mount("none", top, "tmpfs", 0, NULL));
	REQUIRE(!chdir(top) && !mkdir("lower", 0755) && !mkdir("upper", 0755) &&
		!mkdir("work", 0755) && !mkdir("merged", 0755));

	install(self->originals, SMALL_PROGRAM, "lower/program");
	install(self->originals, SMALL_LIBRARY, "lower/library");
	if (overlay)
		REQUIRE(!mount("none", "merged", "overlay", 0,
			       "lowerdir=lower,upperdir=upper,workdir=work"));
	REQUIRE(!chdir(overlay ? "merged" : "lower"));
	self->recorder = recorder_open(marker_event(), THIS_THREAD);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	return remove(path);
}

FIXTURE_TEARDOWN_PARENT(files)
{
	EXPECT_EQ(0, nftw(self->top, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
}

static bool hop_is_whole(struct recorder *recorder, void *library)
{
	REQUIRE(library);
	return walks_through(recorder, dlsym(library, "hop"));
}

static bool library_is_whole(struct recorder *recorder)
{
	void *library = dlopen("./library", RTLD_NOW);
	bool whole = hop_is_whole(recorder, library);

	REQUIRE(!dlclose(library));
	return whole;
}

TEST_F(files, container_with_a_root_of_its_own)
{
	REQUIRE(!mkdir("old", 0755) && !mount(".", "../merged", NULL, MS_BIND, NULL));
	REQUIRE(!chdir("../merged") && !syscall(SYS_pivot_root, ".", "old"));
	REQUIRE(!symlink("old/proc", "/proc") && !symlink("old/sys", "/sys"));

	/* Outside the container, this is the path of the converter. */
	REQUIRE(!mkdir("/usr", 0755) && !mkdir("/usr/sbin", 0755));
	REQUIRE(!rename("/program", "/usr/sbin/unwindctl"));
	EXPECT_TRUE(target_is_whole("/usr/sbin/unwindctl"));
}

TEST_F(files, deleted_program)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", open("program", O_RDONLY));
	REQUIRE(!unlink("program"));
	install(self->originals, LARGE_PROGRAM, "program");
	EXPECT_TRUE(target_is_whole(path));
	EXPECT_TRUE(target_is_whole("./program"));
}

TEST_F(files, program_rewritten_in_place)
{
	EXPECT_TRUE(target_is_whole("./program"));
	install(self->originals, LARGE_PROGRAM, "program");
	EXPECT_TRUE(target_is_whole("./program"));
	/* Under overlayfs the first write made another inode. This one does not. */
	install(self->originals, SMALL_PROGRAM, "program");
	EXPECT_TRUE(target_is_whole("./program"));
}

TEST_F(files, library_replaced_while_it_is_loaded)
{
	void *old = dlopen("./library", RTLD_NOW), *new;

	install(self->originals, LARGE_LIBRARY, "next");
	REQUIRE(!rename("next", "library"));
	/* The path is spelt differently so that the loader does not return the old library. */
	new = dlopen(".//library", RTLD_NOW);
	ASSERT_NE(old, new);
	EXPECT_TRUE(hop_is_whole(self->recorder, new));
	EXPECT_TRUE(hop_is_whole(self->recorder, old));
}

static ino_t inode_number(const char *path)
{
	struct stat status;

	REQUIRE(!stat(path, &status));
	return status.st_ino;
}

/* On the disk the new file gets the inode number of the old one. tmpfs never reuses one. */
TEST_F(files, library_deleted_and_made_again)
{
	unsigned int i, nr_reused = 0;

	EXPECT_TRUE(library_is_whole(self->recorder));
	for (i = 0; i < 3; i++) {
		ino_t old = inode_number("library");

		REQUIRE(!unlink("library"));
		install(self->originals, i % 2 ? SMALL_LIBRARY : LARGE_LIBRARY, "library");
		nr_reused += inode_number("library") == old;
		EXPECT_TRUE(library_is_whole(self->recorder));
	}
	if (!strcmp(variant->file_system, "disk"))
		EXPECT_LT(0, nr_reused);
}

/* As "cp -p" and rsync do, between files of one date. */
TEST_F(files, library_rewritten_with_its_old_times)
{
	const struct timespec times[2] = { { .tv_sec = 1 }, { .tv_sec = 1 } };
	unsigned int i;

	for (i = 0; i < 3; i++) {
		install(self->originals, i % 2 ? SMALL_LIBRARY : LARGE_LIBRARY, "library");
		REQUIRE(!utimensat(AT_FDCWD, "library", times, 0));
		EXPECT_TRUE(library_is_whole(self->recorder));
	}
}

/* No system call tells of the second change, and the file's times stay as they are. */
TEST_F(files, library_rewritten_through_a_mapping)
{
	static const char * const names[] = { SMALL_LIBRARY, LARGE_LIBRARY, SMALL_LIBRARY };
	int fd = open("library", O_RDWR);
	off_t size = lseek(fd, 0, SEEK_END);
	void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	unsigned int i;

	REQUIRE(bytes != MAP_FAILED);
	for (i = 0; i < ARRAY_SIZE(names); i++) {
		REQUIRE(read(openat(self->originals, names[i], O_RDONLY), bytes, size) == size);
		EXPECT_TRUE(library_is_whole(self->recorder));
	}
}

TEST_F(files, new_link_costs_no_conversion)
{
	long conversions;

	/* Copy the file up first. Under overlayfs the link would do so, and change the inode. */
	install(self->originals, SMALL_LIBRARY, "library");
	ASSERT_TRUE(library_is_whole(self->recorder));
	conversions = module_stat("conversions");
	REQUIRE(!link("library", "link"));
	EXPECT_TRUE(library_is_whole(self->recorder));
	EXPECT_EQ(conversions, module_stat("conversions"));
}

/* The first write through each new mapping changes the file's times. */
TEST(memfd_of_a_jit_is_read_once)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	const void *original = jit_with_frame_pointer();
	int i, fd = memfd_create("jit", 0);
	long reads = module_stat("fault.not_elf");
	struct stack truth;

	ASSERT_EQ(0, ftruncate(fd, 10 * getpagesize()));
	for (i = 0; i < 10; i++) {
		char *code = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE | PROT_EXEC,
				  MAP_SHARED, fd, i * getpagesize());

		ASSERT_NE(MAP_FAILED, code);
		memcpy(code, original, 64);
		__builtin___clear_cache(code, code + 64);
		sample_through((hop_fn *)code, &truth);
		EXPECT_LT(FRAMES_TO_HOP, recorder_next(recorder)->user->nr);
		usleep(20000);
	}
	EXPECT_EQ(reads + 1, module_stat("fault.not_elf"));
}

TEST(memfd_program)
{
	int fd = memfd_create("program", 0);
	char path[32];

	write_original(AT_FDCWD, SMALL_PROGRAM, fd);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	EXPECT_TRUE(target_is_whole(path));
}

TEST_HARNESS_MAIN
