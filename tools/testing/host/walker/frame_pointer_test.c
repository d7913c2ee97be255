// SPDX-License-Identifier: GPL-2.0
/* Walks through code that has no table. */
#include "host_test.h"
#include "machine.h"

struct code {
	const char *bytes;
	size_t size;
};

TEST(tables_and_frame_pointers_alternate)
{
	static const enum style styles[] = {
		SCRATCH_FP, BARE_FRAMED, BARE_FRAMED, PLAIN, SCRATCH_FP, BARE_FRAMED, REALIGNED,
		BARE_FRAMED, SCRATCH_FP, PLAIN, BARE_FRAMED,
	};

	boot();
	for (unsigned int i = 0; i < ARRAY_SIZE(styles); i++) {
		call_new(styles[i]);
		CHECK_WHOLE();
	}
}

/* Steps through a function that has endbr, a prologue and an epilogue. */
static void check_each_instruction(const char *code, unsigned int mov_size)
{
	unsigned long callers_fp, entry_sp;
	struct function *function;

	boot();
	call_new(BARE_FRAMED);
	call_new(BARE_FRAMED);
	function = define(BARE_FRAMED, 0);
	memcpy(memory_at(function->start, FUNCTION_SIZE), code, strlen(code));

	callers_fp = FP;
	entry_sp = enter(function);
	CHECK_WHOLE();
	machine.regs.ip += 4;
	CHECK_WHOLE();
	machine.regs.ip++;
	push(FP);
	CHECK_WHOLE();
	machine.regs.ip += mov_size;
	FP = SP;
	CHECK_WHOLE();
	machine.regs.ip++;
	FP = callers_fp;
	SP = entry_sp;
	CHECK_WHOLE();
}

TEST(prologue_and_epilogue_do_not_skip_the_caller)
{
	check_each_instruction("\xf3\x0f\x1e\xfa\x55\x48\x89\xe5\x5d\xc3", 3);
	check_each_instruction("\xf3\x0f\x1e\xfa\x55\x48\x8b\xec\x5d\xc2\x08", 3);
}

TEST(breakpoint_in_a_prologue_does_not_skip_the_caller)
{
	struct function *function;

	for (int with_endbr = 0; with_endbr <= 1; with_endbr++) {
		const char *code = with_endbr ? "\xcc\x0f\x1e\xfa\x55" : "\xcc\x48\x89\xe5";

		boot();
		call_new(FRAMED);
		function = define(BARE_FRAMED, 0);
		memcpy(memory_at(function->start, FUNCTION_SIZE), code, strlen(code));
		enter(function);
		CHECK_WHOLE();
	}
}

TEST(task_of_32_bits_has_small_words)
{
	machine.compat = true;
	check_each_instruction("\xf3\x0f\x1e\xfb\x55\x89\xe5\x5d\xc3", 2);

	boot();
	for (int i = 0; i < 20; i++)
		call(define(BARE_FRAMED, 4 * i));
	CHECK_WHOLE();
}

TEST(frame_pointer_that_is_a_number_ends_the_walk)
{
	boot();
	call_new(FRAMED);
	call_new(BARE_SCRATCH_FP);
	call_new(PLAIN);
	CHECK_WALK(2, NO_RULE);
	FP = 0;
	CHECK_WALK(2, NO_RULE);
	FP = UNMAPPED;
	CHECK_WALK(2, NO_RULE);
	FP = KERNEL_CODE;
	CHECK_WALK(2, NO_RULE);
	FP = -8UL;
	CHECK_WALK(2, NO_RULE);
}

TEST(frame_pointer_into_a_missing_stack_page_is_unreadable)
{
	boot();
	call_new(BARE_FRAMED);
	FP = MAIN_STACK;
	CHECK_WALK(1, UNREADABLE);
}

TEST(frame_that_has_returned_is_not_followed)
{
	boot();
	call_new(BARE_SCRATCH_FP);
	FP = SP - 64;
	poke(FP + 8, machine.shadow[0]);
	CHECK_WALK(1, NO_RULE);
}

TEST(null_return_address_ends_a_chain_only_with_a_null_frame_pointer)
{
	unsigned long slot;

	boot();
	slot = call_new(BARE_FRAMED);
	call_new(BARE_FRAMED);
	poke(slot, 0);
	CHECK_WALK(2, NULL_CALLER);
	poke(slot - 8, slot);
	CHECK_WALK(2, NO_RULE);
}

/* A frame-pointer step lands just after @code, in a function that has a table. */
static void return_after(struct code code)
{
	struct function *caller;

	boot();
	caller = define(PLAIN, 8);
	caller->return_address = caller->start + 56;
	memcpy(memory_at(caller->return_address - code.size, code.size), code.bytes, code.size);
	call(caller);
	call_new(BARE_FRAMED);
}

TEST(frame_pointer_step_may_land_after_any_form_of_call)
{
	static const struct code calls[] = {
		{ BYTES("\xe8\x11\x22\x33\x44") },		/* call rel32 */
		{ BYTES("\xff\xd0") },				/* call *%rax */
		{ BYTES("\x41\xff\xd4") },			/* call *%r12 */
		{ BYTES("\xff\x10") },				/* call *(%rax) */
		{ BYTES("\xff\x14\x24") },			/* call *(%rsp) */
		{ BYTES("\xff\x55\x08") },			/* call *8(%rbp) */
		{ BYTES("\xff\x54\x24\x08") },			/* call *8(%rsp) */
		{ BYTES("\xff\x15\x11\x22\x33\x44") },		/* call *n(%rip) */
		{ BYTES("\xff\x90\x11\x22\x33\x44") },		/* call *n(%rax) */
		{ BYTES("\xff\x94\x24\x11\x22\x33\x44") },	/* call *n(%rsp) */
		{ BYTES("\xff\x14\xc5\x11\x22\x33\x44") },	/* call *n(,%rax,8) */
	};

	for (unsigned int i = 0; i < ARRAY_SIZE(calls); i++) {
		CASE("call %u", i);
		return_after(calls[i]);
		CHECK_WHOLE();
	}
}

TEST(return_address_that_follows_no_call_is_dropped)
{
	static const struct code others[] = {
		{ BYTES("\xc3") },				/* ret */
		{ BYTES("\xe9\x11\x22\x33\x44") },		/* jmp rel32 */
		{ BYTES("\xff\xe0") },				/* jmp *%rax */
		{ BYTES("\xff\xd0\x90") },			/* call *%rax; nop */
	};

	for (unsigned int i = 0; i < ARRAY_SIZE(others); i++) {
		CASE("instruction %u", i);
		return_after(others[i]);
		CHECK_WALK(1, NO_RULE);
	}
}

TEST(made_up_return_address_is_followed_in_code_without_tables)
{
	return_after((struct code){ BYTES("\xc3") });
	machine.functions[1].rule.kind = UW_RULE_NONE;
	CHECK_WALK(2, NULL_CALLER);
}

/* The byte before the function is padding, which has no rule. */
TEST(pointer_to_a_function_is_no_return_address)
{
	struct function *function;

	boot();
	call_new(BARE_FRAMED);
	define(BARE_FRAMED, 0);
	function = define(PLAIN, 0);
	poke(FP + 8, function->start);
	CHECK_WALK(1, NO_RULE);
}

TEST(call_may_come_just_before_another_function)
{
	struct function *caller;

	boot();
	caller = define(BARE_FRAMED, 0);
	caller->return_address = define(PLAIN, 0)->start;
	memcpy(memory_at(caller->return_address - 5, 5), "\xe8\0\0\0\0", 5);
	call(caller);
	call_new(BARE_FRAMED);
	CHECK_WHOLE();
}

TEST(pointer_to_zeroed_memory_is_no_root)
{
	unsigned long zeroes;

	boot();
	push(0);
	push(0);
	zeroes = SP;
	call_new(BARE_SCRATCH_FP);
	FP = zeroes;
	CHECK_WALK(1, NO_RULE);
	call_new(PLAIN);
	FP = LOW_STACK - STACK_SIZE;
	CHECK_WALK(2, NO_RULE);
}

TEST_HARNESS_MAIN
