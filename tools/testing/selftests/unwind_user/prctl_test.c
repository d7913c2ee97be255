// SPDX-License-Identifier: GPL-2.0
/* What a registered section does, for whom and for how long. */
#include <unwind_user.h>

#include "lib/selftest.h"

WAITS_FOR_TABLES;

FIXTURE(section) {
	struct recorder *recorder;
	struct jit jit;
};

FIXTURE_SETUP(section)
{
	stay_on_this_cpu();
	self->recorder = recorder_open(marker_event(), THIS_THREAD);
	self->jit = jit_frameless(SFRAME_V3);
}

FIXTURE_TEARDOWN(section) {}

static bool stops_at(struct recorder *recorder, hop_fn *hop)
{
	struct stack truth;

	sample_through(hop, &truth);
	return stack_is_cut(recorder_next(recorder)->user, &truth, FRAMES_TO_HOP);
}

TEST_F(section, applies_from_add_to_remove)
{
	const struct unwind_user_section *section = &self->jit.section;
	const __u64 sizes[] = { section->code_size, 0 };
	unsigned int i;

	EXPECT_TRUE(stops_at(self->recorder, self->jit.hop));
	for (i = 0; i < ARRAY_SIZE(sizes); i++) {
		ASSERT_EQ(0, section_add(*section));
		EXPECT_TRUE(walks_through(self->recorder, self->jit.hop));
		ASSERT_EQ(0, section_remove(section->code_start, sizes[i]));
		EXPECT_TRUE(stops_at(self->recorder, self->jit.hop));
	}
}

TEST_F(section, by_the_library)
{
	const struct unwind_user_section *added = &self->jit.section;
	const char *code = (char *)added->code_start, *sframe = (char *)added->sframe_start;
	struct unwind_user_section found;

	ASSERT_EQ(0, unwind_user_add_section(code, added->code_size, sframe, added->sframe_size));
	EXPECT_TRUE(walks_through(self->recorder, self->jit.hop));
	ASSERT_EQ(0, unwind_user_query_section(code + 1, &found));
	EXPECT_EQ(added->code_start, found.code_start);
	EXPECT_EQ(added->code_size, found.code_size);

	ASSERT_EQ(0, unwind_user_remove_section(code));
	EXPECT_TRUE(stops_at(self->recorder, self->jit.hop));
	EXPECT_TRUE(unwind_user_query_section(code, &found) == -1 && errno == ENOENT);
}

TEST_F(section, of_every_format)
{
	static const struct sframe_style styles[] = {
		{ .version = 1 },
		{ .version = 2 },
		{ .version = 2, .pc_relative = true },
		{ .version = 3 },
		{ .version = 3, .pc_relative = true },
		{ .version = 3, .pc_relative = true, .flexible = true },
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(styles); i++) {
		struct jit jit = jit_frameless(styles[i]);

		EXPECT_EQ(0, section_add(jit.section));
		EXPECT_TRUE(walks_through(self->recorder, jit.hop))
			TH_LOG("style %u", i);
	}
}

TEST_F(section, is_copied)
{
	ASSERT_EQ(0, section_add(self->jit.section));
	ASSERT_EQ(0, munmap(self->jit.sframe, getpagesize()));
	EXPECT_TRUE(walks_through(self->recorder, self->jit.hop));
}

TEST_F(section, size_may_be_overstated)
{
	self->jit.section.sframe_size = getpagesize();
	ASSERT_EQ(0, section_add(self->jit.section));
	EXPECT_TRUE(walks_through(self->recorder, self->jit.hop));
}

TEST_F(section, needs_no_privilege)
{
	become_tester();
	ASSERT_EQ(0, section_add(self->jit.section));
	EXPECT_TRUE(walks_through(self->recorder, self->jit.hop));
	EXPECT_EQ(0, section_remove(self->jit.section.code_start, 0));
}

TEST_F(section, query_finds_it_from_any_address_within)
{
	const struct unwind_user_section *added = &self->jit.section;
	__u64 address, end = added->code_start + added->code_size;
	struct unwind_user_section found;

	ASSERT_EQ(0, section_add(*added));
	for (address = added->code_start; address < end; address++) {
		ASSERT_EQ(0, section_query(address, &found));
		ASSERT_EQ(0, memcmp(added, &found, sizeof(found)));
	}
	EXPECT_EQ(ENOENT, section_query(added->code_start - 1, &found));
	EXPECT_EQ(ENOENT, section_query(end, &found));
}

TEST_F(section, may_be_adjacent_to_others)
{
	__u64 start = self->jit.section.code_start, size = self->jit.section.code_size;

	ASSERT_EQ(0, section_add(self->jit.section));
	EXPECT_EQ(0, section_add(sframe_outermost(start - 16, 16)));
	EXPECT_EQ(0, section_add(sframe_outermost(start + size, 16)));
	EXPECT_TRUE(walks_through(self->recorder, self->jit.hop));
}

static own_frame void hop_in_this_file(void (*callback)(void *), void *argument)
{
	callback(argument);
}

TEST_F(section, outranks_the_table_of_a_file)
{
	struct stack truth;
	__u64 call;

	sample_through(hop_in_this_file, &truth);
	ASSERT_TRUE(is_whole(recorder_next(self->recorder), &truth));
	call = truth.ips[FRAMES_TO_HOP - 1] - 1;

	ASSERT_EQ(0, section_add(sframe_outermost(call, 1)));
	EXPECT_TRUE(stops_at(self->recorder, hop_in_this_file));
	ASSERT_EQ(0, section_remove(call, 1));
	EXPECT_TRUE(walks_through(self->recorder, hop_in_this_file));
}

static void *add_in_thread(void *section)
{
	REQUIRE(!section_add(*(struct unwind_user_section *)section));
	return NULL;
}

TEST_F(section, is_shared_by_threads)
{
	pthread_t thread;

	ASSERT_EQ(0, pthread_create(&thread, NULL, add_in_thread, &self->jit.section));
	ASSERT_EQ(0, pthread_join(thread, NULL));
	EXPECT_TRUE(walks_through(self->recorder, self->jit.hop));
}

TEST_F(section, is_inherited_as_a_copy)
{
	struct jit later = jit_frameless(SFRAME_V3);
	pid_t child;

	ASSERT_EQ(0, section_add(self->jit.section));
	child = fork();
	if (!child) {
		struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);

		REQUIRE(walks_through(recorder, self->jit.hop));
		REQUIRE(!section_remove(self->jit.section.code_start, 0));
		REQUIRE(!section_add(later.section));
		_exit(0);
	}
	ASSERT_TRUE(exits_cleanly(child));
	EXPECT_TRUE(walks_through(self->recorder, self->jit.hop));
	EXPECT_TRUE(stops_at(self->recorder, later.hop));
}

TEST(exec_drops_sections)
{
	struct target target;

	/* The target is not position-independent: its next run will have the same addresses. */
	target_sample(&target, "./target", marker_event());
	ASSERT_EQ(0, section_add(sframe_outermost(target.truth.ips[0], 1)));
	EXPECT_TRUE(target_is_whole("./target"));
}

TEST(exit_frees_sections)
{
	pid_t child;

	ASSERT_TRUE(EVENTUALLY(!module_stat("sections")));
	child = fork();
	if (!child) {
		REQUIRE(!section_add(jit_frameless(SFRAME_V3).section));
		REQUIRE(module_stat("sections") == 1);
		_exit(0);
	}
	ASSERT_TRUE(exits_cleanly(child));
	EXPECT_TRUE(EVENTUALLY(!module_stat("sections")));
}

TEST(other_options_still_work)
{
	char name[16];

	ASSERT_EQ(0, prctl(PR_SET_NAME, "renamed"));
	ASSERT_EQ(0, prctl(PR_GET_NAME, name));
	EXPECT_STREQ("renamed", name);
	EXPECT_EQ(-1, prctl(PR_UNWIND_USER + 1, 0, 0, 0, 0));
	EXPECT_EQ(EINVAL, errno);
}

TEST_HARNESS_MAIN
