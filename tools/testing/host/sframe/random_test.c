// SPDX-License-Identifier: GPL-2.0
/* Random sections: valid ones against a linear search, and damaged ones against ASan. */
#include "host_test.h"
#include "draft.h"

#define MAX_FUNCTIONS	300
#define MAX_ROWS	12

struct shape {
	u32 nr_functions;
	u32 max_size;
	u32 max_gap;
	u32 nr_offsets;		/* distinct CFA offsets to choose from */
};

/* What the section is meant to say. */
static struct function {
	u64 start;
	u32 size, repeat, nr_rows;
	struct uw_sframe_row rows[MAX_ROWS];
} functions[MAX_FUNCTIONS];

static u32 nr_functions;

static struct uw_rule search(u64 address)
{
	struct uw_rule rule = {};

	for (const struct function *f = functions; f < functions + nr_functions; f++) {
		u64 offset = address - f->start;

		for (u32 i = 0; offset < f->size && i < f->nr_rows; i++) {
			if (f->rows[i].start <= offset % (f->repeat ?: f->size))
				rule = f->rows[i].rule;
		}
	}
	return rule;
}

static void invent_function(struct function *f, u64 start, const struct shape *shape, u8 version)
{
	u32 offset = one_in(8);

	*f = (struct function){ start, 1 + random_below(shape->max_size) };
	if (f->size < 1000 && one_in(8))
		f->repeat = version == 1 ? 16 : 1 + random_below(40);

	do {
		f->rows[f->nr_rows++] = (struct uw_sframe_row){
			offset,
			x86_rule(one_in(4) ? RBP : RSP, 8 * random_below(shape->nr_offsets) - 16,
				 one_in(2) ? -16 : 0),
		};
		offset += random_below(2 + (f->repeat ?: f->size) / 4);
	} while (f->nr_rows < MAX_ROWS && offset <= (f->repeat ?: f->size));
}

static void write_function(struct draft *draft, const struct function *f)
{
	struct draft_function *out = draft_function(draft, f->start, f->size);

	/* Fields may be wider than they need be; a repeat size counts only with PCMASK. */
	out->info = max_t(u8, out->info, random_below(3)) | (f->repeat ? PCMASK : 0);
	out->repeat = f->repeat ?: 16;
	out->type = draft->version == 3 && one_in(4) ? FLEXIBLE : 0;

	for (const struct uw_sframe_row *row = f->rows; row < f->rows + f->nr_rows; row++) {
		const struct uw_rule *rule = &row->rule;
		s32 plain[] = { rule->cfa.offset, rule->fp.offset };
		s32 flexible[] = { REG(rule->cfa.base), plain[0], 0, AT_CFA, plain[1] };
		u8 width = random_below(3) << 5;

		if (out->type == FLEXIBLE)
			draft_row(draft, row->start, width, flexible, plain[1] ? 5 : 2);
		else
			draft_row(draft, row->start, width | (rule->cfa.base == RSP), plain,
				  plain[1] ? 2 : 1);
	}
}

static struct draft *invent_section(const struct shape *shape)
{
	struct draft *draft = draft_new(1 + random_below(3), X86_64);
	u64 address = CODE + random_below(1ULL << 46);
	u32 first;

	draft->address = address + random_below(1 << 20);
	draft->flags = draft->version > 1 && one_in(2) ? PCREL : 0;
	draft->aux_size = one_in(4) ? random_u64() : 0;
	draft->padding = one_in(4) ? random_u64() : 0;

	nr_functions = 1 + random_below(shape->nr_functions);
	for (u32 i = 0; i < nr_functions; i++) {
		invent_function(&functions[i], address, shape, draft->version);
		address += functions[i].size + (one_in(2) ? random_below(shape->max_gap) : 0);
	}

	first = one_in(2) ? random_below(nr_functions) : 0;
	for (u32 i = 0; i < nr_functions; i++)
		write_function(draft, &functions[(first + i) % nr_functions]);
	return draft;
}

static void check_around(u64 address)
{
	for (int i = -1; i <= 1; i++)
		assert(has_rule(address + i, search(address + i)));
}

/* Return: a bit for each size of packed row that came up. */
static unsigned int check_tables(struct shape shape, int rounds)
{
	unsigned int row_sizes = 0;

	for (int round = 0; round < rounds; round++) {
		CASE("round %d", round);
		assert(!build(invent_section(&shape)));
		row_sizes |= BIT(built->row_size);

		for (const struct function *f = functions; f < functions + nr_functions; f++) {
			u64 inside = f->start + random_below(f->size);

			for (u32 i = 0; i < f->nr_rows; i++)
				check_around(f->start + f->rows[i].start);
			check_around(f->start + f->size);
			check_around(inside);
			check_around(inside + random_below(shape.max_gap));
			check_around(inside - (inside - built->start) % BIT(built->bucket_shift));
		}
		check_around(built->start + (1ULL << 32));
		check_around(0);
	}
	return row_sizes;
}

TEST(tiny_tables_match_a_linear_search)
{
	check_tables((struct shape){ 3, 8, 4, 2 }, 1000);
}

TEST(dense_tables_match_a_linear_search)
{
	ASSERT_EQ(check_tables((struct shape){ MAX_FUNCTIONS, 300, 16, 8 }, 15), BIT(3));
}

TEST(sparse_tables_match_a_linear_search)
{
	ASSERT_TRUE(check_tables((struct shape){ 30, 200, 1 << 25, 8 }, 100) & BIT(4));
}

TEST(tables_of_many_rules_match_a_linear_search)
{
	ASSERT_EQ(check_tables((struct shape){ 200, 100000, 1000, 1 << 20 }, 30), BIT(3) | BIT(4));
}

/* The walker relies on these properties of a rule without checking them. */
static void check_well_formed(const struct uw_rule *rule)
{
	const struct uw_formula formulas[] = { rule->cfa, rule->ra, rule->fp, rule->sp };

	assert(rule->kind > UW_RULE_NONE && rule->kind < UW_NR_RULE_KINDS);
	assert(rule->cfa.base != UW_BASE_CFA && rule->cfa_index < UW_MAX_REGS);
	for (unsigned int i = 0; i < ARRAY_SIZE(formulas); i++) {
		assert(formulas[i].op < UW_NR_OPS);
		assert(formulas[i].base < UW_MAX_REGS || formulas[i].base == UW_BASE_CFA);
	}
}

TEST(damaged_sections_are_refused_or_give_sound_tables)
{
	static const u8 edges[] = { 0, 1, 2, 3, PCMASK, EXTENDED, 0x7f, 0x80, 0xff };
	const struct uw_table_spec spec = { X86_64, CODE, 1ULL << 47, 4096 };
	unsigned int seen[UW_NR_FAULTS] = {};

	for (int round = 0; round < 40000; round++) {
		struct draft *draft = invent_section(&(struct shape){ 4, 300, 16, 100 });
		struct uw_section section = draft_encode(draft);
		enum uw_fault fault;

		CASE("round %d", round);
		do {
			draft->bytes[random_below(draft->size)] =
				one_in(2) ? random_u64() : edges[random_below(sizeof(edges))];
		} while (one_in(2));
		section.from_linker = one_in(2);

		fault = build_sections(&section, 1, &spec);
		seen[fault]++;
		if (fault)
			continue;

		ASSERT_LE(built->nr_rows, spec.max_rows);
		ASSERT_TRUE(!built->span || built->start >= spec.code_start);
		ASSERT_LE(built->start + built->span, spec.code_end);
		for (int i = 0; i < 16; i++) {
			const struct uw_rule *rule =
				uw_table_find(built, built->start + random_below(built->span + 1));

			if (rule)
				check_well_formed(rule);
		}
	}

	/* The damage must have reached every stage. */
	for (int fault = UW_OK; fault <= UW_FAULT_TOO_BIG; fault++) {
		CASE("%s", uw_faults[fault].name);
		ASSERT_TRUE(seen[fault]);
	}
}

TEST_HARNESS_MAIN
