// SPDX-License-Identifier: GPL-2.0
/* Each way in which a section can be wrong has its own fault. */
#include "host_test.h"
#include "draft.h"

/* One function of 16 bytes with two rows. */
static struct draft *sound_draft(u8 version)
{
	struct draft *draft = draft_new(version, X86_64);

	draft_simple(draft, CODE, 16, 8);
	ROW(draft, 4, ON_SP, 16, -16);
	assert(!build(draft));
	return draft;
}

/* Where things lie in a sound draft */
enum { FDE = 28, V1_ROWS = FDE + 17, V2_ROWS = FDE + 20, V3_ATTR = FDE + 16 };

static const struct {
	const char *name;
	u8 version, offset, width;
	u64 value;
	enum uw_fault fault;
} damages[] = {
	{ "magic",			3, 0, 2, 0xdee3,		UW_FAULT_MAGIC },
	{ "other byte order",		3, 0, 2, 0xe2de,		UW_FAULT_ABI },
	{ "version 0",			3, 2, 1, 0,			UW_FAULT_VERSION },
	{ "version 4",			3, 2, 1, 4,			UW_FAULT_VERSION },
	{ "unknown flag",		2, 3, 1, 8,			UW_FAULT_HEADER },
	{ "PCREL in version 1",		1, 3, 1, PCREL,			UW_FAULT_HEADER },
	{ "retired flag",		3, 3, 1, KEEPS_FP,		UW_FAULT_HEADER },
	{ "ABI 0",			3, 4, 1, 0,			UW_FAULT_ABI },
	{ "ABI 5",			3, 4, 1, 5,			UW_FAULT_ABI },
	{ "foreign ABI",		3, 4, 1, ARM64,			UW_FAULT_ABI },
	{ "no slot for the RA",		3, 6, 1, 0,			UW_FAULT_HEADER },
	{ "missing auxiliary header",	3, 7, 1, 1,			UW_FAULT_TRUNCATED },
	{ "functions wrap 32 bits",	3, 8, 4, 1 << 28,		UW_FAULT_TRUNCATED },
	{ "too few rows counted",	3, 12, 4, 1,			UW_FAULT_HEADER },
	{ "too many rows counted",	3, 12, 4, 7,			UW_FAULT_HEADER },
	{ "row area too long",		3, 16, 4, U32_MAX,		UW_FAULT_TRUNCATED },
	{ "row area ends in words",	2, 16, 4, 6,			UW_FAULT_ROW },
	{ "row area ends in a start",	2, 16, 4, 4,			UW_FAULT_ROW },
	{ "functions far away",		3, 20, 4, U32_MAX,		UW_FAULT_TRUNCATED },
	{ "rows far away",		3, 24, 4, U32_MAX,		UW_FAULT_TRUNCATED },
	{ "rows among functions",	3, 24, 4, 15,			UW_FAULT_HEADER },
	{ "data past the rows",		2, FDE + 8, 4, U32_MAX,		UW_FAULT_FUNCTION },
	{ "rows wrap 32 bits",		2, FDE + 12, 4, 1U << 31,	UW_FAULT_FUNCTION },
	{ "start width",		1, FDE + 16, 1, 3,		UW_FAULT_FUNCTION },
	{ "stubs of no size",		2, FDE + 16, 1, PCMASK,		UW_FAULT_FUNCTION },
	{ "code wraps 64 bits",		3, FDE, 8, -SECTION - FDE - 8,	UW_FAULT_FUNCTION },
	{ "attribute past the rows",	3, FDE + 12, 4, 8,		UW_FAULT_FUNCTION },
	{ "attribute wraps 32 bits",	3, FDE + 12, 4, U32_MAX,	UW_FAULT_FUNCTION },
	{ "more rows than bytes",	3, V3_ATTR, 2, 4,		UW_FAULT_FUNCTION },
	{ "rows descend",		2, V2_ROWS, 1, 5,		UW_FAULT_ROW },
	{ "row past the function",	2, V2_ROWS + 3, 1, 17,		UW_FAULT_ROW },
	{ "row past the stub",		2, FDE + 16, 2, 3 << 8 | PCMASK, UW_FAULT_ROW },
	{ "root in version 1",		1, V1_ROWS + 4, 1, 0,		UW_FAULT_ROW },
};

TEST(each_damaged_field_has_its_fault)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(damages); i++) {
		struct draft *draft = sound_draft(damages[i].version);
		struct uw_section section = draft_encode(draft);

		CASE("%s", damages[i].name);
		memcpy(draft->bytes + damages[i].offset, &damages[i].value, damages[i].width);
		ASSERT_EQ(build_sections(&section, 1, &any_x86_code), damages[i].fault);
		ASSERT_NULL(built);
	}
}

TEST(every_prefix_is_truncated)
{
	for (int version = 1; version <= 3; version++) {
		struct draft *draft = sound_draft(version);

		for (size_t size = 0; size < draft->size; size++) {
			void *prefix = memcpy(malloc(size), draft->bytes, size);
			struct uw_section section = { prefix, size, SECTION };

			ASSERT_EQ(build_sections(&section, 1, &any_x86_code), UW_FAULT_TRUNCATED);
			free(prefix);
		}
	}
}

static const struct {
	const char *name;
	u8 abi, type, info, nr_words;
	s32 words[7];
} bad_rows[] = {
	{ "words of eight bytes",	X86_64, 0, 3 << 5, 1, { 8 } },
	{ "three words on x86-64",	X86_64, 0, 0, 3, { 16, -8, -16 } },
	{ "four words on arm64",	ARM64, 0, 0, 4, { 16, -8, -16, -24 } },
	{ "scaled CFA overflows",	S390X, 0, 0, 1, { 1 << 28 } },
	{ "no CFA rule",		X86_64, FLEXIBLE, 0, 3, { 0, AT_CFA, -8 } },
	{ "CFA based on itself",	X86_64, FLEXIBLE, 0, 2, { AT_CFA, 8 } },
	{ "CFA without offset",		X86_64, FLEXIBLE, 0, 1, { REG(RSP) } },
	{ "RA without offset",		X86_64, FLEXIBLE, 0, 3, { REG(RSP), 8, AT_CFA } },
	{ "FP without offset",		X86_64, FLEXIBLE, 0, 4, { REG(RSP), 8, 0, AT_CFA } },
	{ "word after the FP rule",	X86_64, FLEXIBLE, 0, 6, { REG(RSP), 8, 0, AT_CFA, -16 } },
	{ "record past the rows",	X86_64, EXTENDED, 0, 1, { 1 } },
	{ "record wraps 32 bits",	X86_64, EXTENDED, 0, 1, { 1 << 30 } },
	{ "word after the index",	X86_64, EXTENDED, 0, 2, { 0, 0 } },
};

TEST(malformed_rows_are_refused)
{
	const struct uw_rule rule = x86_rule(RSP, 8, 0);

	for (unsigned int i = 0; i < ARRAY_SIZE(bad_rows); i++) {
		struct draft *draft = draft_new(3, bad_rows[i].abi);

		CASE("%s", bad_rows[i].name);
		draft_record(draft, &rule);
		draft_function(draft, CODE, 16)->type = bad_rows[i].type;
		draft_row(draft, 0, bad_rows[i].info, bad_rows[i].words, bad_rows[i].nr_words);
		ASSERT_EQ(build(draft), UW_FAULT_ROW);
	}
}

TEST(malformed_records_are_refused)
{
	struct uw_rule rules[11];

	for (unsigned int i = 0; i < ARRAY_SIZE(rules); i++)
		rules[i] = x86_rule(RSP, 8, 0);
	rules[1].kind = UW_NR_RULE_KINDS;
	rules[2].cfa.base = UW_BASE_CFA;
	rules[3].ra.op = UW_NR_OPS;
	rules[4].fp.base = UW_MAX_REGS;
	rules[5].sp.base = UW_BASE_CFA - 1;
	rules[6].cfa_index = UW_MAX_REGS;
	rules[7].flags = UW_RULE_FLAGS + 1;
	rules[8].cfa = UW_TWO_STEPS(UW_OP_LOAD_TWICE, UW_BASE_CFA, 8, 8);
	rules[9].sp = UW_TWO_STEPS(UW_OP_LOAD_ADD, UW_MAX_REGS, 8, 8);
	rules[10].cfa_index = UW_MAX_REGS;
	rules[10].flags = UW_RULE_LESS_DEPTH;

	for (unsigned int i = 0; i < ARRAY_SIZE(rules); i++) {
		struct draft *draft = draft_new(3, X86_64);

		CASE("rule %u", i);
		draft_record(draft, &rules[i]);
		draft_function(draft, CODE, 16)->type = EXTENDED;
		ROW(draft, 0, 0, 0);
		ASSERT_EQ(build(draft), i ? UW_FAULT_ROW : UW_OK);
	}
}

TEST(functions_may_touch_but_not_overlap)
{
	for (int distance = -17; distance <= 17; distance++) {
		struct draft *draft = sound_draft(3);

		draft_simple(draft, CODE + distance, 16, 8);
		ASSERT_EQ(build(draft), abs(distance) < 16 ? UW_FAULT_OVERLAP : UW_OK);
	}
}

TEST(functions_stay_in_the_code_range)
{
	struct uw_section section = draft_encode(sound_draft(3));
	struct uw_table_spec spec = { X86_64, CODE, CODE + 16, 100 };

	ASSERT_EQ(build_sections(&section, 1, &spec), UW_OK);
	spec.code_end--;
	ASSERT_EQ(build_sections(&section, 1, &spec), UW_FAULT_OUTSIDE);
	spec.code_end++;
	spec.code_start++;
	ASSERT_EQ(build_sections(&section, 1, &spec), UW_FAULT_OUTSIDE);
}

TEST(faults_have_distinct_names_and_an_errno)
{
	for (int i = UW_OK + 1; i < UW_NR_FAULTS; i++) {
		ASSERT_TRUE(uw_faults[i].error < 0 && *uw_faults[i].text);
		for (int j = 0; j < i; j++)
			ASSERT_TRUE(strcmp(uw_faults[i].name, uw_faults[j].name));
	}
}

TEST_HARNESS_MAIN
