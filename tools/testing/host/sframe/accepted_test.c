// SPDX-License-Identifier: GPL-2.0
/* What legal sections mean, on each ABI, however odd they are. */
#include "host_test.h"
#include "draft.h"

#define KIND(name)	((struct uw_rule){ .kind = UW_RULE_##name })
#define SP_PLUS(cfa)	x86_rule(RSP, cfa, 0)

/* What gas and ld 2.46.1 make of "push %rbp; mov %rsp, %rbp; pop %rbp; ret" at 0x1000. */
TEST(draft_writes_the_bytes_that_binutils_does)
{
	static const char real[] =
		"\xe2\xde\x03\x05\x03\x00\xf8\x00\x01\0\0\0\x04\0\0\0\x13\0\0\0\0\0\0\0\x10\0\0\0"
		"\xac\xef\xff\xff\xff\xff\xff\xff\x06\0\0\0\0\0\0\0\x04\0\0\0\0"
		"\x00\x03\x08\x01\x05\x10\xf0\x04\x04\x10\xf0\x05\x03\x08";
	struct draft *draft = draft_new(3, X86_64);

	draft->address = 0x2038;
	draft_simple(draft, 0x1000, 6, 8);
	ROW(draft, 1, ON_SP, 16, -16);
	ROW(draft, 4, ON_FP, 16, -16);
	ROW(draft, 5, ON_SP, 8);
	ASSERT_EQ(build(draft), UW_OK);
	ASSERT_EQ(draft->size, sizeof(real) - 1);
	ASSERT_EQ(memcmp(draft->bytes, real, draft->size), 0);
	ASSERT_TRUE(has_rule(0x1003, x86_rule(RSP, 16, -16)));
	ASSERT_TRUE(has_rule(0x1004, x86_rule(RBP, 16, -16)));
}

TEST(section_without_functions_covers_nothing)
{
	for (int version = 1; version <= 3; version++) {
		ASSERT_EQ(build(draft_new(version, X86_64)), UW_OK);
		ASSERT_TRUE(has_rule(0, KIND(NONE)) && has_rule(CODE, KIND(NONE)));
	}
}

TEST(empty_function_may_share_a_start)
{
	struct draft *draft = draft_new(2, X86_64);

	draft_simple(draft, CODE, 0, 16);
	draft_simple(draft, CODE, 4, 24);
	draft_simple(draft, CODE, 0, 32);
	ASSERT_EQ(build(draft), UW_OK);
	ASSERT_TRUE(has_rule(CODE, SP_PLUS(24)));
}

TEST(row_at_the_end_of_its_function_covers_nothing)
{
	struct draft *draft = draft_new(2, X86_64);

	draft_simple(draft, CODE, 4, 8);
	ROW(draft, 4, ON_SP, 16);
	draft_simple(draft, CODE + 8, 4, 8);
	ASSERT_EQ(build(draft), UW_OK);
	ASSERT_TRUE(has_rule(CODE + 3, SP_PLUS(8)) && has_rule(CODE + 4, KIND(NONE)));
}

TEST(frame_pointer_slot_of_zero_is_real_on_x86)
{
	struct draft *draft = draft_new(2, X86_64);
	struct uw_rule rule = SP_PLUS(-8);

	draft->flags |= KEEPS_FP;
	draft_function(draft, CODE, 4);
	ROW(draft, 0, ON_SP, -8, 0);
	rule.fp = UW_LOAD(UW_BASE_CFA, 0);
	ASSERT_EQ(build(draft), UW_OK);
	ASSERT_TRUE(has_rule(CODE, rule));
}

TEST(header_may_fix_the_frame_pointer_slot)
{
	struct draft *draft = draft_new(2, X86_64);

	draft->fixed_fp = -16;
	draft_simple(draft, CODE, 4, 32);
	ASSERT_EQ(build(draft), UW_OK);
	ASSERT_TRUE(has_rule(CODE, x86_rule(RSP, 32, -16)));
}

TEST(row_without_words_is_the_root)
{
	for (int version = 2; version <= 3; version++) {
		struct draft *draft = draft_new(version, X86_64);

		draft_simple(draft, CODE, 3, 8);
		draft_row(draft, 1, 0, NULL, 0);
		ROW(draft, 2, ON_SP, 16);
		ASSERT_EQ(build(draft), UW_OK);
		ASSERT_TRUE(has_rule(CODE + 1, KIND(ROOT)) && has_rule(CODE + 2, SP_PLUS(16)));
	}
}

TEST(rowless_function_and_signal_bit_have_meaning_from_version_3)
{
	for (int version = 1; version <= 3; version++) {
		struct draft *draft = draft_new(version, X86_64);

		draft_function(draft, CODE, 1);
		draft_function(draft, CODE + 1, 1)->info |= SIGNAL;
		draft_function(draft, CODE + 2, 1)->info |= SIGNAL;
		ROW(draft, 0, ON_SP, 8);
		ASSERT_EQ(build(draft), UW_OK);
		ASSERT_TRUE(has_rule(CODE, version == 3 ? KIND(ROOT) : KIND(NONE)));
		ASSERT_TRUE(has_rule(CODE + 1, version == 3 ? KIND(SIGNAL) : KIND(NONE)));
		ASSERT_TRUE(has_rule(CODE + 2, version == 3 ? KIND(SIGNAL) : SP_PLUS(8)));
	}
}

TEST(function_of_unknown_type_is_a_gap)
{
	struct draft *draft = draft_new(3, X86_64);

	draft_function(draft, CODE, 2)->type = 2;
	ROW(draft, 0, ON_SP, 8, 1, 2, 3, 4, 5, 6);
	draft_row(draft, 1, 0, NULL, 0);
	draft_function(draft, CODE + 2, 1)->type = 30;
	draft_simple(draft, CODE + 3, 1, 8);
	ASSERT_EQ(build(draft), UW_OK);
	for (int i = 0; i <= 3; i++)
		ASSERT_TRUE(has_rule(CODE + i, i < 3 ? KIND(NONE) : SP_PLUS(8)));
}

TEST(version_3_reaches_code_beyond_32_bits)
{
	struct draft *draft = draft_new(3, X86_64);

	draft_simple(draft, 1ULL << 46, 4, 8);
	ASSERT_EQ(build(draft), UW_OK);
	ASSERT_TRUE(has_rule(1ULL << 46, SP_PLUS(8)));
	ASSERT_TRUE(has_rule((1ULL << 46) + (1ULL << 32), KIND(NONE)));
}

static void check_row(struct draft *draft, u8 type, u8 info, const s32 *words, int nr_words,
		      struct uw_rule rule)
{
	draft_function(draft, CODE + draft->nr_functions, 1)->type = type;
	draft_row(draft, 0, info, words, nr_words);
	CASE("version %d, ABI %d, row %d", draft->version, draft->abi, draft->nr_functions);
	assert(!build(draft));
	assert(has_rule(CODE + draft->nr_functions - 1, rule));
}

/* Checks that a row of the given words decodes to @rule. */
#define CHECK_ROW(draft, type, info, rule, ...) \
	check_row(draft, type, info, WORDS(__VA_ARGS__), rule)

TEST(flexible_rows_list_cfa_ra_and_fp)
{
	struct draft *draft = draft_new(3, X86_64);
	struct uw_rule rule = x86_rule(R10, 0, 0);

	CHECK_ROW(draft, FLEXIBLE, 0, rule, REG(R10), 0);
	rule.ra = UW_VALUE(RDI, 0);
	CHECK_ROW(draft, FLEXIBLE, 0, rule, REG(R10), 0, REG(RDI), 0);
	rule.fp = UW_LOAD(UW_BASE_CFA, -300);
	CHECK_ROW(draft, FLEXIBLE, 0, rule, REG(R10), 0, REG(RDI), 0, AT_CFA, -300);

	rule = SP_PLUS(8);
	rule.cfa = UW_LOAD(RBP, -8);
	rule.fp = UW_LOAD(RBP, 0);
	CHECK_ROW(draft, FLEXIBLE, 0, rule, AT_REG(RBP), -8, 0, AT_REG(RBP), 0);

	/* A control word is unsigned. */
	CHECK_ROW(draft, FLEXIBLE, 0, x86_rule(17, 8, 0), (s8)REG(17), 8);
}

TEST(register_that_gas_garbles_is_unknown)
{
	struct uw_rule rule = SP_PLUS(8);

	rule.fp = (struct uw_formula){ .op = UW_OP_UNKNOWN };
	CHECK_ROW(draft_new(3, X86_64), FLEXIBLE, 2 << 5, rule, REG(RSP), 8, 0, -5, 16);
}

TEST(extended_rows_carry_whole_rules_in_either_byte_order)
{
	const struct uw_rule rule = {
		UW_LOAD(RSP, 0x12345), UW_LOAD(UW_BASE_CFA, -24), UW_VALUE(R10, 1),
		UW_VALUE(8, -2), -70000, 0x54321, 9, 8, UW_RULE_STEP, UW_RULE_INFERRED,
	};
	struct uw_rule stop = rule;

	stop.kind = UW_RULE_STOP;
	for (int abi = ARM64_BE; abi <= S390X; abi++) {
		struct draft *draft = draft_new(3, abi);

		draft_record(draft, &stop);
		draft_record(draft, &rule);
		CHECK_ROW(draft, EXTENDED, 0, KIND(STOP), 0);
		CHECK_ROW(draft, EXTENDED, 0, rule, 1);
	}
}

TEST(extended_rows_carry_each_kind_and_flag_and_formulas_of_two_steps)
{
	struct uw_rule rule = SP_PLUS(8);

	rule.cfa = UW_TWO_STEPS(UW_OP_LOAD_TWICE, R10, -32768, 32767);
	rule.sp = UW_TWO_STEPS(UW_OP_LOAD_ADD, UW_BASE_CFA, 56, -8);
	for (int abi = ARM64_BE; abi <= S390X; abi++) {
		struct draft *draft;

		for (rule.flags = 1; rule.flags & UW_RULE_FLAGS; rule.flags <<= 1) {
			draft = draft_new(3, abi);
			draft_record(draft, &rule);
			CHECK_ROW(draft, EXTENDED, 0, rule, 0);
		}
		for (u8 kind = UW_RULE_ROOT; kind < UW_NR_RULE_KINDS; kind++) {
			draft = draft_new(3, abi);
			draft_record(draft, &(struct uw_rule){ .kind = kind, .flags = 1 });
			CHECK_ROW(draft, EXTENDED, 0, (struct uw_rule){ .kind = kind }, 0);
		}
	}
}

TEST(arm64_rows_list_ra_before_fp_in_either_byte_order)
{
	for (int i = 0; i < 6; i++) {
		struct draft *draft = draft_new(1 + i / 2, i % 2 ? ARM64 : ARM64_BE);
		struct uw_rule rule = {
			UW_VALUE(31, 0), UW_VALUE(30, 0), UW_VALUE(29, 0), UW_VALUE(UW_BASE_CFA, 0),
			.kind = UW_RULE_STEP,
		};

		CHECK_ROW(draft, 0, ON_SP, rule, 0);
		draft->functions[0].info |= KEY_B;
		rule.flags = UW_RULE_SIGNED_RA;
		CHECK_ROW(draft, 0, ON_SP | SIGNED_RA, rule, 0);
		rule.cfa = UW_VALUE(31, 0x1230);
		rule.ra = UW_LOAD(UW_BASE_CFA, -0x1228);
		CHECK_ROW(draft, 0, ON_SP | SIGNED_RA, rule, 0x1230, -0x1228);
		rule.flags = 0;
		rule.cfa = UW_VALUE(29, 0x123450);
		rule.fp = UW_LOAD(UW_BASE_CFA, -0x1230);
		CHECK_ROW(draft, 0, ON_FP, rule, 0x123450, -0x1228, -0x1230);
	}
}

static const struct uw_rule s390x_entry = {
	{ 160, UW_OP_VALUE, 15 }, { 0, UW_OP_VALUE, 14 }, { 0, UW_OP_VALUE, 11 },
	{ -160, UW_OP_VALUE, UW_BASE_CFA }, .kind = UW_RULE_STEP,
};

TEST(s390x_scales_the_cfa_and_pads_with_zero)
{
	for (int version = 2; version <= 3; version++) {
		struct draft *draft = draft_new(version, S390X);
		struct uw_rule rule = s390x_entry;

		CHECK_ROW(draft, 0, ON_SP, rule, 0);
		rule.cfa = UW_VALUE(11, 320);
		rule.fp = UW_LOAD(UW_BASE_CFA, -72);
		CHECK_ROW(draft, 0, ON_FP, rule, 20, 0, -72);
		rule.ra = UW_LOAD(UW_BASE_CFA, -48);
		CHECK_ROW(draft, 0, ON_FP, rule, 20, -48, -72);
	}
}

TEST(s390x_keeps_registers_in_registers)
{
	struct uw_rule rule = s390x_entry;

	rule.ra = UW_VALUE(16, 0);
	rule.fp = UW_VALUE(17, 0);
	CHECK_ROW(draft_new(2, S390X), 0, ON_SP, rule, 0, 33, 35);
	rule.cfa = UW_LOAD(14, 176);
	CHECK_ROW(draft_new(3, S390X), FLEXIBLE, 0, rule, AT_REG(14), 2, REG(16), 0, REG(17), 0);
}

TEST_HARNESS_MAIN
