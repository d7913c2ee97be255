// SPDX-License-Identifier: GPL-2.0
#include "draft.h"

#define MAX_FUNCTIONS	1024
#define MAX_ROWS_SIZE	BIT(20)
#define NR_DRAFTS	4

const struct uw_table_spec any_x86_code = { X86_64, 0, UINT64_MAX, UW_TABLE_MAX_ROWS };
struct uw_table *built;

struct draft *draft_new(u8 version, u8 abi)
{
	static struct draft_function functions[NR_DRAFTS][MAX_FUNCTIONS];
	static u8 rows[NR_DRAFTS][MAX_ROWS_SIZE];
	static struct draft drafts[NR_DRAFTS];
	static unsigned int turn;

	turn = (turn + 1) % NR_DRAFTS;
	free(drafts[turn].bytes);
	drafts[turn] = (struct draft){
		.address = SECTION,
		.version = version,
		.flags = version == 3 ? SORTED | PCREL : SORTED,
		.abi = abi,
		.fixed_ra = abi == X86_64 ? -8 : 0,
		.functions = functions[turn],
		.rows = rows[turn],
	};
	return &drafts[turn];
}

static u8 *put(const struct draft *draft, u8 *out, u64 value, unsigned int width)
{
	bool big_endian = draft->abi == ARM64_BE || draft->abi == S390X;

	for (unsigned int i = 0; i < width; i++, value >>= 8)
		out[big_endian ? width - 1 - i : i] = value;
	return out + width;
}

/* Appends to the row area. */
static void draft_put(struct draft *draft, u64 value, unsigned int width)
{
	assert(draft->rows_size + width <= MAX_ROWS_SIZE);
	put(draft, draft->rows + draft->rows_size, value, width);
	draft->rows_size += width;
}

struct draft_function *draft_function(struct draft *draft, u64 start, u32 size)
{
	assert(draft->nr_functions < MAX_FUNCTIONS);
	draft->functions[draft->nr_functions] = (struct draft_function){
		.start = start,
		.size = size,
		.data = draft->rows_size,
		.info = (size > 0xff) + (size > 0xffff),
	};
	if (draft->version == 3)
		draft_put(draft, 0, 5);
	return &draft->functions[draft->nr_functions++];
}

/* The words get the smallest width that holds them all, or the one in @info if that is larger. */
void draft_row(struct draft *draft, u32 start, u8 info, const s32 *words, unsigned int nr_words)
{
	struct draft_function *function = &draft->functions[draft->nr_functions - 1];
	unsigned int order = info >> 5 & 3;

	for (unsigned int i = 0; i < nr_words; i++)
		order = max_t(u8, order, (words[i] != (s8)words[i]) + (words[i] != (s16)words[i]));

	draft_put(draft, start, 1 << (function->info & 3));
	draft_put(draft, (info & 0x81) | order << 5 | nr_words << 1, 1);
	for (unsigned int i = 0; i < nr_words; i++)
		draft_put(draft, words[i], 1 << order);
	function->nr_rows++;
	draft->nr_rows++;
}

/* Records come before the first function. Return: the index for an extended row. */
u32 draft_record(struct draft *draft, const struct uw_rule *rule)
{
	const struct uw_formula formulas[] = { rule->cfa, rule->ra, rule->fp, rule->sp };

	for (unsigned int i = 0; i < ARRAY_SIZE(formulas); i++) {
		draft_put(draft, formulas[i].offset, 4);
		draft_put(draft, formulas[i].op, 1);
		draft_put(draft, formulas[i].base, 1);
	}
	draft_put(draft, rule->cfa_addend, 4);
	draft_put(draft, rule->saved, 4);
	draft_put(draft, rule->cfa_index, 1);
	draft_put(draft, rule->cfa_scale, 1);
	draft_put(draft, rule->kind, 1);
	draft_put(draft, rule->flags, 1);
	return draft->rows_size / 36 - 1;
}

static u8 *put_function(struct draft *draft, u8 *out, const struct draft_function *function)
{
	u64 origin = draft->address + (draft->flags & PCREL ? out - draft->bytes : 0);
	u8 *tail;

	out = put(draft, out, function->start - origin, draft->version == 3 ? 8 : 4);
	out = put(draft, out, function->size, 4);
	out = put(draft, out, function->data, 4);

	if (draft->version == 3) {
		tail = put(draft, draft->rows + function->data, function->nr_rows, 2);
		memcpy(tail, (u8[]){ function->info, function->type, function->repeat }, 3);
		return out;
	}
	out = put(draft, out, function->nr_rows, 4);
	out = put(draft, out, function->info, 1);
	return draft->version == 1 ? out : put(draft, out, function->repeat, 1) + 2;
}

struct uw_section draft_encode(struct draft *draft)
{
	u32 fde_size = draft->version == 1 ? 17 : draft->version == 2 ? 20 : 16;
	u32 rows_offset = draft->nr_functions * fde_size + 2 * draft->padding;
	u8 *out;

	free(draft->bytes);
	draft->size = 28 + draft->aux_size + rows_offset + draft->rows_size;
	draft->bytes = calloc(1, draft->size);

	out = put(draft, draft->bytes, 0xdee2, 2);
	*out++ = draft->version;
	*out++ = draft->flags;
	*out++ = draft->abi;
	*out++ = draft->fixed_fp;
	*out++ = draft->fixed_ra;
	*out++ = draft->aux_size;
	out = put(draft, out, draft->nr_functions, 4);
	out = put(draft, out, draft->nr_rows, 4);
	out = put(draft, out, draft->rows_size, 4);
	out = put(draft, out, draft->padding, 4);
	out = put(draft, out, rows_offset, 4) + draft->aux_size + draft->padding;

	for (u32 i = 0; i < draft->nr_functions; i++)
		out = put_function(draft, out, &draft->functions[i]);
	memcpy(out + draft->padding, draft->rows, draft->rows_size);

	return (struct uw_section){ draft->bytes, draft->size, draft->address };
}

void draft_simple(struct draft *draft, u64 start, u32 size, s32 cfa)
{
	draft_function(draft, start, size);
	ROW(draft, 0, ON_SP, cfa);
}

enum uw_fault build_sections(struct uw_section *sections, unsigned int nr,
			     const struct uw_table_spec *spec)
{
	uw_table_free(built);
	built = NULL;
	return uw_table_build(sections, nr, spec, &built);
}

enum uw_fault build(struct draft *draft)
{
	struct uw_section section = draft_encode(draft);
	struct uw_table_spec spec = any_x86_code;

	spec.abi = draft->abi;
	return build_sections(&section, 1, &spec);
}

struct uw_rule x86_rule(u8 base, s32 cfa, s32 fp_slot)
{
	return (struct uw_rule){
		.kind = UW_RULE_STEP,
		.cfa = UW_VALUE(base, cfa),
		.ra = UW_LOAD(UW_BASE_CFA, -8),
		.fp = fp_slot ? UW_LOAD(UW_BASE_CFA, fp_slot) : UW_VALUE(RBP, 0),
		.sp = UW_VALUE(UW_BASE_CFA, 0),
	};
}

/* A rule of kind UW_RULE_NONE stands for a gap. */
bool has_rule(u64 address, struct uw_rule rule)
{
	const struct uw_rule *found = uw_table_find(built, address);

	if (rule.kind == UW_RULE_NONE)
		return !found;
	return found && !memcmp(found, &rule, sizeof(rule));
}
