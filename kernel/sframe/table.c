// SPDX-License-Identifier: GPL-2.0
/*
 * The packed form of a table. The code is cut into buckets of equal size, so a
 * row holds only its offset in the bucket, and a look-up searches a few
 * neighbouring rows however large the table is.
 */
#include <unwind_user/table.h>

#define ROWS_PER_BUCKET	16
#define MAX_FRAME_ROWS	32

static u32 nr_buckets(const struct uw_table *table)
{
	return (table->span >> table->bucket_shift) + 1;
}

/* Use three bytes a row, unless the extra buckets would cost more than a fourth byte. */
static void choose_layout(struct uw_table *table)
{
	u8 wanted_shift = fls(table->span / DIV_ROUND_UP(table->nr_rows, ROWS_PER_BUCKET) / 2);

	table->rule_bits = fls(table->nr_rules - 1);
	table->row_size = wanted_shift + table->rule_bits <= 24 + 1 ? 3 : 4;
	table->row_mask = U32_MAX >> (32 - 8 * table->row_size);
	table->bucket_shift = min_t(u8, wanted_shift, 8 * table->row_size - table->rule_bits);
}

/**
 * uw_table_pack() - make a table of checked rows
 * @start: the address that the rows' offsets are relative to
 * @rows: strictly ascending from offset 0; the last only marks the end
 * @nr_rows: at least one
 * @rules: what the rows refer to
 * @nr_rules: at least one, at most %UW_TABLE_MAX_RULES
 *
 * Context: May sleep.
 * Return: the table, or %NULL if there is no memory.
 */
struct uw_table *uw_table_pack(u64 start, const struct uw_table_row *rows, u32 nr_rows,
			       const struct uw_rule *rules, u32 nr_rules)
{
	struct uw_table layout = {
		.start = start,
		.span = rows[nr_rows - 1].offset,
		.nr_rows = nr_rows,
		.nr_rules = nr_rules,
	};
	struct uw_table *table;
	u32 i, bucket = 0;

	choose_layout(&layout);
	/* Rows are read and written as four bytes, so the last needs one to spare. */
	layout.bytes = sizeof(layout) + nr_rules * sizeof(*rules) +
		       (nr_buckets(&layout) + 1) * sizeof(u32) + nr_rows * layout.row_size + 1;

	table = uw_zalloc_exact(layout.bytes);
	if (!table)
		return NULL;

	*table = layout;
	memcpy(table->rules, rules, nr_rules * sizeof(*rules));
	table->buckets = (u32 *)&table->rules[nr_rules];
	table->rows = (u8 *)&table->buckets[nr_buckets(table) + 1];

	for (i = 0; i < nr_rows; i++) {
		u32 in_bucket = rows[i].offset & (BIT(table->bucket_shift) - 1);
		__le32 row = cpu_to_le32(in_bucket << table->rule_bits | rows[i].rule);

		while (bucket <= rows[i].offset >> table->bucket_shift)
			table->buckets[bucket++] = i;
		memcpy(table->rows + i * table->row_size, &row, sizeof(row));
		if (!(i % 65536))
			cond_resched();
	}
	table->buckets[bucket] = nr_rows;
	return table;
}

static __always_inline u32 read_row(const struct uw_table *table, u32 index)
{
	__le32 row;

	memcpy(&row, table->rows + index * table->row_size, sizeof(row));
	return le32_to_cpu(row) & table->row_mask;
}

/* Return: the index of the row that holds @offset, which is below the span. */
static __always_inline u32 find_row(const struct uw_table *table, u64 offset)
{
	u32 low, nr, last;

	offset = array_index_nospec(offset, (u64)table->span);
	low = table->buckets[offset >> table->bucket_shift];
	nr = table->buckets[(offset >> table->bucket_shift) + 1] - low;
	last = (offset & (BIT(table->bucket_shift) - 1)) << table->rule_bits |
	       (BIT(table->rule_bits) - 1);

	/* The row may be in an earlier bucket. One always exists: the first row is at 0. */
	for (low--, nr++; nr > 1; nr -= nr / 2) {
		u32 middle = low + nr / 2;

		/* No branch here could be predicted. */
		low = read_row(table, middle) <= last ? middle : low;
	}
	return low;
}

static __always_inline const struct uw_rule *rule_of_row(const struct uw_table *table, u32 index)
{
	u32 rule = read_row(table, index) & (BIT(table->rule_bits) - 1);

	return rule ? &table->rules[rule] : NULL;
}

/**
 * uw_table_find() - the rule for an address
 * @table: the table
 * @address: any address
 *
 * Context: Any context.
 * Return: the rule, or %NULL if the table does not cover @address.
 */
const struct uw_rule *uw_table_find(const struct uw_table *table, u64 address)
{
	u64 offset = address - table->start;

	return offset < table->span ? rule_of_row(table, find_row(table, offset)) : NULL;
}

/* Return: the address at which the row @index begins. */
u64 uw_table_row_start(const struct uw_table *table, u32 index)
{
	u32 low = 0, high = nr_buckets(table);

	while (high - low > 1) {
		u32 middle = (low + high) / 2;

		if (table->buckets[middle] <= index)
			low = middle;
		else
			high = middle;
	}
	return table->start + ((u64)low << table->bucket_shift) +
	       (read_row(table, index) >> table->rule_bits);
}

static bool has_frame(const struct uw_table *table, u32 index, struct uw_formula empty)
{
	const struct uw_rule *rule = rule_of_row(table, index);

	return rule && rule->kind == UW_RULE_STEP && memcmp(&rule->cfa, &empty, sizeof(empty));
}

/**
 * uw_table_find_frame() - find the prologue and the epilogue around an address
 * @table: the table
 * @address: one that has a rule
 * @empty: the CFA of a function that has no frame
 * @start: gets where the rows with a frame begin; or the row of @address, if that has none
 * @end: gets where they end
 *
 * Context: Any context. Only a few rows are looked at in either direction.
 */
void uw_table_find_frame(const struct uw_table *table, u64 address, struct uw_formula empty,
			 u64 *start, u64 *end)
{
	u32 row = find_row(table, address - table->start), first = row, after = row + 1;

	if (has_frame(table, row, empty)) {
		while (first && row - first < MAX_FRAME_ROWS && has_frame(table, first - 1, empty))
			first--;
		while (after - row < MAX_FRAME_ROWS && after < table->nr_rows - 1 &&
		       has_frame(table, after, empty))
			after++;
	}
	*start = uw_table_row_start(table, first);
	*end = uw_table_row_start(table, after);
}
