// SPDX-License-Identifier: GPL-2.0
/* A file's own .sframe section, sound or not. */
#include "lib/selftest.h"

WAITS_FOR_TABLES;

FIXTURE(binutils) {};

FIXTURE_VARIANT(binutils) {
	const char *program;
	__u8 version, flags;
};

FIXTURE_VARIANT_ADD(binutils, 2_40) { "./target_sframe_2.40", 1 };
FIXTURE_VARIANT_ADD(binutils, 2_44) { "./target_sframe_2.44", 2 };
#ifdef HAVE_NEW_BINUTILS
FIXTURE_VARIANT_ADD(binutils, 2_45) { "./target_sframe_2.45", 2, SFRAME_F_PCREL };
FIXTURE_VARIANT_ADD(binutils, 2_46) { "./target_sframe_2.46", 3, SFRAME_F_PCREL };
#endif

FIXTURE_SETUP(binutils)
{
	setting_change(MODULE_CONVERTER, "");
}

TEARDOWN_RESTORES_SETTINGS(binutils)

static __u8 seen_header[SFRAME_HDR_SIZE];

static void note_header(__u8 *sframe)
{
	memcpy(seen_header, sframe, sizeof(seen_header));
}

TEST_F(binutils, needs_no_converter_and_no_eh_frame)
{
	const char *program = fresh_copy(variant->program, note_header);

	ASSERT_EQ(variant->version, seen_header[SFRAME_HDR_VERSION]);
	ASSERT_EQ(variant->flags, seen_header[SFRAME_HDR_FLAGS] & SFRAME_F_PCREL);
	EXPECT_TRUE(target_is_whole(program));
}

/* Every rule stays well-formed, but looks for the return address one byte too high. */
static void falsify(__u8 *sframe)
{
	sframe[SFRAME_HDR_FIXED_RA]++;
}

TEST(false_rules_end_the_walk)
{
	const char *program = fresh_copy("./target_sframe_2.44", falsify);
	long ends = module_stat("end.bad_table");
	const struct record *sample;
	struct target target;

	sample = target_sample(&target, program, marker_event());
	EXPECT_TRUE(stack_is_cut(sample->user, &target.truth, 1));
	EXPECT_EQ(UNWIND_USER_BAD_TABLE, sample->end);
	EXPECT_EQ(ends + 1, module_stat("end.bad_table"));
}

TEST(converted_rules_win)
{
	const char *program = fresh_copy("./target_both", falsify);

	EXPECT_TRUE(target_is_whole(program));
}

TEST(own_rules_fill_the_gaps)
{
	EXPECT_TRUE(target_is_whole("./target_gaps"));
}

FIXTURE(malformed) {
	struct target target;
	long faults;
};

/* One byte of a version 2 section. */
FIXTURE_VARIANT(malformed) {
	const char *counter;
	unsigned int offset;
	__u8 value;
};

#define FIRST_FDE	SFRAME_HDR_SIZE

FIXTURE_VARIANT_ADD(malformed, magic) { "fault.bad_magic", SFRAME_HDR_MAGIC, 0 };
FIXTURE_VARIANT_ADD(malformed, version) { "fault.bad_version", SFRAME_HDR_VERSION, 9 };
FIXTURE_VARIANT_ADD(malformed, size) { "fault.truncated", SFRAME_HDR_ROWS_SIZE + 1, 0x40 };
FIXTURE_VARIANT_ADD(malformed, fde) { "fault.bad_function", FIRST_FDE + SFRAME_V1_FDE_INFO, 7 };

static unsigned int damage_offset, damage_value;

static void do_damage(__u8 *sframe)
{
	sframe[damage_offset] = damage_value;
}

static const struct record *sample_damaged(struct target *target, const char *program)
{
	return target_sample(target, fresh_copy(program, do_damage), marker_event());
}

FIXTURE_SETUP(malformed)
{
	damage_offset = variant->offset;
	damage_value = variant->value;
	self->faults = module_stat(variant->counter);
}

FIXTURE_TEARDOWN(malformed)
{
	EXPECT_EQ(self->faults + 1, module_stat(variant->counter));
}

TEST_F(malformed, falls_back_to_eh_frame)
{
	EXPECT_TRUE(is_whole(sample_damaged(&self->target, "./target_both"),
			     &self->target.truth));
}

TEST_F(malformed, falls_back_to_frame_pointers)
{
	EXPECT_TRUE(stack_equals(sample_damaged(&self->target, "./target_fp")->user,
				 &self->target.truth));
}

TEST_F(malformed, or_ends_the_walk)
{
	const struct record *sample = sample_damaged(&self->target, "./target_sframe_2.44");

	ASSERT_NE(NULL, sample->user);
	EXPECT_EQ(self->target.truth.ips[0], sample->user->ips[0]);
	EXPECT_GT(self->target.truth.nr, sample->user->nr);
	EXPECT_EQ(UNWIND_USER_BAD_TABLE, sample->end);
}

TEST_HARNESS_MAIN
