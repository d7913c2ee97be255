/* SPDX-License-Identifier: GPL-2.0 */
/* A table is validated SFrame in the form that look-ups want. It never changes. */
#ifndef _UNWIND_USER_TABLE_H
#define _UNWIND_USER_TABLE_H

#include <unwind_user/fault.h>
#include <unwind_user/rule.h>

#define UW_TABLE_MAX_ROWS	0x1000000U
#define UW_TABLE_MAX_RULES	0x10000U
#define UW_TABLE_MAX_SPAN	(U32_MAX - 1)
#define UW_MAX_SECTION_SIZE	(256U << 20)

/**
 * struct uw_section - SFrame bytes to build a table from
 * @data: the bytes; they must not change during the build
 * @size: their number
 * @address: where they lie in the address space that they describe
 * @from_linker: this is a file's own section. It may be several tables in a
 *	row, and have the faults that linkers are known for.
 * @nr_used: set to the number of its functions that went into the table
 */
struct uw_section {
	const void *data;
	size_t size;
	u64 address;
	bool from_linker;
	u32 nr_used;
};

/**
 * struct uw_table_spec - what a table may hold
 * @abi: SFRAME_ABI_* that each section must have
 * @code_start: every function lies at or above this address
 * @code_end: and ends at or below this one
 * @max_rows: at most %UW_TABLE_MAX_ROWS
 */
struct uw_table_spec {
	u8 abi;
	u64 code_start;
	u64 code_end;
	u32 max_rows;
};

/**
 * struct uw_table - rows in address order, and the distinct rules they refer to
 * @start: address of the first row
 * @span: distance from there to the end of the last function
 * @nr_rows: number of rows; a gap between functions is one too
 * @nr_rules: number of @rules; the first is that of a gap
 * @row_mask: the bits of four bytes that belong to a row
 * @bucket_shift: log2 of the bytes of code that a bucket covers
 * @rule_bits: bits in a row for the index of its rule
 * @row_size: 3 or 4 bytes
 * @bytes: size of the whole table, which is one allocation
 * @buckets: index of the first row at or after the start of each bucket
 * @rows: little-endian, offset in the bucket << @rule_bits | index of the rule
 * @rules: the rules
 */
struct uw_table {
	u64 start;
	u32 span;
	u32 nr_rows;
	u32 nr_rules;
	u32 row_mask;
	u8 bucket_shift;
	u8 rule_bits;
	u8 row_size;
	size_t bytes;
	u32 *buckets;
	u8 *rows;
	struct uw_rule rules[];
};

/* A row before it is packed. */
struct uw_table_row {
	u32 offset;
	u32 rule;
};

enum uw_fault uw_table_build(struct uw_section *sections, unsigned int nr_sections,
			     const struct uw_table_spec *spec, struct uw_table **table);
struct uw_table *uw_table_pack(u64 start, const struct uw_table_row *rows, u32 nr_rows,
			       const struct uw_rule *rules, u32 nr_rules);
const struct uw_rule *uw_table_find(const struct uw_table *table, u64 address);
u64 uw_table_row_start(const struct uw_table *table, u32 index);
void uw_table_find_frame(const struct uw_table *table, u64 address, struct uw_formula empty,
			 u64 *start, u64 *end);

static inline void uw_table_free(const struct uw_table *table)
{
	uw_free(table);
}

#endif /* _UNWIND_USER_TABLE_H */
