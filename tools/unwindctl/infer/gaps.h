/* SPDX-License-Identifier: GPL-2.0 */
/* The code that no table describes, and what has been learnt of each byte. It is read on demand. */
#ifndef _UNWINDCTL_INFER_GAPS_H
#define _UNWINDCTL_INFER_GAPS_H

#include "cfi/eh_frame.h"
#include "elf/elf_file.h"
#include "sframe/rule_set.h"
#include "uncovered.h"

/* Why an address is taken for the start of a function, weakest first. */
enum evidence {
	EVIDENCE_NONE,
	EVIDENCE_POSITION,	/* nothing runs into it */
	EVIDENCE_POINTER,	/* code takes its address */
	EVIDENCE_SYMBOL,
	EVIDENCE_CALL,		/* the only kind that is proof */
};

/* The first numbers in gaps.rules. */
enum { CELL_EMPTY, CELL_AMBIGUOUS, CELL_ROOT, CELL_CLOBBERED };

/* A byte of code. */
struct cell {
	u16 rule;		/* its number in gaps.rules */
	/* the current function's node that starts here, which may be stale; later, see sweep.c */
	u16 node;
	u8 evidence : 3;	/* an &enum evidence */
	u8 tried : 3;		/* the evidence with which it was last analysed */
	u8 returns : 1;		/* a function starts here that is known to return */
	u8 inside_symbol : 1;	/* no function starts here, unless there is evidence of it */
	/* it is exported, or a function without a switch takes its address */
	u8 exposed : 1;
	u8 starts : 1;		/* the sweep has found an instruction without a rule here */
	u8 derived : 1;		/* the sweep has given it one since */
	u8 reason : 5;		/* an &enum uncovered_reason, for as long as there is no rule */
};

/* A call without a frame pointer scores 1. Code that scores enough is taken to keep none. */
#define FRAMED_CALL_SCORE	(-4)
#define MIN_FRAMELESS_SCORE	16

struct gap {
	u64 start;
	u64 end;
	struct cell *cells;	/* for the first @nr_cells bytes, which follow the cells */
	u32 nr_cells;
	s32 frameless_score;
	bool only_aligns;	/* by its place and size, it is padding between functions */
};

struct gaps {
	const struct elf_file *file;
	const struct eh_frame *eh_frame;
	struct gap *list;	/* ascending and disjoint */
	size_t nr;
	struct gap *last_found;
	size_t bytes_left;	/* that may yet be read */
	size_t steps_left;	/* instructions that may yet be decoded or followed */
	u64 second_root;	/* the function that the entry point jumps to for good, or 0 */
	struct rule_set *rules;
	bool out_of_memory;
};

bool gaps_init(struct gaps *gaps, const struct elf_file *file, const struct eh_frame *eh_frame,
	       const struct buffer *covered);
void gaps_free(struct gaps *gaps);
struct gap *gaps_find(struct gaps *gaps, u64 address);
struct cell *gaps_cell(struct gaps *gaps, u64 address);
const u8 *gaps_code(struct gaps *gaps, u64 address, size_t *size);
bool gaps_decode(struct gaps *gaps, u64 address, struct instruction *instruction);
u64 gaps_resync(struct gaps *gaps, u64 address);
u64 gaps_skip_padding(struct gaps *gaps, u64 address);
void gaps_set_rule(struct gaps *gaps, u64 start, u64 end, const struct uw_rule *rule);
void gaps_override_rule(struct gaps *gaps, u64 start, u64 end, int number);
void gaps_set_reason(struct gaps *gaps, u64 start, u64 end, enum uncovered_reason reason);
struct uw_rule gaps_known_rule(struct gaps *gaps, u64 address);

/* Few JITs keep frame pointers, and those that do show it in each function. */
static inline bool gap_is_frameless(const struct gaps *gaps, const struct gap *gap)
{
	return gap->frameless_score >= (gaps->file->is_generated ? 0 : MIN_FRAMELESS_SCORE);
}

/* Return: whether one more step may be taken. */
static inline bool gaps_spend_step(struct gaps *gaps)
{
	if (!gaps->steps_left)
		return false;
	gaps->steps_left--;
	return true;
}

#endif /* _UNWINDCTL_INFER_GAPS_H */
