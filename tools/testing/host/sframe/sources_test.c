// SPDX-License-Identifier: GPL-2.0
/* Several sections in one table, and the fix-ups that only a linker's section gets. */
#include "host_test.h"
#include "draft.h"

static s32 cfa_at(u64 address)
{
	const struct uw_rule *rule = uw_table_find(built, address);

	return rule ? rule->cfa.offset : 0;
}

TEST(better_section_displaces_whole_functions)
{
	struct draft *best = draft_new(1, X86_64), *next = draft_new(2, X86_64);
	struct draft *worst = draft_new(3, X86_64);
	struct uw_section sections[3];
	static const s32 wanted[] = { 16, 16, 8, 8, 24, 0, 8, 8, 0, 24 };

	draft_simple(best, CODE + 6, 2, 8);
	draft_simple(best, CODE + 2, 2, 8);
	draft_simple(next, CODE, 2, 16);
	draft_simple(next, CODE + 5, 2, 16);
	draft_simple(next, CODE + 7, 2, 16);
	draft_simple(worst, CODE + 1, 1, 24);
	draft_simple(worst, CODE + 4, 1, 24);
	draft_simple(worst, CODE + 9, 1, 24);
	sections[0] = draft_encode(best);
	sections[1] = draft_encode(next);
	sections[2] = draft_encode(worst);

	ASSERT_EQ(build_sections(sections, 3, &any_x86_code), UW_OK);
	for (unsigned int i = 0; i < ARRAY_SIZE(wanted); i++)
		ASSERT_EQ(cfa_at(CODE + i), wanted[i]);
	ASSERT_EQ(sections[0].nr_used, 2);
	ASSERT_EQ(sections[1].nr_used, 1);
	ASSERT_EQ(sections[2].nr_used, 2);

	worst->bytes[0] = 0;
	ASSERT_EQ(build_sections(sections, 3, &any_x86_code), UW_FAULT_MAGIC);
}

TEST(only_a_linker_may_describe_a_function_twice)
{
	struct draft *draft = draft_new(3, X86_64);
	struct uw_section section;

	draft_simple(draft, CODE, 8, 16);
	draft_simple(draft, CODE, 8, 16);
	section = draft_encode(draft);
	ASSERT_EQ(build_sections(&section, 1, &any_x86_code), UW_FAULT_OVERLAP);
	section.from_linker = true;
	ASSERT_EQ(build_sections(&section, 1, &any_x86_code), UW_OK);
	ASSERT_EQ(cfa_at(CODE + 7), 16);
	ASSERT_EQ(section.nr_used, 1);

	draft->functions[1].size++;
	section.data = draft_encode(draft).data;
	ASSERT_EQ(build_sections(&section, 1, &any_x86_code), UW_FAULT_OVERLAP);
}

TEST(only_a_linker_may_put_tables_in_a_row)
{
	u8 bytes[256] = {};
	struct uw_section section = { bytes, sizeof(bytes), SECTION };
	size_t offset = 0;

	for (int i = 0; i < 2; i++) {
		struct draft *draft = draft_new(2, X86_64);

		draft->address += offset;
		draft->flags = PCREL;
		draft_simple(draft, CODE + i, 1, 8);
		draft_encode(draft);
		memcpy(bytes + offset, draft->bytes, draft->size);
		offset = ALIGN(offset + draft->size, 8);
	}
	ASSERT_EQ(build_sections(&section, 1, &any_x86_code), UW_OK);
	ASSERT_TRUE(cfa_at(CODE) && !cfa_at(CODE + 1));
	section.from_linker = true;
	ASSERT_EQ(build_sections(&section, 1, &any_x86_code), UW_OK);
	ASSERT_TRUE(cfa_at(CODE) && cfa_at(CODE + 1));

	bytes[offset] = 1;
	ASSERT_EQ(build_sections(&section, 1, &any_x86_code), UW_FAULT_MAGIC);

	/* GNU ld writes a single sorted table, so any bytes after a sorted one are ignored. */
	bytes[3] |= SORTED;
	ASSERT_EQ(build_sections(&section, 1, &any_x86_code), UW_OK);
	ASSERT_TRUE(cfa_at(CODE) && !cfa_at(CODE + 1));
}

TEST(only_a_linkers_stubs_are_fixed_up)
{
	struct draft *draft = draft_new(3, X86_64);
	struct uw_section section;

	draft_simple(draft, CODE, 16, 16);
	draft->functions[0].info |= PCMASK;
	draft->functions[0].repeat = 8;
	section = draft_encode(draft);
	ASSERT_EQ(build_sections(&section, 1, &any_x86_code), UW_OK);
	ASSERT_EQ(cfa_at(CODE + 8), 16);
	section.from_linker = true;
	ASSERT_EQ(build_sections(&section, 1, &any_x86_code), UW_OK);
	ASSERT_EQ(cfa_at(CODE + 8), 8);
}

TEST_HARNESS_MAIN
