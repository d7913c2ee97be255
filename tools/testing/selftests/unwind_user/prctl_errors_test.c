// SPDX-License-Identifier: GPL-2.0
/* Each bad argument has its errno and its counter, and changes nothing. */
#include "lib/selftest.h"

LOADS_OWN_TABLES_FIRST;

#define EXPECT_REFUSED(error, fault, call) do {			\
	const char *counter = "fault." fault;			\
	long before = module_stat(counter);			\
								\
	EXPECT_EQ(error, call);					\
	EXPECT_EQ(before + 1, module_stat(counter));		\
} while (0)

#define ADD		PR_UNWIND_USER_ADD
#define SIZE		sizeof(struct unwind_user_section)

/* Offsets in the section of jit_frameless(SFRAME_V3). */
#define FDE		SFRAME_HDR_SIZE
#define ATTRIBUTES	(FDE + SFRAME_V3_FDE_SIZE)
#define FIRST_ROW	(ATTRIBUTES + SFRAME_V3_ATTR_SIZE)

/* The offset of the least significant byte in a field of four bytes. */
#define LOW_BYTE	(IS_BIG_ENDIAN ? 3 : 0)

FIXTURE(refused) {
	struct jit jit;
};

FIXTURE_SETUP(refused)
{
	self->jit = jit_frameless(SFRAME_V3);
}

/* Adding the valid section shows that the test left nothing behind, and broke only one thing. */
FIXTURE_TEARDOWN(refused)
{
	sframe_write(self->jit.sframe, SFRAME_V3, &self->jit.function, 1);
	EXPECT_EQ(0, section_add(self->jit.section));
}

static int add_with_byte(const struct jit *jit, unsigned int offset, __u8 value)
{
	__u8 sound = jit->sframe[offset];
	int error;

	jit->sframe[offset] = value;
	error = section_add(jit->section);
	jit->sframe[offset] = sound;
	return error;
}

static int add_for_code(const struct jit *jit, __u64 start, __u64 size)
{
	struct unwind_user_section section = jit->section;

	section.code_start = start;
	section.code_size = size;
	return section_add(section);
}

static int add_from(const struct jit *jit, const void *sframe, __u64 size)
{
	struct unwind_user_section section = jit->section;

	section.sframe_start = (unsigned long)sframe;
	section.sframe_size = size;
	return section_add(section);
}

TEST_F(refused, header)
{
	const struct jit *jit = &self->jit;

	EXPECT_REFUSED(ENOEXEC, "bad_magic", add_with_byte(jit, SFRAME_HDR_MAGIC, 0));
	EXPECT_REFUSED(EPROTONOSUPPORT, "bad_version", add_with_byte(jit, SFRAME_HDR_VERSION, 0));
	EXPECT_REFUSED(EPROTONOSUPPORT, "bad_version", add_with_byte(jit, SFRAME_HDR_VERSION, 4));
	EXPECT_REFUSED(EMEDIUMTYPE, "bad_abi",
		       add_with_byte(jit, SFRAME_HDR_ABI, OTHER_SFRAME_ABI));
	EXPECT_REFUSED(EBADMSG, "bad_header", add_with_byte(jit, SFRAME_HDR_FLAGS, 0x80));
	EXPECT_REFUSED(EBADMSG, "bad_header",
		       add_with_byte(jit, SFRAME_HDR_ROWS_OFFSET + LOW_BYTE, 0));
}

TEST_F(refused, every_truncation)
{
	__u64 size;

	for (size = 1; size < self->jit.section.sframe_size; size++)
		EXPECT_REFUSED(ENODATA, "truncated", add_from(&self->jit, self->jit.sframe, size));
}

TEST_F(refused, functions_and_rows)
{
	const struct jit *jit = &self->jit;

	EXPECT_REFUSED(EBADMSG, "bad_function", add_with_byte(jit, FDE + SFRAME_V3_FDE_DATA, 0xff));
	EXPECT_REFUSED(EBADMSG, "bad_function",
		       add_with_byte(jit, ATTRIBUTES + SFRAME_V3_ATTR_INFO, SFRAME_FDE_PCMASK));
	/* Rows out of order, and words of eight bytes. */
	EXPECT_REFUSED(EBADMSG, "bad_row", add_with_byte(jit, FIRST_ROW, 11));
	EXPECT_REFUSED(EBADMSG, "bad_row", add_with_byte(jit, FIRST_ROW + 1, 0x63));
}

TEST_F(refused, overlapping_functions)
{
	struct sframe_function functions[] = { self->jit.function, self->jit.function };

	functions[1].start++;
	EXPECT_REFUSED(EBADMSG, "overlap",
		       section_add(sframe_write(self->jit.sframe, SFRAME_V3, functions, 2)));
}

TEST_F(refused, function_outside_the_code)
{
	__u64 start = self->jit.section.code_start, size = self->jit.section.code_size;

	EXPECT_REFUSED(ERANGE, "outside_range", add_for_code(&self->jit, start + 1, size));
	EXPECT_REFUSED(ERANGE, "outside_range", add_for_code(&self->jit, start, size - 1));
}

TEST_F(refused, functions_too_far_apart)
{
	struct sframe_function functions[] = { self->jit.function, self->jit.function };

	functions[0].start -= 1UL << 40;
	EXPECT_REFUSED(E2BIG, "too_big",
		       section_add(sframe_write(self->jit.sframe, SFRAME_V3, functions, 2)));
}

TEST_F(refused, arguments)
{
	struct unwind_user_section *section = &self->jit.section;
	unsigned long operation;

	EXPECT_REFUSED(EINVAL, "bad_argument", section_prctl(0, section, SIZE, 0));
	EXPECT_REFUSED(EINVAL, "bad_argument",
		       section_prctl(PR_UNWIND_USER_QUERY + 1, section, SIZE, 0));
	EXPECT_REFUSED(EINVAL, "bad_argument", section_prctl(1UL << 32 | ADD, section, SIZE, 0));

	for (operation = ADD; operation <= PR_UNWIND_USER_QUERY; operation++) {
		EXPECT_REFUSED(EINVAL, "bad_argument",
			       section_prctl(operation, section, SIZE - 1, 0));
		EXPECT_REFUSED(EINVAL, "bad_argument", section_prctl(operation, section, SIZE, 1));
		section->flags = 1ULL << 63;
		EXPECT_REFUSED(EINVAL, "bad_argument", section_prctl(operation, section, SIZE, 0));
		section->flags = 0;
	}
}

TEST_F(refused, null_or_wrapping_ranges)
{
	const struct jit *jit = &self->jit;

	EXPECT_REFUSED(EINVAL, "bad_argument", add_for_code(jit, jit->section.code_start, 0));
	EXPECT_REFUSED(EINVAL, "bad_argument", add_for_code(jit, jit->section.code_start, -1));
	EXPECT_REFUSED(EINVAL, "bad_argument", add_for_code(jit, 0, jit->section.code_size));
	EXPECT_REFUSED(EINVAL, "bad_argument", add_from(jit, NULL, jit->section.sframe_size));
	EXPECT_REFUSED(EINVAL, "bad_argument", add_from(jit, jit->sframe, 0));
	EXPECT_REFUSED(EINVAL, "bad_argument", add_from(jit, jit->sframe, -1));
}

TEST_F(refused, structure_from_a_later_release)
{
	struct {
		struct unwind_user_section known;
		__u64 unknown;
	} larger = { self->jit.section, 1 };

	EXPECT_REFUSED(E2BIG, "bad_argument_size", section_prctl(ADD, &larger, sizeof(larger), 0));
	larger.unknown = 0;
	EXPECT_EQ(0, section_prctl(ADD, &larger, sizeof(larger), 0));
	EXPECT_EQ(0, section_remove(larger.known.code_start, 0));
}

TEST_F(refused, inaccessible_memory)
{
	__u8 *guard = self->jit.sframe + getpagesize();
	const struct jit *jit = &self->jit;

	EXPECT_REFUSED(EFAULT, "bad_address", section_prctl(ADD, NULL, SIZE, 0));
	EXPECT_REFUSED(EFAULT, "bad_address", section_prctl(ADD, guard - SIZE / 2, SIZE, 0));
	EXPECT_REFUSED(EFAULT, "bad_address", add_from(jit, guard, jit->section.sframe_size));

	/* The header can be read, but not what it announces. */
	memcpy(guard - SFRAME_HDR_SIZE, jit->sframe, SFRAME_HDR_SIZE);
	EXPECT_REFUSED(EFAULT, "bad_address",
		       add_from(jit, guard - SFRAME_HDR_SIZE, jit->section.sframe_size));
}

TEST(query_into_read_only_memory)
{
	struct unwind_user_section *section = map_anonymous(SIZE, PROT_READ | PROT_WRITE,
							    MAP_PRIVATE);

	*section = jit_frameless(SFRAME_V3).section;
	ASSERT_EQ(0, section_add(*section));
	ASSERT_EQ(0, mprotect(section, SIZE, PROT_READ));
	EXPECT_REFUSED(EFAULT, "bad_address",
		       section_prctl(PR_UNWIND_USER_QUERY, section, SIZE, 0));
}

TEST_F(refused, taken_or_unknown_ranges)
{
	__u64 start = self->jit.section.code_start, size = self->jit.section.code_size;
	struct unwind_user_section found;

	ASSERT_EQ(0, section_add(self->jit.section));
	EXPECT_REFUSED(EEXIST, "exists", section_add(self->jit.section));
	EXPECT_REFUSED(EEXIST, "exists", section_add(sframe_outermost(start - 1, 2)));
	EXPECT_REFUSED(EEXIST, "exists", section_add(sframe_outermost(start + size - 1, 2)));
	EXPECT_REFUSED(EEXIST, "exists", section_add(sframe_outermost(start - 1, size + 2)));

	EXPECT_REFUSED(ENOENT, "not_found", section_remove(start + 1, 0));
	EXPECT_REFUSED(ENOENT, "not_found", section_remove(start, size - 1));
	ASSERT_EQ(0, section_remove(start, size));
	EXPECT_REFUSED(ENOENT, "not_found", section_remove(start, size));
	EXPECT_REFUSED(ENOENT, "not_found", section_query(start, &found));
}

FIXTURE(quota) {};

FIXTURE_SETUP(quota) {}
FIXTURE_TEARDOWN(quota) {}

/* It takes minutes on the debug kernel, and only a fixture's test has a time-out of its own. */
TEST_F_TIMEOUT(quota, holds_until_a_section_is_removed, 1800)
{
	const __u64 first = 1UL << 32, past_last = first + 65536;
	__u64 next;

	for (next = first; next < past_last; next++)
		ASSERT_EQ(0, section_add(sframe_outermost(next, 1)));
	EXPECT_REFUSED(ENOSPC, "quota", section_add(sframe_outermost(past_last, 1)));

	ASSERT_EQ(0, section_remove(first, 1));
	EXPECT_EQ(0, section_add(sframe_outermost(past_last, 1)));
}

TEST_HARNESS_MAIN
