// SPDX-License-Identifier: GPL-2.0
/*
 * Each limit is exact, and a small section cannot ask for much work. Work is
 * judged by the memory allocated, which unlike time is the same in every run.
 */
#include "host_test.h"
#include "draft.h"

#define LITTLE_MEMORY	4096

/* The linker sends the portable code's calls here. */
void *real_calloc(size_t nr, size_t size) asm("__real_calloc");
void *counting_calloc(size_t nr, size_t size) asm("__wrap_calloc");

static size_t allocated;
static unsigned int fail_countdown;

void *counting_calloc(size_t nr, size_t size)
{
	allocated += nr * size;
	return fail_countdown && !--fail_countdown ? NULL : real_calloc(nr, size);
}

static void check_refused_early(struct uw_section section, enum uw_fault fault)
{
	allocated = 0;
	assert(build_sections(&section, 1, &any_x86_code) == fault);
	assert(allocated < LITTLE_MEMORY);
}

TEST(oversized_section_is_not_read)
{
	check_refused_early((struct uw_section){ NULL, UW_MAX_SECTION_SIZE + 1 }, UW_FAULT_TOO_BIG);
}

TEST(billions_of_stubs_are_not_expanded)
{
	for (int nr_rows = 0; nr_rows <= 1; nr_rows++) {
		struct draft *draft = draft_new(2, X86_64);
		struct draft_function *function = draft_function(draft, CODE, 1U << 31);

		function->info |= PCMASK;
		function->repeat = 1;
		if (nr_rows)
			ROW(draft, 0, ON_SP, 8);
		check_refused_early(draft_encode(draft), UW_FAULT_TOO_BIG);
	}
}

TEST(functions_cannot_multiply_rows_by_sharing_them)
{
	struct draft *draft = draft_new(2, X86_64);

	draft_function(draft, CODE, 1000);
	for (int i = 0; i < 1000; i++)
		ROW(draft, i, ON_SP, 8 + i);
	for (int i = 1; i < 100; i++)
		draft_function(draft, CODE + i * 1000, 1000)->nr_rows = 1000;
	for (int i = 1; i < 100; i++)
		draft->functions[i].data = 0;
	check_refused_early(draft_encode(draft), UW_FAULT_HEADER);
}

TEST(span_limit_is_exact)
{
	struct draft *draft = draft_new(3, X86_64);

	draft_simple(draft, CODE, 1, 8);
	draft_simple(draft, CODE + UW_TABLE_MAX_SPAN - 1, 1, 16);
	ASSERT_EQ(build(draft), UW_OK);
	ASSERT_TRUE(has_rule(CODE + UW_TABLE_MAX_SPAN - 1, x86_rule(RSP, 16, 0)));
	ASSERT_LT(built->bytes, LITTLE_MEMORY);
	draft->functions[1].size++;
	check_refused_early(draft_encode(draft), UW_FAULT_TOO_BIG);
}

/* Each row has a rule of its own. */
static struct draft *distinct_rows(u32 nr)
{
	struct draft *draft = draft_new(2, X86_64);

	draft_function(draft, CODE, nr);
	for (u32 i = 0; i < nr; i++)
		ROW(draft, i, ON_SP, i);
	return draft;
}

TEST(row_limit_is_exact_and_counts_the_end)
{
	struct uw_section section = draft_encode(distinct_rows(99));
	struct uw_table_spec spec = any_x86_code;

	spec.max_rows = 100;
	ASSERT_EQ(build_sections(&section, 1, &spec), UW_OK);
	spec.max_rows--;
	ASSERT_EQ(build_sections(&section, 1, &spec), UW_FAULT_TOO_BIG);
}

TEST(rule_limit_is_exact_and_counts_the_gap)
{
	ASSERT_EQ(build(distinct_rows(UW_TABLE_MAX_RULES - 1)), UW_OK);
	for (u32 i = 0; i < UW_TABLE_MAX_RULES - 1; i++)
		ASSERT_TRUE(has_rule(CODE + i, x86_rule(RSP, i, 0)));
	ASSERT_EQ(build(distinct_rows(UW_TABLE_MAX_RULES)), UW_FAULT_TOO_BIG);
}

/* LeakSanitizer checks that the error paths free everything. */
TEST(any_allocation_may_fail)
{
	struct uw_section section = draft_encode(distinct_rows(10));
	unsigned int nth = 0;
	enum uw_fault fault;

	do {
		fail_countdown = ++nth;
		fault = build_sections(&section, 1, &any_x86_code);
		ASSERT_EQ(fault, fail_countdown ? UW_OK : UW_FAULT_NO_MEMORY);
	} while (fault);
	ASSERT_GT(nth, 1);
}

TEST_HARNESS_MAIN
