// SPDX-License-Identifier: GPL-2.0
/* A stack is called whole, and a frame pointer is followed, only on evidence. */
#include "host_test.h"
#include "machine.h"

/* Its CFI is right, but the walk will not get it. */
static struct function *define_unconverted(enum style style)
{
	struct function *function = define(style, 24);

	function->rule = (struct uw_rule){ .kind = UW_RULE_NONE };
	function->table_failed = true;
	return function;
}

static struct function *define_with_kind(enum style style, enum uw_rule_kind kind)
{
	struct function *function = define(style, 24);

	function->rule = (struct uw_rule){ .kind = kind };
	return function;
}

TEST(end_of_a_chain_of_frame_pointers_is_no_root)
{
	for (int failed = 0; failed <= 1; failed++) {
		boot();
		machine.running->rule.kind = UW_RULE_NONE;
		machine.running->table_failed = failed;
		call_directly(define(BARE_FRAMED, 8));
		call_directly(define(BARE_FRAMED, 8));
		CHECK_WALK(3, NULL_CALLER);
	}
}

TEST(null_frame_pointer_is_no_root_whatever_the_code)
{
	for (enum uw_rule_kind kind = UW_RULE_STOP; kind <= UW_RULE_CLOBBERED; kind++) {
		start_chain();
		call_directly(define_with_kind(SCRATCH_FP, kind));
		FP = 0;
		CHECK_WALK(1, NO_RULE);
	}

	start_chain();
	call_directly(define_unconverted(SCRATCH_FP));
	FP = 0;
	CHECK_WALK(1, NO_RULE);
	call_directly(define(FRAMED, 8));
	CHECK_WALK(2, NO_RULE);
}

TEST(root_is_overruled_by_a_frame_record_of_its_own)
{
	start_chain();
	call_directly(define_with_kind(FRAMED, UW_RULE_ROOT));
	CHECK_WHOLE();
	call_directly(define(PLAIN, 8));
	CHECK_WHOLE();
}

/* As a thread's or a fiber's first function does. */
TEST(root_holds_with_a_frame_pointer_that_it_inherited)
{
	start_chain();
	SP = LOW_STACK - 64;
	call_directly(define_with_kind(PLAIN, UW_RULE_ROOT));
	call_directly(define(FRAMED, 8));
	CHECK_WALK(2, ROOT);

	start_chain();
	call_directly(define_with_kind(PLAIN, UW_RULE_ROOT));
	call_directly(define(FRAMED, 8));
	CHECK_WALK(2, ROOT);
}

TEST(frame_pointer_of_a_caller_is_not_followed)
{
	for (int i = 0; i < 4; i++) {
		CASE("variant %d", i);
		start_chain();
		machine.impatient = i & 1;
		call_directly(i & 2 ? define_unconverted(PLAIN) : define(BARE_PLAIN, 24));
		CHECK_WALK(1, NO_RULE);
		call_directly(define(FRAMED, 8));
		CHECK_WALK(2, NO_RULE);
	}
}

TEST(frame_pointer_of_a_caller_further_out_is_not_followed)
{
	start_chain();
	for (int i = 0; i < 10; i++) {
		call_directly(define(BARE_PLAIN, 8 + 8 * i));
		CHECK_WALK(1, NO_RULE);
	}
}

TEST(frame_pointer_of_a_caller_is_told_wherever_its_code_lies)
{
	struct function *function;

	boot();
	function = define(BARE_PLAIN, 24);
	call_directly(define(FRAMED, 24));
	call_directly(define(FRAMED, 24));
	call_directly(function);
	CHECK_WALK(1, NO_RULE);
}

TEST(leaf_without_a_frame_keeps_its_caller)
{
	start_chain();
	call_directly(define(BARE_PLAIN, 0));
	CHECK_WHOLE();
}

/* Calls by pointer name no function, so the rival may as well be stale. */
TEST(rival_return_address_stops_code_that_may_have_had_cfi)
{
	for (int by_pointer = 0; by_pointer <= 1; by_pointer++) {
		start_chain();
		(by_pointer ? call_by_pointer : call_directly)(define(FRAMED, 24));
		call_by_pointer(define_unconverted(PLAIN));
		CHECK_WALK(1, NO_RULE);
	}
}

TEST(frame_pointer_is_followed_where_no_return_address_is_its_rival)
{
	start_chain();
	for (int i = 0; i < 6; i++) {
		(i % 2 ? call_by_pointer : call_directly)(define_unconverted(FRAMED));
		poke(SP, machine.running->start);
		poke(SP + 8, FP);
		CHECK_WHOLE();
	}
}

TEST(stale_return_address_of_another_function_is_no_rival)
{
	start_chain();
	call_directly(define_unconverted(FRAMED));
	poke(SP + 8, machine.shadow[1]);
	CHECK_WHOLE();
}

TEST(stale_frame_record_is_no_rival)
{
	start_chain();
	call_by_pointer(define_unconverted(FRAMED));
	poke(SP, SP + 16);
	poke(SP + 8, machine.shadow[1]);
	CHECK_WHOLE();
}

TEST(stop_rule_admits_only_a_frame_pointer_that_is_proven)
{
	for (int impatient = 0; impatient <= 1; impatient++) {
		machine.impatient = impatient;
		start_chain();
		call_directly(define_with_kind(FRAMED, UW_RULE_STOP));
		CHECK_WHOLE();

		call_by_pointer(define(FRAMED, 8));
		call_by_pointer(define_with_kind(PLAIN, UW_RULE_STOP));
		CHECK_WALK(1, NO_RULE);
	}
}

TEST(frame_too_large_to_search_proves_nothing)
{
	struct function *function;

	start_chain();
	function = define_with_kind(PLAIN, UW_RULE_STOP);
	function->locals = 0xc000;
	call_directly(function);
	CHECK_WALK(1, NO_RULE);
}

TEST(generated_code_needs_its_rules_unless_it_keeps_a_frame_pointer)
{
	start_chain();
	call_by_pointer(define(BARE_FRAMED, 24));
	machine.running->code = UW_CODE_UNSEEN;
	CHECK_WHOLE();

	call_by_pointer(define(BARE_PLAIN, 24));
	machine.running->code = UW_CODE_UNSEEN;
	CHECK_WALK(1, NOT_READY);
}

TEST(rule_for_generated_code_must_lead_to_a_call)
{
	start_chain();
	call_by_pointer(define(PLAIN, 24));
	machine.running->code = UW_CODE_GENERATED;
	CHECK_WHOLE();

	machine.running->rule.cfa.offset -= 8;
	poke(SP + 16, machine.functions[1].start + 8);
	CHECK_WALK(1, NO_RULE);
}

TEST(code_that_was_made_writable_under_a_live_frame_is_walked)
{
	start_chain();
	call_directly(define(BARE_FRAMED, 24));
	machine.running->code = UW_CODE_NONE;
	call_directly(define(FRAMED, 24));
	CHECK_WHOLE();
}

TEST_HARNESS_MAIN
