/* SPDX-License-Identifier: GPL-2.0 */
/* The model of a thread that hotspot_ahead.c draws its conclusions from. */
#ifndef _UNWIND_USER_UNWIND_HOTSPOT_MODEL_H
#define _UNWIND_USER_UNWIND_HOTSPOT_MODEL_H

#include "hotspot.h"

/* Instructions to run in all */
#define MAX_STEPS	512
/* Stubs save all registers. */
#define MAX_STORES	(UW_NR_REGS + 4)

enum kind {
	UNKNOWN,
	KNOWN,
	ON_STACK,	/* not read until it is needed; the word is its address */
	ON_HEAP,	/* likewise */
	IN_TABLE,
};

struct value {
	unsigned long word;
	enum kind kind;
};

enum outcome {
	RUNNING,
	RETURNS,
	LEAVES,		/* by a jump to somewhere outside, or to somewhere unknown */
	USES_FP,	/* only if asked for */
	CALLS,		/* likewise */
	SETTLED,	/* SP has not moved for a while */
	TRAPS,
	FAILS,
};

/**
 * struct model - a thread as it will be
 * @walk: the walk, whose current frame it starts from
 * @ip: its next instruction
 * @low: the start of the code that it stays in
 * @high: the end of that
 * @words: with @kinds, its registers
 * @kinds: each an &enum kind
 * @written: the registers that have been given a value
 * @loaded: those that have been loaded from memory
 * @copies_of_sp: those that have been set from SP
 * @constants: those that have been set to a constant
 * @heap_stores: a bit for each word that it has stored elsewhere than on the stack, by a hash
 * @nr_stores: how many words it has stored on the stack
 * @places: where
 * @stored: with @stored_kinds, what
 * @stored_kinds: each an &enum kind
 * @target: where it returns or leaves to
 * @is_direct: that is a constant of the instruction
 * @went_by_data: it has followed a jump whose target was no constant
 * @branch: the target of the last branch forwards that it has not taken, if SP has not moved since
 * @highest_sp: that SP has been
 * @sp_at_call: what SP was at the first call that it passed over, or 0
 */
struct model {
	struct uw_walk *walk;
	unsigned long ip;
	unsigned long low;
	unsigned long high;
	unsigned long words[UW_REG_ZERO + 1];
	u8 kinds[UW_REG_ZERO + 1];
	u64 written;
	u64 loaded;
	u64 copies_of_sp;
	u64 constants;
	u64 heap_stores;
	unsigned int nr_stores;
	unsigned long places[MAX_STORES];
	unsigned long stored[MAX_STORES];
	u8 stored_kinds[MAX_STORES];
	struct value target;
	bool is_direct;
	bool went_by_data;
	unsigned long branch;
	unsigned long highest_sp;
	unsigned long sp_at_call;
};

static inline struct value uw_model_get(const struct model *model, u8 reg)
{
	return (struct value){ model->words[reg], model->kinds[reg] };
}

static inline unsigned long uw_model_sp(const struct model *model)
{
	return model->words[UW_REG_SP];
}

void uw_model_start(struct model *model, struct uw_walk *walk, unsigned long low,
		    unsigned long high);
enum outcome uw_model_run(struct model *model, unsigned int patience, unsigned long from,
			  enum outcome until);
bool uw_model_resolve(struct model *model, struct value value, unsigned long *word);
struct value uw_model_load(const struct model *model, unsigned long address);
bool uw_model_may_have_stored(const struct model *model, unsigned long address);

#endif /* _UNWIND_USER_UNWIND_HOTSPOT_MODEL_H */
