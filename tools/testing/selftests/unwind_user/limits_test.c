// SPDX-License-Identifier: GPL-2.0
/* The limits on memory, and who is charged for it. */
#include <linux/elf.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "lib/selftest.h"

WAITS_FOR_TABLES;

#define MIB		(1024L * 1024)
#define USER		2001

FIXTURE(tables) {
	struct image image;
	unsigned int nr_files;
};

FIXTURE_SETUP(tables)
{
	module_reload();
	self->image = image_read("./libhop_rows.so");
	use_private_mounts();
	REQUIRE(!mount("none", "/mnt", "tmpfs", 0, NULL));
}

TEARDOWN_RESTORES_SETTINGS(tables)

static int load_new_file(FIXTURE_DATA(tables) * self, uid_t owner)
{
	const char *path = image_write(&self->image, owner, "/mnt/%u", self->nr_files++);

	return module_prepare(image_map(&self->image, path));
}

/* Return: the memory that tables take when a file of @owner is refused. */
static long fill(FIXTURE_DATA(tables) * self, uid_t owner, hop_fn **used, unsigned int *nr_used)
{
	long refusals = module_stat("fault.quota");
	unsigned int i;
	int error;

	do {
		const char *path = image_write(&self->image, owner, "/mnt/%u", self->nr_files++);

		REQUIRE(*nr_used < 16);
		used[*nr_used] = image_map(&self->image, path);
		error = module_prepare(used[*nr_used]);
		*nr_used += !error;
		/* Use every table again, so that none is evicted as idle on a slow guest. */
		for (i = 0; i < *nr_used; i++)
			REQUIRE(!module_prepare(used[i]));
	} while (!error);

	REQUIRE(error == ENODATA && module_stat("fault.quota") == refusals + 1);
	return module_stat("table_bytes");
}

#define EXPECT_JUST_UNDER(limit, bytes, step) do {	\
	long taken = bytes;				\
							\
	EXPECT_GE(limit, taken);			\
	EXPECT_LT((limit) - (step), taken);		\
} while (0)

TEST_F(tables, users_have_shares_and_idle_tables_are_evicted)
{
	unsigned int nr_used = 0;
	hop_fn *used[16];
	long half, step;

	setting_change(MODULE_MAX_MEMORY_MB, "1");
	half = fill(self, USER, used, &nr_used);
	step = half / nr_used;
	EXPECT_JUST_UNDER(MIB / 2, half, step);
	EXPECT_JUST_UNDER(MIB / 4 * 3, fill(self, USER + 1, used, &nr_used), step);
	EXPECT_JUST_UNDER(MIB, fill(self, 0, used, &nr_used), step);
	EXPECT_TRUE(module_status_says("past the limit on sections or their memory"));

	sleep(11);
	EXPECT_EQ(0, load_new_file(self, 0));
	EXPECT_JUST_UNDER(MIB, module_stat("table_bytes"), step);
	/* The oldest has gone, and comes back when it is needed. */
	EXPECT_EQ(NULL, strstr(read_text(MODULE_TABLES), "/mnt/0\n"));
	EXPECT_EQ(0, module_prepare(used[0]));
}

static bool is_retried(hop_fn *refused, hop_fn **used, unsigned int nr_used)
{
	long refusals = module_stat("fault.quota");

	while (nr_used--)
		REQUIRE(!module_prepare(used[nr_used]));
	REQUIRE(module_prepare(refused) == ENODATA);
	return module_stat("fault.quota") > refusals;
}

TEST_F(tables, refused_file_is_not_converted_again_until_there_is_room)
{
	unsigned int nr_used = 0;
	hop_fn *used[16];
	long conversions;

	setting_change(MODULE_MAX_MEMORY_MB, "1");
	fill(self, USER, used, &nr_used);
	conversions = module_stat("conversions");
	ASSERT_TRUE(EVENTUALLY(is_retried(used[nr_used], used, nr_used)));
	EXPECT_EQ(conversions, module_stat("conversions"));

	setting_change(MODULE_MAX_MEMORY_MB, "2");
	EXPECT_TRUE(EVENTUALLY(!module_prepare(used[nr_used])));
}

TEST_F(tables, one_whose_rules_are_all_cached_is_not_idle)
{
	unsigned int i, nr_used = 0;
	struct recorder *recorder;
	hop_fn *used[16];

	stay_on_this_cpu();
	module_load_own_tables();
	recorder = recorder_open(marker_event(), THIS_THREAD);
	setting_change(MODULE_MAX_MEMORY_MB, "2");
	fill(self, USER, used, &nr_used);
	for (i = 0; i < 26; i++) {
		ASSERT_TRUE(walks_through(recorder, used[0]));
		usleep(500000);
	}

	EXPECT_EQ(0, load_new_file(self, USER));
	EXPECT_NE(NULL, strstr(read_text(MODULE_TABLES), "/mnt/0\n"));
	EXPECT_EQ(NULL, strstr(read_text(MODULE_TABLES), "/mnt/1\n"));
}

TEST_F(tables, lowering_the_limit_frees_memory)
{
	long step;

	while (module_stat("table_bytes") < 3 * MIB / 2)
		ASSERT_EQ(0, load_new_file(self, 0));
	step = module_stat("table_bytes") / self->nr_files;
	setting_change(MODULE_MAX_MEMORY_MB, "1");
	EXPECT_JUST_UNDER(MIB, module_stat("table_bytes"), step);
	setting_change(MODULE_MAX_MEMORY_MB, "0");
	EXPECT_EQ(0, module_stat("tables"));
}

TEST_F(tables, files_that_have_none_take_no_room)
{
	static __u8 zeroes[64];
	struct image junk = { zeroes, sizeof(zeroes) };
	unsigned int i;

	setting_change(MODULE_MAX_MEMORY_MB, "1");
	for (i = 0; i < 1000; i++) {
		const char *path = image_write(&junk, USER, "/mnt/junk-%u", i);
		hop_fn *code = image_map(&junk, path);

		ASSERT_EQ(ENODATA, module_prepare(code));
		image_unmap(&junk, code);
	}
	EXPECT_EQ(0, load_new_file(self, USER));
}

#if GAS_WRITES_SFRAME
/* Return: the code of a sparse file whose own section is said to have this size. */
static hop_fn *with_section_of(size_t size)
{
	struct image image = image_read("./libhop_sframe.so");
	const char *path;

	image_sframe(image.bytes)->p_filesz = size;
	path = image_write(&image, USER, "/mnt/%zu", size);
	REQUIRE(!truncate(path, image.size + size));
	return image_map(&image, path);
}

/* Return: a file whose table is from its own section, and that another converter will retry. */
static hop_fn *load_without_converter(void)
{
	struct image image = image_read("./libhop_sframe.so");
	hop_fn *hop;

	module_load_own_tables();
	setting_change(MODULE_CONVERTER, "");
	hop = image_map(&image, image_write(&image, 0, "/mnt/own"));
	REQUIRE(!module_prepare(hop));
	return hop;
}

TEST_F(tables, one_stays_in_use_during_a_retry)
{
	hop_fn *hop = load_without_converter();

	module_count_helpers("exec sleep 3600");
	if (!fork_bound())
		_exit(module_prepare(hop));
	ASSERT_TRUE(EVENTUALLY(module_helpers_started()));
	setting_change(MODULE_WAIT_MS, "0");
	EXPECT_TRUE(walks_through(recorder_open(marker_event(), THIS_THREAD), hop));
	/* Cancel the job. */
	EXPECT_EQ(-1, umount("/mnt"));
}

TEST_F(tables, one_outlasts_a_retry_that_fails)
{
	hop_fn *hop = load_without_converter();
	unsigned int nr_used = 0;
	hop_fn *used[16];

	/* Whatever the file, this converter's table is large. */
	image_write(&self->image, 0, "/tmp/many-rows");
	module_replace_converter("exec unwindctl \"$@\" </tmp/many-rows");
	setting_change(MODULE_MAX_MEMORY_MB, "1");
	fill(self, 0, used, &nr_used);

	EXPECT_EQ(0, module_prepare(hop));
	EXPECT_NE(NULL, strstr(read_text(MODULE_TABLES), "\tquota\tok\t\t/mnt/own\n"));
}

TEST_F(tables, section_past_the_limit_is_refused_unread)
{
	/* The file still gets a table, from the converter. */
	EXPECT_EQ(0, module_prepare(with_section_of(256 * MIB + 1)));
	EXPECT_EQ(1, module_stat("fault.too_big"));
	EXPECT_TRUE(module_status_says("past the size limit for one table"));
}

TEST_F(tables, few_bytes_do_not_make_a_huge_table)
{
	static const struct sframe_row row = { 0, ENTRY_CFA };
	struct image image = image_read("./libhop_sframe.so");
	struct elf64_phdr *segment = image_sframe(image.bytes);
	__u8 *section = image.bytes + segment->p_offset;
	__u8 *attributes = section + SFRAME_HDR_SIZE + SFRAME_V3_FDE_SIZE;
	struct sframe_function plt = { (unsigned long)section, 16 * MIB, 1, &row };

	segment->p_filesz = sframe_write(section, SFRAME_V3, &plt, 1).sframe_size;
	attributes[SFRAME_V3_ATTR_INFO] = SFRAME_FDE_PCMASK;
	attributes[SFRAME_V3_ATTR_REPEAT] = 2;
	module_prepare(image_map(&image, image_write(&image, USER, "/mnt/plt")));
	EXPECT_EQ(1, module_stat("fault.too_big"));
}

TEST_F(tables, only_large_sections_are_charged_to_the_cgroup)
{
	hop_fn *ordinary = with_section_of(16 * MIB), *large = with_section_of(17 * MIB);
	const char *cgroup = enter_cgroup("limits");

	ASSERT_EQ(0, write_text("8M", "%s/memory.max", cgroup));
	EXPECT_EQ(0, module_prepare(ordinary));
	EXPECT_EQ(0, module_stat("fault.no_memory"));
	module_prepare(large);
	EXPECT_EQ(1, module_stat("fault.no_memory"));
	EXPECT_NE(NULL, strstr(read_text("%s/memory.events", cgroup), "oom_kill 0"));
}
#endif

TEST_F(tables, container_that_root_has_made_does_not_get_roots_share)
{
	int status, load = open("/proc/unwind_user/load", O_WRONLY);
	hop_fn *hops[4];
	unsigned int i;
	pid_t pid;

	setting_change(MODULE_MAX_MEMORY_MB, "1");
	for (i = 0; i < ARRAY_SIZE(hops); i++)
		hops[i] = image_map(&self->image, image_write(&self->image, USER, "/mnt/%u", i));

	pid = fork_bound();
	if (!pid) {
		REQUIRE(!unshare(CLONE_NEWUSER) && !raise(SIGSTOP));
		for (i = 0; i < ARRAY_SIZE(hops); i++)
			dprintf(load, "%d %p", getpid(), hops[i]);
		_exit(0);
	}
	ASSERT_EQ(pid, waitpid(pid, &status, WUNTRACED));
	ASSERT_EQ(0, write_text("0 2000 1000", "/proc/%d/uid_map", pid));
	ASSERT_TRUE(!kill(pid, SIGCONT) && exits_cleanly(pid));
	EXPECT_LT(0, module_stat("table_bytes"));
	EXPECT_GE(MIB / 2, module_stat("table_bytes"));
}

#define ROWS_EACH	255
#define FUNCTIONS	4096

/* Return: the @n-th of a series of sections that have a million rows each. */
static struct unwind_user_section large_section(unsigned int n)
{
	static struct sframe_function functions[FUNCTIONS];
	static struct sframe_row rows[ROWS_EACH];
	static __u8 buffer[4 * MIB];
	unsigned int i;

	for (i = 0; i < ROWS_EACH; i++)
		rows[i] = (struct sframe_row){ i, ENTRY_CFA + i % 2 * 8 };
	for (i = 0; i < FUNCTIONS; i++)
		functions[i] = (struct sframe_function){ (n + 1UL) << 32 | i << 8, 256, ROWS_EACH,
							 rows };
	return sframe_write(buffer, SFRAME_V3, functions, FUNCTIONS);
}

static long charged(const char *cgroup)
{
	return atol(read_text("%s/memory.current", cgroup));
}

TEST(sections_are_charged_to_the_cgroup)
{
	struct unwind_user_section section = large_section(0);
	const char *cgroup = enter_cgroup("limits");
	long before = charged(cgroup), bytes;

	ASSERT_TRUE(EVENTUALLY(!module_stat("sections")));
	ASSERT_EQ(0, section_add(section));
	bytes = module_stat("section_bytes");
	EXPECT_LT(2 * MIB, bytes);
	/* The kernel charges in batches. */
	EXPECT_LT(before + bytes - MIB, charged(cgroup));

	ASSERT_EQ(0, write_text("6M", "%s/memory.max", cgroup));
	EXPECT_EQ(ENOMEM, section_add(large_section(1)));
	EXPECT_NE(NULL, strstr(read_text("%s/memory.events", cgroup), "oom_kill 0"));
}

TEST(sections_of_a_process_stop_at_64_mib)
{
	unsigned int nr = 0;
	int error;

	ASSERT_TRUE(EVENTUALLY(!module_stat("sections")));
	while (!(error = section_add(large_section(nr))))
		ASSERT_GT(64, ++nr);
	EXPECT_EQ(ENOSPC, error);
	EXPECT_JUST_UNDER(64 * MIB, module_stat("section_bytes"), taken / nr);
}

TEST(section_stops_at_32_mib)
{
	struct unwind_user_section section = sframe_outermost(MIB, 1);
	void *memory = map_anonymous(33 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE);

	section.sframe_start = (unsigned long)memory;
	section.sframe_size = 32 * MIB + 1;
	EXPECT_EQ(E2BIG, section_add(section));
	section.sframe_size--;
	EXPECT_EQ(ENOEXEC, section_add(section));
}

/* The profiler or a worker makes that map, and must not pay for it. */
TEST(map_of_a_sleeping_task_is_charged_to_its_cgroup)
{
	const unsigned int nr_mappings = 1000, path_length = 2000;
	struct image image = image_read("./libhop.so");
	const char *cgroup = enter_cgroup("limits");
	struct recorder *recorder;
	unsigned int i;
	long before;
	pid_t pid;

	/* Reload the module, so that it makes no map until the recording begins. */
	module_reload();
	use_private_mounts();
	ASSERT_TRUE(!mount("none", "/mnt", "tmpfs", 0, NULL) && !chdir("/mnt"));
	for (i = 0; i < path_length; i += sizeof("directory"))
		ASSERT_TRUE(!mkdir("directory", 0755) && !chdir("directory"));
	image_write(&image, 0, "library");

	pid = fork_bound();
	if (!pid) {
		for (i = 0; i < nr_mappings; i++)
			image_map(&image, "library");
		REQUIRE(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
		raise(SIGSTOP);
		pause();
	}
	ASSERT_EQ(pid, waitpid(pid, NULL, WUNTRACED));
	before = charged(cgroup);
	ASSERT_EQ(0, write_text("0", "/sys/fs/cgroup/cgroup.procs"));
	recorder = recorder_open(tracepoint_event("sched/sched_switch"), pid);
	ASSERT_EQ(0, kill(pid, SIGCONT));
	ASSERT_TRUE(EVENTUALLY(recorder_read(recorder) && !recorder_orphans(recorder)));
	EXPECT_LT(before + nr_mappings * path_length / 2, charged(cgroup));
	kill_and_reap(pid);
}

TEST_HARNESS_MAIN
