// SPDX-License-Identifier: GPL-2.0
/* Identical files share one table, and no other files do. */
#include <linux/elf.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "lib/selftest.h"

WAITS_FOR_TABLES;

#define USER	2001
#define GO_ON	"/tmp/converter-may-go-on"

FIXTURE(identical) {
	struct image image;
	unsigned int nr_files;
};

FIXTURE_SETUP(identical)
{
	/* The tables of earlier tests would go away at any time, and spoil the totals. */
	module_reload();
	module_load_own_tables();
	self->image = image_read("./libhop.so");
	self->image.exact = true;
	use_private_mounts();
	REQUIRE(!mount("none", "/mnt", "tmpfs", 0, NULL));
	REQUIRE(!write_text("1", "/proc/unwind_user/reset"));
}

FIXTURE_TEARDOWN_PARENT(identical)
{
	settings_restore();
	unlink(GO_ON);
}

static hop_fn *map_copy(FIXTURE_DATA(identical) * self, uid_t owner)
{
	const char *path = image_write(&self->image, owner, "/mnt/%u", self->nr_files++);

	return image_map(&self->image, path);
}

/* A child is recorded, since a profiled process would have tables made ahead. */
static bool is_whole_in_child(hop_fn *hop)
{
	pid_t pid = fork_bound();

	if (!pid)
		_exit(!walks_through(recorder_open(marker_event(), THIS_THREAD), hop));
	return exits_cleanly(pid);
}

static bool is_whole_once_loaded(hop_fn *hop)
{
	return !module_prepare(hop) && is_whole_in_child(hop);
}

/* Return: how many conversions a new copy takes. */
static long load_copy(FIXTURE_DATA(identical) * self, uid_t owner)
{
	long conversions = module_stat("conversions");

	REQUIRE(!module_prepare(map_copy(self, owner)));
	return module_stat("conversions") - conversions;
}

TEST_F(identical, copies_have_one_table)
{
	long tables = module_stat("tables"), bytes;
	int i;

	EXPECT_EQ(1, load_copy(self, 0));
	bytes = module_stat("table_bytes");
	for (i = 0; i < 5; i++)
		EXPECT_TRUE(is_whole_once_loaded(map_copy(self, i % 2 * USER)));
	EXPECT_EQ(1, module_stat("conversions"));
	EXPECT_EQ(tables + 1, module_stat("tables"));
	EXPECT_EQ(bytes, module_stat("table_bytes"));
}

TEST_F(identical, overlay_layers_have_one_table)
{
	char command[160];
	int i;

	REQUIRE(!chdir("/mnt"));
	for (i = 0; i < 3; i++) {
		sprintf(command, "mkdir %d && cd %d && mkdir lower upper work root", i, i);
		REQUIRE(!system(command));
		image_write(&self->image, 0, "%d/lower/library", i);
		sprintf(command, "%d", i);
		REQUIRE(!chdir(command) && !mount("none", "root", "overlay", 0,
						  "lowerdir=lower,upperdir=upper,workdir=work"));
		EXPECT_TRUE(is_whole_once_loaded(image_map(&self->image, "root/library")));
		REQUIRE(!chdir(".."));
	}
	EXPECT_EQ(1, module_stat("conversions"));
}

TEST_F(identical, table_lasts_as_long_as_any_copy)
{
	hop_fn *first = map_copy(self, 0), *second = map_copy(self, 0);

	ASSERT_TRUE(!module_prepare(first) && !module_prepare(second));
	image_unmap(&self->image, first);
	REQUIRE(!unlink("/mnt/0"));
	EXPECT_EQ(0, load_copy(self, 0));
	ASSERT_TRUE(EVENTUALLY(!strstr(read_text(MODULE_TABLES), "/mnt/0")));
	EXPECT_TRUE(is_whole_in_child(second));
	EXPECT_EQ(0, load_copy(self, 0));
}

TEST_F(identical, eviction_takes_the_table_from_every_copy)
{
	hop_fn *first = map_copy(self, 0), *second = map_copy(self, 0);

	ASSERT_TRUE(!module_prepare(first) && !module_prepare(second));
	setting_change(MODULE_MAX_MEMORY_MB, "0");
	EXPECT_EQ(NULL, strstr(read_text(MODULE_TABLES), "/mnt/"));
	settings_restore();
	ASSERT_TRUE(!module_prepare(first) && !module_prepare(second));
	EXPECT_EQ(2, module_stat("conversions"));
}

TEST_F(identical, jobs_that_run_at_once_end_with_one_table)
{
	long tables = module_stat("tables");
	pid_t askers[2];
	int i;

	module_count_helpers("until [ -e " GO_ON " ]; do sleep 0.1; done");
	for (i = 0; i < 2; i++) {
		hop_fn *hop = map_copy(self, 0);

		askers[i] = fork_bound();
		if (!askers[i])
			_exit(module_prepare(hop));
	}
	ASSERT_TRUE(EVENTUALLY(module_helpers_started() == 2));
	close(creat(GO_ON, 0644));
	ASSERT_TRUE(exits_cleanly(askers[0]) && exits_cleanly(askers[1]));
	EXPECT_EQ(tables + 1, module_stat("tables"));
}

static void copy_notes(struct image *to, const struct image *from)
{
	const struct elf64_hdr *header = (void *)from->bytes;
	const struct elf64_phdr *segment = (void *)from->bytes + header->e_phoff;
	unsigned int i;

	REQUIRE(to->size == from->size);
	for (i = 0; i < header->e_phnum; i++, segment++) {
		if (segment->p_type == PT_NOTE)
			memcpy(to->bytes + segment->p_offset, from->bytes + segment->p_offset,
			       segment->p_filesz);
	}
}

TEST_F(identical, build_id_proves_nothing)
{
	struct image forgery = image_read("./libhop_large.so");
	hop_fn *forged;

	forgery.exact = true;
	copy_notes(&forgery, &self->image);
#ifdef __x86_64__
	/* Only the comparison of the rules themselves can tell these files apart. */
	ASSERT_EQ(0, memcmp(forgery.bytes, self->image.bytes, 4096));
#endif
	forged = image_map(&forgery, image_write(&forgery, USER, "/mnt/forgery"));
	EXPECT_TRUE(is_whole_once_loaded(forged));
	EXPECT_TRUE(is_whole_once_loaded(map_copy(self, 0)));
	EXPECT_EQ(2, module_stat("conversions"));
}

TEST_F(identical, table_from_a_new_helper_serves_all_users)
{
	EXPECT_EQ(1, load_copy(self, USER));
	EXPECT_EQ(0, load_copy(self, USER + 1));
	EXPECT_EQ(0, load_copy(self, 0));
}

/* Changes the image. Return: whether its table is from a helper that had seen another file. */
static bool load_second_in_batch(FIXTURE_DATA(identical) * self, uid_t owner)
{
	unsigned int started;

	image_make_unique(self->image.bytes, self->image.size);
	load_copy(self, owner);
	started = module_helpers_started();
	image_make_unique(self->image.bytes, self->image.size);
	load_copy(self, owner);
	return module_helpers_started() == started;
}

TEST_F(identical, table_from_a_used_helper_serves_only_its_user)
{
	module_count_helpers("");
	/* This user has a used helper too, and must not get it. */
	ASSERT_TRUE(EVENTUALLY(load_second_in_batch(self, USER + 1)));
	ASSERT_TRUE(EVENTUALLY(load_second_in_batch(self, USER)));
	EXPECT_EQ(0, load_copy(self, USER));
	EXPECT_EQ(1, load_copy(self, USER + 1));
	EXPECT_EQ(0, load_copy(self, USER + 2));
}

TEST_F(identical, table_from_roots_used_helper_serves_all_users)
{
	module_count_helpers("");
	ASSERT_TRUE(EVENTUALLY(load_second_in_batch(self, 0)));
	EXPECT_EQ(0, load_copy(self, USER));
}

TEST_F(identical, table_of_an_earlier_converter_is_not_shared)
{
	EXPECT_EQ(1, load_copy(self, 0));
	module_count_helpers("");
	EXPECT_EQ(1, load_copy(self, 0));
}

TEST_HARNESS_MAIN
