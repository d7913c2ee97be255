// SPDX-License-Identifier: GPL-2.0
/* The formulas and flags for runtimes that switch stacks, preempt, and throw exceptions. */
#include "host_test.h"
#include "machine.h"

/* A runtime's structures, like Go's: a register leads to the thread, and that to its task. */
#define SCHEDULER	(LOWEST_STACK - 0x1000)
#define THREAD		(LOWEST_STACK - 0x2000)
#define TASK		(LOWEST_STACK - 0x3000)
#define R14		(machine.regs.gpr[UW_X86_R14])

enum { STACK_TOP = 8, OWN_THREAD = 48, SAVED_SP = 56, CURRENT_TASK = -192 };
enum { FRAME_SIZE = 32 };

/* Leaves the task's stack for the thread's. Return: the rule that leads back. */
static struct uw_rule *enter_scheduler(void)
{
	struct uw_rule *rule;

	boot();
	call_new(FRAMED);
	call(define(PLAIN, FRAME_SIZE - 8));
	rule = &machine.running->rule;
	rule->cfa = UW_TWO_STEPS(UW_OP_LOAD_TWICE, UW_X86_R14, OWN_THREAD, CURRENT_TASK);
	rule->sp = UW_TWO_STEPS(UW_OP_LOAD_ADD, UW_BASE_CFA, SAVED_SP, FRAME_SIZE);
	rule->ra = UW_TWO_STEPS(UW_OP_LOAD_TWICE, UW_BASE_CFA, SAVED_SP, FRAME_SIZE - 8);

	poke(SCHEDULER + OWN_THREAD, THREAD);
	poke(THREAD + CURRENT_TASK, TASK);
	poke(TASK + SAVED_SP, SP);
	R14 = SCHEDULER;
	SP = LOW_STACK - 64;
	return rule;
}

TEST(formulas_of_two_steps_lead_to_another_stack)
{
	enter_scheduler();
	CHECK_WHOLE();
	call_new(SCRATCH_FP);
	call_new(FRAMED);
	CHECK_WHOLE();
}

TEST(both_offsets_have_a_sign)
{
	static const int offsets[] = { -32768, -8, 0, 8, 32760 };
	const unsigned long middle = LOW_STACK - STACK_SIZE / 2;

	for (unsigned int i = 0; i < ARRAY_SIZE(offsets) * ARRAY_SIZE(offsets); i++) {
		int inner = offsets[i / ARRAY_SIZE(offsets)];
		int outer = offsets[i % ARRAY_SIZE(offsets)];
		unsigned long cfa;

		CASE("%d and %d", inner, outer);
		boot();
		cfa = call_new(PLAIN) + 8;
		machine.running->rule.cfa = UW_TWO_STEPS(UW_OP_LOAD_ADD, UW_X86_R14, inner, outer);
		R14 = middle;
		poke(middle + inner, cfa - outer);
		CHECK_WHOLE();

		machine.running->rule.cfa.op = UW_OP_LOAD_TWICE;
		poke(middle + inner, TASK - outer);
		poke(TASK, cfa);
		CHECK_WHOLE();
	}
}

TEST(either_load_may_fail)
{
	const unsigned long wild[] = { UNMAPPED, KERNEL_CODE, -1UL };

	for (unsigned int i = 0; i < ARRAY_SIZE(wild); i++) {
		enter_scheduler();
		poke(SCHEDULER + OWN_THREAD, wild[i]);
		CHECK_WALK(1, UNREADABLE);
		R14 = wild[i] - OWN_THREAD;
		CHECK_WALK(1, UNREADABLE);
	}
}

TEST(scheduler_without_a_task_is_a_root_only_by_its_flag)
{
	struct uw_rule *rule = enter_scheduler();

	rule->flags = UW_RULE_ROOT_IF_NULL;
	call_new(PLAIN);
	CHECK_WHOLE();

	poke(THREAD + CURRENT_TASK, 0);
	CHECK_WALK(2, ROOT);
	rule->flags = 0;
	ASSERT_NE(walk_each_way(MAX_DEPTH).end, UNWIND_USER_ROOT);
}

TEST(scheduler_without_a_task_tries_the_field_that_its_index_names)
{
	struct uw_rule *rule = enter_scheduler();

	rule->flags = UW_RULE_ROOT_IF_NULL;
	rule->cfa_index = 3;
	poke(THREAD + CURRENT_TASK + 3 * 8, UNMAPPED);
	CHECK_WHOLE();

	poke(THREAD + CURRENT_TASK, 0);
	poke(THREAD + CURRENT_TASK + 3 * 8, TASK);
	CHECK_WHOLE();
	poke(THREAD + CURRENT_TASK + 3 * 8, 0);
	CHECK_WALK(1, ROOT);
}

TEST(scheduler_is_a_root_once_a_callee_has_let_go_of_the_task)
{
	enter_scheduler()->flags = UW_RULE_ROOT_IF_NULL;
	call_new(PLAIN);
	machine.running->rule.saved = 0;
	CHECK_WALK(2, ROOT);
}

TEST(unreadable_scheduler_is_no_root)
{
	enter_scheduler()->flags = UW_RULE_ROOT_IF_NULL;
	poke(SCHEDULER + OWN_THREAD, UNMAPPED);
	CHECK_WALK(1, UNREADABLE);
}

TEST(depth_is_taken_off_the_top_of_a_stack)
{
	struct uw_rule *rule;
	unsigned long depth;

	boot();
	call_new(FRAMED);
	call(define(PLAIN, FRAME_SIZE - 8));
	rule = &machine.running->rule;
	rule->cfa = UW_TWO_STEPS(UW_OP_LOAD_TWICE, UW_X86_SP, 8, STACK_TOP);
	rule->cfa_addend = FRAME_SIZE;
	rule->cfa_index = 2;
	rule->flags = UW_RULE_LESS_DEPTH;

	poke(TASK + STACK_TOP, MAIN_STACK);
	depth = MAIN_STACK - SP;
	SP = LOW_STACK - 64;
	poke(SP + 8, TASK);
	poke(SP + 16, depth);
	CHECK_WHOLE();
	call_new(PLAIN);
	CHECK_WHOLE();

	/* That slot is past the end of the stack. */
	rule->cfa_index = 8;
	CHECK_WALK(2, UNREADABLE);
}

/* Makes it look as if the first instruction of a function had called one with @flags. */
static void inject_call(u8 flags)
{
	struct function *interrupted;

	boot();
	call_new(SCRATCH_FP);
	interrupted = define(PLAIN, 0);
	interrupted->return_address = interrupted->start;
	call(interrupted);
	call_new(PLAIN);
	machine.running->rule.flags = flags;
	call_new(PLAIN);
}

TEST(preempted_frame_is_looked_up_at_its_own_address_and_listed)
{
	struct uw_walk walk;

	inject_call(UW_RULE_INTERRUPTS);
	CHECK_WHOLE();
	walk = walk_each_way(MAX_DEPTH);
	ASSERT_EQ(walk.nr_signals, 1);
	ASSERT_EQ(walk.signals[0], 1);
}

TEST(landing_pad_is_looked_up_at_its_own_address_but_not_listed)
{
	inject_call(UW_RULE_LANDS);
	CHECK_WHOLE();
	ASSERT_EQ(walk_each_way(MAX_DEPTH).nr_signals, 0);
}

/* An interrupted frame may share its SP with its caller, so SP alone shows no loop. */
TEST(rule_that_interrupts_itself_ends_at_the_depth_limit)
{
	static const u8 flags[] = { UW_RULE_INTERRUPTS, UW_RULE_LANDS };

	for (unsigned int i = 0; i < ARRAY_SIZE(flags); i++) {
		struct uw_walk walk;

		boot();
		call_new(PLAIN);
		poke(SP - 8, machine.regs.ip);
		machine.running->rule.cfa.offset = 0;
		machine.running->rule.flags = flags[i];
		walk = walk_once(100, NULL);
		ASSERT_EQ(walk.end, UNWIND_USER_DEPTH_LIMIT);
		ASSERT_EQ(walk.nr_frames, 100);
	}
}

TEST_HARNESS_MAIN
