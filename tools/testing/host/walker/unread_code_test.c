// SPDX-License-Identifier: GPL-2.0
/*
 * A page of code may be absent, and a copy of a stack has only the bytes around each return
 * address. That may cut a stack, but must not make it wrong.
 */
#include "host_test.h"
#include "machine.h"

static void check_not_wrong(const struct uw_walk *walk)
{
	assert(walk->nr_frames);
	assert(walk->end != UNWIND_USER_ROOT || walk->nr_frames == machine.depth + 1);
	check_frames(walk, walk->nr_frames);
}

static struct uw_walk walk_after_waiting(void)
{
	struct uw_walk walk = walk_once(MAX_DEPTH, NULL);

	walk.mode = UW_WALK_RESUMABLE;
	machine.running->code = UW_CODE_NOT_READY;
	uw_walk(&walk);
	assert(walk.end == UNWIND_USER_NOT_READY);
	uw_walk_pause(&walk);
	machine.running->code = UW_CODE_FOUND;
	uw_walk(&walk);
	return walk;
}

/* The walk has @nr frames. With any one byte of the code unreadable, it has none that is wrong. */
static void check_walks(unsigned int nr)
{
	unsigned long end = machine.functions[machine.nr_functions - 1].start + FUNCTION_SIZE;
	struct uw_walk walk = walk_each_way(MAX_DEPTH);

	check_frames(&walk, nr);
	for (machine.unreadable = machine.functions[0].start; machine.unreadable < end;
	     machine.unreadable++) {
		CASE("%#lx is unreadable", machine.unreadable);
		walk = walk_once(MAX_DEPTH, NULL);
		check_not_wrong(&walk);
		walk = walk_after_waiting();
		check_not_wrong(&walk);
	}
	machine.unreadable = 0;
}

/* Calls @function through @stub, which has an endbr64 and a jump. */
static void call_through(struct function *stub, struct function *function)
{
	unsigned long after_call = machine.running->return_address;
	s32 to_stub = stub->start - after_call, to_function = function->start - (stub->start + 9);

	call_directly(function);
	memcpy(memory_at(after_call - 4, 4), &to_stub, 4);
	memcpy(memory_at(stub->start, 5), BYTES("\xf3\x0f\x1e\xfa\xe9"));
	memcpy(memory_at(stub->start + 5, 4), &to_function, 4);
}

TEST(stub_is_not_taken_for_the_current_function)
{
	struct function *maker, *function;

	start_chain();
	maker = define(FRAMED, 24);
	call_through(define(BARE_PLAIN, 0), maker);
	function = define(BARE_PLAIN, 24);
	function->table_failed = true;
	call_directly(function);
	check_walks(1);
}

TEST(record_of_a_caller_is_not_followed)
{
	start_chain();
	call_directly(define(BARE_PLAIN, 24));
	check_walks(1);
}

TEST(prologue_is_not_taken_for_a_body)
{
	for (int pushed = 0; pushed <= 1; pushed++) {
		start_chain();
		call_by_pointer(define(FRAMED, 24));
		enter(define(BARE_FRAMED, 24));
		if (pushed) {
			push(FP);
			machine.regs.ip++;
		}
		check_walks(machine.depth + 1);
	}
}

/* The stub lies after the current code, and the stale return address shortly after the stub. */
TEST(stale_return_address_is_not_taken_for_a_leafs)
{
	struct function *function;

	start_chain();
	function = define(BARE_FRAMED, 24);
	call_through(define(BARE_PLAIN, 0), function);
	poke(SP, define(PLAIN, 8)->return_address);
	check_walks(machine.depth + 1);
}

/* The maker of the record lies after the current code, so that the pointer counts as in it. */
TEST(pointer_to_a_function_is_not_taken_for_a_leafs_return_address)
{
	struct function *function;

	start_chain();
	function = define(BARE_PLAIN, 24);
	call_directly(define(FRAMED, 24));
	call_directly(function);
	poke(SP, define(PLAIN, 8)->start);
	check_walks(1);
}

TEST(false_root_is_not_believed)
{
	struct function *function;

	start_chain();
	function = define(FRAMED, 24);
	function->rule = (struct uw_rule){ .kind = UW_RULE_ROOT };
	call_directly(function);
	check_walks(machine.depth + 1);
	call_directly(define(PLAIN, 8));
	check_walks(machine.depth + 1);
}

/* The kernel's own walk would lose only the leaf's caller. */
TEST(stock_tool_gets_past_a_leaf)
{
	struct function *leaf;

	start_chain();
	leaf = define(BARE_PLAIN, 0);
	call_directly(define(FRAMED, 24));
	machine.unreadable = machine.running->start;
	call_directly(leaf);
	machine.impatient = true;
	CHECK_WHOLE();
}

/* Its stack is an array in its creator's frame, whose frame pointer it has inherited. */
TEST(base_of_a_fiber_stays_the_root)
{
	struct function *base, *function;

	start_chain();
	base = define(START, 0);
	function = define(PLAIN, 8);
	base->return_address = base->start + 1;
	machine.running = base;
	machine.depth = 0;
	call(function);
	check_walks(2);
}

TEST(compat_trampoline_is_known_from_sigaction)
{
	struct function *restorer;
	struct uw_walk walk;

	machine.compat = true;
	start_chain();
	restorer = define(BARE_PLAIN, 0);
	restorer->return_address = restorer->start;
	machine.restorer = restorer->start;
	machine.unreadable = restorer->start;

	/* The signal frame has the interrupted IP, which follows no call. */
	push(machine.regs.ip);
	machine.shadow[machine.depth++] = machine.regs.ip;
	machine.running = restorer;
	call(define(FRAMED, 8));

	walk = walk_once(MAX_DEPTH, NULL);
	check_frames(&walk, 2);
	EXPECT_EQ(UNWIND_USER_UNREADABLE, walk.end);

	/* A stock tool gets what the kernel's own walk gives: all but the interrupted frame. */
	machine.impatient = true;
	EXPECT_EQ(machine.depth, walk_once(MAX_DEPTH, NULL).nr_frames);
}

TEST_HARNESS_MAIN
