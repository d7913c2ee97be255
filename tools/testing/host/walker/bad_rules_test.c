// SPDX-License-Identifier: GPL-2.0
/* Sound frame pointers give a whole stack, whatever the tables say. */
#include "host_test.h"
#include "machine.h"

#define MAX_CALLS	24
/* The functions that are only pointed to come after the root, and then those that are called. */
#define NR_CALLBACKS	3
#define FIRST_CALLEE	(1 + NR_CALLBACKS)

enum flaw {
	SOUND, SHORT, BELOW_SP, WRONG_CFA, WRONG_RA, WRONG_BASE, FP_NOT_SAVED, FALSE_ROOT, MISSING,
	NO_TABLE, STOP,
	/* Any of those. A lost FP shows only when a rule fails by it, so the next stays apart. */
	MIXED,
	WRONG_FP,
};

/* Return: a distance from the return address's slot that stays in the frame. */
static int inside_frame(const struct function *function)
{
	return -8 * (1 + (int)random_below(1 + function->locals / 8));
}

static void spoil(struct function *function, enum flaw flaw)
{
	struct uw_rule *rule = &function->rule;

	switch (flaw) {
	case SHORT:
		rule->cfa = UW_VALUE(UW_X86_SP, 8);
		rule->fp = UW_VALUE(UW_X86_BP, 0);
		break;
	case BELOW_SP:
		rule->cfa = UW_VALUE(UW_X86_SP, -8 * (int)random_below(4));
		break;
	case WRONG_CFA:
		rule->cfa.offset += one_in(4) ? 1 << 28 : inside_frame(function);
		break;
	case WRONG_RA:
		rule->ra.offset += inside_frame(function);
		break;
	case WRONG_BASE:
		rule->cfa.base = one_in(2) ? UW_X86_BX : UW_X86_R10;
		break;
	case FP_NOT_SAVED:
		rule->fp = UW_VALUE(UW_X86_BP, 0);
		break;
	case WRONG_FP:
		rule->fp.offset += inside_frame(function);
		break;
	case FALSE_ROOT:
		*rule = (struct uw_rule){ .kind = UW_RULE_ROOT };
		break;
	case STOP:
		*rule = (struct uw_rule){ .kind = UW_RULE_STOP };
		break;
	case NO_TABLE:
		function->table_failed = true;
		fallthrough;
	case MISSING:
		*rule = (struct uw_rule){ .kind = UW_RULE_NONE };
		break;
	default:
		break;
	}
}

/* Never a return address: a wrong rule that finds one cannot be told from a right one. */
static unsigned long any_variable(void)
{
	switch (random_below(5)) {
	case 0:
		return 0;
	case 1:
		return random_below(1000);
	case 2:
		return random_u64();
	case 3:
		return SP + 8 * random_below(max((FP - SP) / 8, 1UL));
	default:
		return machine.functions[1 + random_below(NR_CALLBACKS)].start;
	}
}

static void invent_stack(enum flaw flaw)
{
	unsigned int first = random_below(MAX_CALLS), step = one_in(2) ? 7 : MAX_CALLS - 1;

	boot();
	wipe_dead_stack();
	for (int i = 0; i < NR_CALLBACKS; i++)
		define(PLAIN, 0);
	for (int i = 0; i < MAX_CALLS; i++) {
		struct function *function = define(FRAMED, 8 * random_below(12));

		if (one_in(3))
			spoil(function, flaw == MIXED ? random_below(MIXED) : flaw);
	}

	for (int i = random_below(MAX_CALLS); i >= 0; i--) {
		unsigned int callee = FIRST_CALLEE + (first + i * step) % MAX_CALLS;

		(one_in(3) ? call_by_pointer : call_directly)(&machine.functions[callee]);
		for (unsigned long slot = SP; slot < FP; slot += 8)
			poke(slot, any_variable());
	}
	BX = any_variable();
	machine.impatient = one_in(2);
}

/* The kernel's own walk. Return: its number of frames. */
static unsigned int follow_frame_pointers(void)
{
	unsigned long fp = FP;
	unsigned int nr = 1;

	for (; memory_at(fp, 16) && fp >= SP; nr++)
		memcpy(&fp, memory_at(fp, 8), 8);
	return nr;
}

static void check_stacks_with(enum flaw flaw, int nr_rounds)
{
	for (int round = 0; round < nr_rounds; round++) {
		struct uw_walk walk;

		CASE("flaw %d, round %d", flaw, round);
		invent_stack(flaw);
		walk = walk_each_way(2 * MAX_CALLS);
		check_frames(&walk, follow_frame_pointers());
		assert(walk.end == UNWIND_USER_ROOT);
	}
}

TEST(no_kind_of_bad_rule_shortens_or_falsifies_a_stack)
{
	for (enum flaw flaw = SOUND; flaw < MIXED; flaw++)
		check_stacks_with(flaw, 500);
	check_stacks_with(WRONG_FP, 500);
}

TEST(no_mixture_of_bad_rules_shortens_or_falsifies_a_stack)
{
	check_stacks_with(MIXED, 5000);
}

TEST_HARNESS_MAIN
