// SPDX-License-Identifier: GPL-2.0
/* Signal frames, other changes of stack, and loops. */
#include <ucontext.h>

#include "host_test.h"
#include "machine.h"

#define SAVED(context, reg)	((context) + offsetof(ucontext_t, uc_mcontext.gregs[reg]))

static unsigned long interrupt(unsigned long stack)
{
	return deliver_signal(define(PLAIN, 8), define_restorer(false), stack);
}

TEST(signal_frame_is_crossed_on_any_stack)
{
	static const unsigned long stacks[] = { 0, LOWEST_STACK, LOW_STACK, HIGH_STACK };

	for (unsigned int i = 0; i < 2 * ARRAY_SIZE(stacks); i++) {
		struct uw_walk walk;

		boot();
		call_new(BARE_FRAMED);
		call_new(BX_BASED);
		deliver_signal(define(SCRATCH_FP, 8), define_restorer(i % 2), stacks[i / 2]);
		call_new(PLAIN);
		CHECK_WHOLE();

		walk = walk_each_way(MAX_DEPTH);
		ASSERT_EQ(walk.nr_signals, 1);
		ASSERT_EQ(walk.signals[0], 2);
	}
}

TEST(interrupted_frame_is_looked_up_at_its_own_address)
{
	boot();
	call_new(SCRATCH_FP);
	enter(define(PLAIN, 0));
	interrupt(0);
	CHECK_WHOLE();
}

TEST(every_register_comes_back_from_a_signal_frame)
{
	for (int reg = 0; reg < UW_NR_REGS; reg++) {
		boot();
		call(define(PLAIN, 0));
		machine.running->rule.cfa.base = reg;
		machine.regs.gpr[reg] = SP;
		interrupt(0);
		CHECK_WHOLE();
	}
}

TEST(trampoline_is_recognised_at_each_instruction)
{
	for (int short_form = 0; short_form <= 1; short_form++) {
		unsigned long size = short_form ? 7 : 9, offsets[] = { 0, size - 2, size };

		boot();
		call_new(PLAIN);
		SP = deliver_signal(define(PLAIN, 8), define_restorer(short_form), 0);
		machine.depth--;
		for (unsigned int i = 0; i < ARRAY_SIZE(offsets); i++) {
			machine.regs.ip = machine.shadow[machine.depth] + offsets[i];
			CHECK_WHOLE();
		}
	}
}

TEST(unreadable_trampoline_is_known_from_sigaction)
{
	boot();
	call_new(PLAIN);
	interrupt(0);
	machine.code_unreadable = true;
	machine.restorer = machine.shadow[machine.depth - 1];
	CHECK_WHOLE();
}

TEST(table_may_name_a_trampoline_of_any_code)
{
	struct function *handler, *restorer;

	boot();
	handler = define(PLAIN, 8);
	restorer = define(PLAIN, 0);
	restorer->rule = (struct uw_rule){ .kind = UW_RULE_SIGNAL };
	/* As in glibc, the trampoline's rule begins one byte before its code. */
	restorer->start++;
	deliver_signal(handler, restorer, 0);
	CHECK_WHOLE();
}

TEST(signals_beyond_the_list_are_still_walked)
{
	struct uw_walk walk;

	boot();
	for (int i = 0; i < UW_MAX_SIGNAL_FRAMES + 8; i++)
		interrupt(0);
	CHECK_WHOLE();

	walk = walk_each_way(MAX_DEPTH);
	ASSERT_EQ(walk.nr_signals, UW_MAX_SIGNAL_FRAMES);
	for (int i = 0; i < UW_MAX_SIGNAL_FRAMES; i++)
		ASSERT_EQ(walk.signals[i], 2 * i + 1);
}

TEST(forged_signal_frame_ends_the_walk)
{
	static const struct {
		int reg;
		unsigned long value;
		enum unwind_user_end end;
	} forgeries[] = {
		{ REG_CSGSFS, 0x10, UNWIND_USER_UNREADABLE },
		{ REG_RSP, KERNEL_CODE, UNWIND_USER_UNREADABLE },
		{ REG_RIP, KERNEL_CODE, UNWIND_USER_BAD_TABLE },
	};

	for (unsigned int i = 0; i < ARRAY_SIZE(forgeries); i++) {
		struct uw_walk walk;

		boot();
		poke(SAVED(interrupt(0), forgeries[i].reg), forgeries[i].value);
		walk = walk_each_way(MAX_DEPTH);
		check_frames(&walk, 2);
		ASSERT_EQ(walk.end, forgeries[i].end);
	}
}

TEST(signal_frame_that_leads_to_itself_is_walked_once)
{
	unsigned long context;

	boot();
	context = interrupt(0);
	poke(SAVED(context, REG_RIP), machine.regs.ip);
	poke(SAVED(context, REG_RSP), SP);
	CHECK_WALK(2, UNREADABLE);
}

/* A coroutine's first function keeps its parent's stack in its frame pointer. */
static void switch_stack(enum style style, unsigned long stack)
{
	call_new(style);
	SP = stack;
	call_new(PLAIN);
}

TEST(frame_pointer_may_lead_to_a_stack_above_or_below)
{
	for (int bare = 0; bare <= 1; bare++) {
		boot();
		switch_stack(bare ? BARE_FRAMED : FRAMED, LOW_STACK);
		switch_stack(bare ? BARE_FRAMED : FRAMED, HIGH_STACK - 512);
		switch_stack(bare ? BARE_FRAMED : FRAMED, LOWEST_STACK);
		CHECK_WHOLE();
	}
}

/* Enters @nr stacks, @distance apart. Return: the frame record that leads back from the first. */
static unsigned long switch_stacks(int nr, long distance)
{
	unsigned long stack = MAIN_STACK - MAIN_STACK_SIZE / 2, record;

	boot();
	SP = stack;
	record = call_new(FRAMED) - 8;
	while (nr--)
		switch_stack(FRAMED, stack += distance);
	return record;
}

TEST(any_number_of_stacks_is_walked)
{
	for (int nr = 1; nr <= 6 * UW_MAX_STRETCHES; nr++) {
		CASE("%d stacks", nr);
		switch_stacks(nr, 2 * UW_STACK_DISTANCE);
		CHECK_WHOLE();
		switch_stacks(nr, -2 * UW_STACK_DISTANCE);
		CHECK_WHOLE();
	}
}

/* Return: a walk of stacks whose outermost frame claims that the innermost has called it. */
static struct uw_walk walk_ring_of_stacks(int nr, long distance, unsigned int max_frames)
{
	unsigned long record = switch_stacks(nr, distance);

	call_new(FRAMED);
	poke(record, FP);
	poke(record + 8, machine.running->return_address);
	return walk_each_way(max_frames);
}

TEST(loop_between_stacks_is_walked_once)
{
	for (int nr = 1; nr < UW_MAX_STRETCHES; nr++) {
		for (long sign = -1; sign <= 1; sign += 2) {
			struct uw_walk walk;

			CASE("%d stacks, sign %ld", nr, sign);
			walk = walk_ring_of_stacks(nr, sign * 2 * UW_STACK_DISTANCE, MAX_DEPTH);
			ASSERT_EQ(walk.end, UNWIND_USER_BAD_TABLE);
			/* The forged caller takes the root's place. */
			ASSERT_EQ(walk.nr_frames--, machine.depth + 1);
			check_frames(&walk, machine.depth);
		}
	}
}

TEST(loop_through_more_stacks_than_are_remembered_ends_at_the_depth_limit)
{
	struct uw_walk walk = walk_ring_of_stacks(2 * UW_MAX_STRETCHES, 2 * UW_STACK_DISTANCE, 500);

	ASSERT_EQ(walk.end, UNWIND_USER_DEPTH_LIMIT);
	ASSERT_EQ(walk.nr_frames, 500);
}

TEST(loop_of_frame_pointers_is_walked_once)
{
	for (int nr = 1; nr <= 5; nr++) {
		struct function *function;
		unsigned long outermost;

		boot();
		function = define(BARE_FRAMED, 0x4000);
		call(function);
		outermost = call(function) - 8;
		for (int i = 1; i < nr; i++)
			call(function);
		poke(outermost, FP);
		CHECK_WALK(nr + 1, NO_RULE);
	}
}

TEST(walk_cannot_climb_back_into_a_stack_that_it_left)
{
	struct function *function;
	unsigned long low_frame;

	boot();
	function = define(FRAMED, 8);
	SP = LOW_STACK;
	call(function);
	low_frame = call(function) - 8;
	SP = MAIN_STACK - 64;
	call(function);
	poke(low_frame, FP);
	CHECK_WALK(3, BAD_TABLE);
}

TEST(large_frames_leave_switches_for_other_stacks)
{
	boot();
	SP = LOW_STACK;
	switch_stack(FRAMED, MAIN_STACK);
	for (int i = 0; i < 2 * UW_MAX_STRETCHES; i++)
		call(define(FRAMED, 2 * UW_STACK_DISTANCE));
	CHECK_WHOLE();
}

TEST(trampoline_at_the_depth_limit_is_listed)
{
	struct uw_walk walk;

	boot();
	interrupt(0);
	walk = walk_each_way(2);
	ASSERT_EQ(walk.end, UNWIND_USER_DEPTH_LIMIT);
	ASSERT_EQ(walk.nr_signals, 1);
	ASSERT_EQ(walk.signals[0], 1);
}

/* The kselftests' oracle checks these layouts against a real kernel's. */
TEST(task_of_32_bits_has_two_kinds_of_signal_frame)
{
	static const struct {
		char code[9];
		unsigned int context, system_call;
	} kinds[] = {
		{ "\x58\xb8\x77\0\0\0\xcd\x80", 4, 6 },
		{ "\xb8\xad\0\0\0\xcd\x80", 160, 5 },
	};

	machine.compat = true;
	for (unsigned int i = 0; i < ARRAY_SIZE(kinds); i++) {
		struct function *restorer;
		unsigned long context;

		boot();
		call_new(BARE_FRAMED);
		restorer = define(BARE_FRAMED, 0);
		restorer->return_address = restorer->start;
		memcpy(memory_at(restorer->start, 8), kinds[i].code, 8);

		context = SP - 512;
		poke(context + 24, FP);
		poke(context + 28, SP);
		poke(context + 56, machine.regs.ip);
		poke(context + 60, 0x23);
		machine.shadow[machine.depth++] = machine.regs.ip;
		machine.running = restorer;
		SP = context - kinds[i].context;
		call_new(BARE_FRAMED);
		CHECK_WHOLE();

		machine.depth--;
		SP = context - (i ? kinds[i].context : 0);
		machine.regs.ip = restorer->start + kinds[i].system_call;
		CHECK_WHOLE();
	}
}

TEST_HARNESS_MAIN
