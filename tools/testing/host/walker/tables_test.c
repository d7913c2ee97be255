// SPDX-License-Identifier: GPL-2.0
/* Walks by tables, and each reason for one to end. */
#include "host_test.h"
#include "machine.h"

TEST(every_style_of_function_may_call_every_other)
{
	for (enum style outer = PLAIN; outer <= BARE_FRAMED; outer++) {
		for (enum style inner = PLAIN; inner <= BARE_FRAMED; inner++) {
			CASE("style %d calls style %d", outer, inner);
			boot();
			call_new(outer);
			call_new(inner);
			/* Code without a table does not say what it did with BX. */
			if (outer == BX_BASED && inner == BARE_FRAMED)
				CHECK_WALK(2, NO_RULE);
			else
				CHECK_WHOLE();
		}
	}
}

TEST(task_of_32_bits_is_walked_by_tables)
{
	machine.compat = true;
	boot();
	for (int i = 0; i < 20; i++) {
		call(define(PLAIN, 4 * i));
		call(define(i % 2 ? SCRATCH_FP : FRAMED, 4 * i));
		CHECK_WHOLE();
	}
}

TEST(recursion_is_walked_in_full)
{
	for (enum style style = PLAIN; style <= BARE_FRAMED; style++) {
		struct function *function;

		boot();
		function = define(style, 0);
		for (int i = 0; i < 8000; i++)
			call(function);
		CHECK_WHOLE();
	}
}

TEST(call_at_the_end_of_a_function_uses_that_functions_rule)
{
	struct function *caller, *next;

	boot();
	caller = define(PLAIN, 40);
	next = define(PLAIN, 0);
	caller->return_address = next->start;
	call(caller);
	call(next);
	CHECK_WHOLE();

	/* One address, now both a first instruction and a return address. */
	machine.regs.ip = next->start;
	CHECK_WHOLE();
}

TEST(depth_limit_keeps_the_innermost_frames)
{
	boot();
	for (enum style style = PLAIN; style <= BARE_FRAMED; style++)
		call_new(style == BX_BASED ? PLAIN : style);
	CHECK_WHOLE();

	for (unsigned int room = 1; room <= machine.depth + 1; room++) {
		struct uw_walk walk = walk_each_way(room);

		check_frames(&walk, room);
		ASSERT_EQ(walk.end,
			  room > machine.depth ? UNWIND_USER_ROOT : UNWIND_USER_DEPTH_LIMIT);
	}
}

TEST(frames_of_any_size_are_walked)
{
	static const unsigned int sizes[] = { 0x7ff8, 0x8000, 0xfffff0, 0xfffff8, 0x1000010 };

	boot();
	for (unsigned int i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct function *function = define(PLAIN, sizes[i]);

		/* It saves FP at the bottom of its frame. */
		function->rule.fp = UW_LOAD(UW_BASE_CFA, -8 - (int)sizes[i]);
		unwind_all();
		call_new(FRAMED);
		call(function);
		poke(SP, FP);
		FP = 0;
		CHECK_WHOLE();
	}
}

TEST(null_return_address_ends_the_walk)
{
	boot();
	poke(call_new(PLAIN), 0);
	call_new(PLAIN);
	CHECK_WALK(2, NULL_CALLER);
}

TEST(null_return_address_is_a_root_only_where_the_process_began)
{
	unsigned long slot;

	boot();
	slot = call_new(PLAIN);
	poke(slot, 0);
	call_new(PLAIN);
	machine.first_sp = slot + 8;
	CHECK_WALK(2, ROOT);
	machine.first_sp = slot + 40;
	CHECK_WALK(2, NULL_CALLER);
	machine.first_sp = slot;
	CHECK_WALK(2, NULL_CALLER);
}

TEST(return_address_outside_user_code_is_not_recorded)
{
	const unsigned long forged[] = { 1, UNMAPPED, MAIN_STACK - 8, USER_END, KERNEL_CODE };
	unsigned long slot;

	boot();
	slot = call_new(PLAIN);
	call_new(PLAIN);
	for (unsigned int i = 0; i < ARRAY_SIZE(forged); i++) {
		poke(slot, forged[i]);
		CHECK_WALK(2, BAD_TABLE);
	}
}

TEST(first_frame_is_recorded_anywhere_in_user_space)
{
	boot();
	call_new(FRAMED);
	machine.regs.ip = UNMAPPED;
	CHECK_WALK(1, NO_RULE);
	machine.regs.ip = KERNEL_CODE;
	CHECK_WALK(0, BAD_TABLE);
}

TEST(stack_pointer_outside_memory_is_unreadable)
{
	const unsigned long wild[] = { UNMAPPED, MAIN_STACK - 28, USER_END - 28, KERNEL_CODE };

	boot();
	call_new(PLAIN);
	CHECK_WHOLE();
	for (unsigned int i = 0; i < ARRAY_SIZE(wild); i++) {
		SP = wild[i];
		CHECK_WALK(1, UNREADABLE);
	}
}

TEST(rule_that_does_not_climb_the_stack_is_bad)
{
	for (int offset = -16; offset <= 0; offset += 16) {
		boot();
		call_new(PLAIN);
		machine.running->rule.cfa.offset = offset;
		call_new(PLAIN);
		CHECK_WALK(2, BAD_TABLE);
	}
}

TEST(clobbered_rule_forbids_the_frame_pointer)
{
	boot();
	call_new(FRAMED);
	machine.running->rule = (struct uw_rule){ .kind = UW_RULE_CLOBBERED };
	call_new(PLAIN);
	CHECK_WALK(2, NO_RULE);
}

TEST(missing_table_ends_a_patient_walk_and_marks_an_impatient_one)
{
	struct function *pending;

	boot();
	pending = define(FRAMED, 8);
	pending->code = UW_CODE_NOT_READY;
	call(pending);
	call(pending);
	call_new(PLAIN);
	CHECK_WALK(2, NOT_READY);
	machine.impatient = true;
	CHECK_WALK(4, NOT_READY);

	pending->code = UW_CODE_FOUND;
	CHECK_WHOLE();
}

TEST(clone_is_the_root_in_the_child_only)
{
	boot();
	call_new(PLAIN);
	machine.running->rule.flags = UW_RULE_ROOT_IN_CHILD;
	machine.regs.gpr[UW_X86_AX] = 1234;
	CHECK_WHOLE();
	machine.regs.gpr[UW_X86_AX] = 0;
	CHECK_WALK(1, ROOT);
}

TEST(return_probe_is_seen_through)
{
	unsigned long slot;

	boot();
	call_new(PLAIN);
	slot = call_new(PLAIN);
	machine.probed_sp = slot + 8;
	machine.probed_ip = machine.shadow[1];
	poke(slot, PROBE_TRAMPOLINE);
	call_new(PLAIN);
	CHECK_WHOLE();
}

/* vfork() pops its return address into a register, so that the child cannot overwrite it. */
TEST(return_address_in_a_register_serves_interrupted_frames_only)
{
	struct function *function;

	boot();
	function = define(PLAIN, 0);
	function->rule.cfa.offset = 0;
	function->rule.ra = UW_VALUE(UW_X86_DI, 0);
	poke(call(function), 0);
	SP += 8;
	machine.regs.gpr[UW_X86_DI] = machine.shadow[0];
	CHECK_WHOLE();
	call_new(PLAIN);
	CHECK_WALK(2, NO_RULE);
}

TEST(cfa_may_be_loaded_from_an_indexed_slot)
{
	struct uw_rule *rule;
	unsigned long slot;

	boot();
	slot = call_new(PLAIN);
	rule = &machine.running->rule;
	rule->cfa = UW_LOAD(UW_X86_SP, -8);
	rule->cfa_index = UW_X86_R9;
	rule->cfa_scale = 8;
	rule->cfa_addend = 8;
	machine.regs.gpr[UW_X86_R9] = 3;
	poke(SP + 16, slot);
	CHECK_WHOLE();
}

TEST(each_callee_saved_register_is_tracked)
{
	static const u8 regs[] = { 3, 12, 13, 14, 15 };

	for (unsigned int i = 0; i < ARRAY_SIZE(regs); i++) {
		unsigned long *reg = &machine.regs.gpr[regs[i]];
		struct uw_rule *saver;

		boot();
		*reg = call_new(PLAIN);
		machine.running->rule.cfa = UW_VALUE(regs[i], 8);
		call_new(FRAMED);
		poke(call_new(PLAIN) - 16, *reg);
		*reg = 0;
		saver = &machine.running->rule;
		saver->saved += 2 << 4 * i;
		call_new(PLAIN);
		CHECK_WHOLE();

		saver->saved &= ~(0xf << 4 * i);
		CHECK_WALK(4, NO_RULE);
	}
}

TEST(register_that_x86_lacks_is_lost)
{
	boot();
	call_new(PLAIN);
	machine.running->rule.cfa.base = UW_NR_REGS;
	CHECK_WALK(1, NO_RULE);
}

TEST(lost_frame_pointer_matters_only_to_a_caller_that_needs_it)
{
	for (int needed = 0; needed <= 1; needed++) {
		boot();
		call_new(needed ? FRAMED : SCRATCH_FP);
		call_new(PLAIN);
		machine.running->rule.fp = UW_LOAD(UW_X86_AX, 4 * STACK_SIZE);
		if (needed)
			CHECK_WALK(2, NO_RULE);
		else
			CHECK_WHOLE();
	}
}

/* GCC leaves the rule for FP as it was in the body. */
TEST(realigning_epilogue_keeps_the_restored_frame_pointer)
{
	unsigned long callers_fp, slot;

	boot();
	call_new(FRAMED);
	call_new(FRAMED);
	callers_fp = FP;
	slot = call_new(REALIGNED);

	machine.regs.gpr[UW_X86_R10] = slot + 8;
	machine.running->rule.cfa = UW_VALUE(UW_X86_R10, 0);
	SP = FP;
	CHECK_WHOLE();

	machine.regs.ip++;
	SP += 8;
	FP = callers_fp;
	CHECK_WHOLE();

	machine.regs.ip++;
	SP = slot;
	machine.running->rule.cfa = UW_VALUE(UW_X86_SP, 8);
	CHECK_WHOLE();
}

TEST_HARNESS_MAIN
