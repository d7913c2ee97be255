/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes SFrame sections, right or wrong. It spells the format out again instead
 * of using sframe_format.h, so that a mistake there does not cancel itself out.
 */
#ifndef _HOST_DRAFT_H
#define _HOST_DRAFT_H

#include <unwind_user/sframe.h>
#include <unwind_user/table.h>

#include "support.h"

#define CODE		0x10000ULL
#define SECTION		0x8000ULL	/* a draft's address, unless it is changed */

enum { ARM64_BE = 1, ARM64, X86_64, S390X };
enum { SORTED = 1, KEEPS_FP = 2, PCREL = 4 };		/* header flags */
enum { PCMASK = 0x10, KEY_B = 0x20, SIGNAL = 0x80 };	/* function info */
enum { FLEXIBLE = 1, EXTENDED = 31 };			/* function type */
enum { ON_FP = 0, ON_SP = 1, SIGNED_RA = 0x80 };	/* row info */
enum { RDI = 5, RBP = 6, RSP = 7, R10 = 10 };

/* Control words of flexible rows */
#define REG(number)	((number) << 3 | 1)
#define AT_REG(number)	((number) << 3 | 3)
#define AT_CFA		2

struct draft_function {
	u64 start;
	u32 size;
	u32 nr_rows;
	u32 data;
	u8 info;
	u8 type;
	u8 repeat;
};

struct draft {
	u64 address;
	u8 version;
	u8 flags;
	u8 abi;
	s8 fixed_fp;
	s8 fixed_ra;
	u8 aux_size;
	u8 padding;		/* before the functions, and again before the rows */
	u32 nr_functions;
	u32 nr_rows;
	u32 rows_size;
	struct draft_function *functions;
	u8 *rows;

	/* From draft_encode(); allocated to the byte, so that ASan sees any over-read. */
	u8 *bytes;
	size_t size;
};

/* There is no need to free a draft, but only the latest few are kept. */
struct draft *draft_new(u8 version, u8 abi);
struct draft_function *draft_function(struct draft *draft, u64 start, u32 size);
void draft_row(struct draft *draft, u32 start, u8 info, const s32 *words, unsigned int nr_words);
u32 draft_record(struct draft *draft, const struct uw_rule *rule);
struct uw_section draft_encode(struct draft *draft);

#define WORDS(...)	(s32[]){ __VA_ARGS__ }, sizeof((s32[]){ __VA_ARGS__ }) / sizeof(s32)

/* Appends a row to the latest function. */
#define ROW(draft, start, info, ...)	draft_row(draft, start, info, WORDS(__VA_ARGS__))

/* An x86-64 function with the one row SP + @cfa. */
void draft_simple(struct draft *draft, u64 start, u32 size, s32 cfa);

extern const struct uw_table_spec any_x86_code;

/* The table lasts until the next is built. */
extern struct uw_table *built;
enum uw_fault build_sections(struct uw_section *sections, unsigned int nr,
			     const struct uw_table_spec *spec);
enum uw_fault build(struct draft *draft);

/* The rule of a default x86-64 row; @fp_slot is 0 if it has none. */
struct uw_rule x86_rule(u8 base, s32 cfa, s32 fp_slot);
bool has_rule(u64 address, struct uw_rule rule);

#endif /* _HOST_DRAFT_H */
