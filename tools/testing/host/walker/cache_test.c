// SPDX-License-Identifier: GPL-2.0
/*
 * The rule cache saves look-ups and changes nothing else. walk_each_way() makes
 * the comparison, and its one cache lives through all address spaces of a test.
 */
#include "host_test.h"
#include "machine.h"

TEST(warm_cache_saves_the_look_ups)
{
	boot();
	for (int i = 0; i < 10; i++) {
		call_new(PLAIN);
		call_new(SCRATCH_FP);
		call_new(FRAMED);
	}
	CHECK_WHOLE();
	/* With some salts, the first frame collides with another in the cache. */
	ASSERT_LE(machine.nr_look_ups, 2);
}

/* Only the stack can tell whose the frame pointer is. */
TEST(frame_pointer_step_is_not_cached)
{
	struct function *callee;

	boot();
	callee = define(BARE_FRAMED, 8);
	call_directly(define(FRAMED, 8));
	call_directly(callee);
	call_new(PLAIN);
	CHECK_WHOLE();

	/* The same return address, on a path that has made no record. */
	unwind_all();
	wipe_dead_stack();
	callee->style = BARE_PLAIN;
	call(&machine.functions[2]);
	call(callee);
	call(&machine.functions[3]);
	CHECK_WALK(2, NO_RULE);
}

TEST(rules_for_generated_code_are_not_cached)
{
	struct function *generated;

	boot();
	generated = define(PLAIN, 8);
	generated->code = UW_CODE_GENERATED;
	call(generated);
	call(generated);
	CHECK_WHOLE();

	/* Other code comes there, under the same salt. */
	unwind_all();
	generated->locals += 16;
	generated->rule.cfa.offset += 16;
	call(generated);
	call(generated);
	CHECK_WHOLE();
}

TEST(new_salt_invalidates_old_rules)
{
	for (unsigned int locals = 0; locals < 800; locals += 8) {
		boot();
		call(define(PLAIN, locals));
		call(define(SCRATCH_FP, locals));
		CHECK_WHOLE();
	}
}

TEST(half_written_entry_does_not_match)
{
	static struct uw_cache cache;
	struct uw_walk walk;

	boot();
	for (int i = 0; i < 20; i++)
		call_new(PLAIN);
	walk_once(MAX_DEPTH, &cache);

	for (unsigned int i = 0; i < ARRAY_SIZE(cache.sets); i++) {
		for (int way = 0; way < UW_CACHE_WAYS; way++)
			cache.sets[i][way].rule ^= 0x1000;
	}
	walk = walk_once(MAX_DEPTH, &cache);
	check_frames(&walk, machine.depth + 1);
}

TEST(more_callers_than_the_cache_holds_are_walked)
{
	boot();
	for (int i = 0; i < 8000; i++)
		call(define(random_below(FRAMED + 1), 8 * random_below(32)));
	CHECK_WHOLE();
	ASSERT_TRUE(machine.nr_look_ups);
}

TEST(stray_trampoline_address_does_not_hide_later_signals)
{
	struct function *function, *restorer;

	boot();
	function = define(FRAMED, 8);
	restorer = define_restorer(false);
	poke(call(function), restorer->start);
	walk_each_way(MAX_DEPTH);

	unwind_all();
	call(function);
	deliver_signal(function, restorer, 0);
	CHECK_WHOLE();
}

TEST(frame_pointer_step_checks_even_a_cached_address)
{
	struct function *caller;

	boot();
	caller = define(PLAIN, 8);
	caller->return_address += 16;
	call(caller);
	call_new(PLAIN);
	CHECK_WHOLE();

	unwind_all();
	call(caller);
	call_new(BARE_FRAMED);
	CHECK_WALK(1, NO_RULE);
}

#define NR_FUNCTIONS	24
#define RESTORER	(&machine.functions[1])

static struct function *any_function(void)
{
	return &machine.functions[2 + random_below(NR_FUNCTIONS)];
}

/* BX cannot be followed through code without tables, so a program has one or the other. */
static void invent_program(void)
{
	enum style unused = one_in(2) ? BX_BASED : BARE_FRAMED;

	boot();
	define_restorer(one_in(2));
	while (machine.nr_functions < 2 + NR_FUNCTIONS) {
		enum style style = random_below(BARE_FRAMED + 1);

		if (style != unused)
			define(style, 8 * random_below(12));
	}
}

static void invent_stack(void)
{
	unsigned long spare_stacks[] = { LOWEST_STACK, LOW_STACK, HIGH_STACK };

	unwind_all();
	for (int left = random_below(24); left; left--) {
		unsigned long *stack = &spare_stacks[random_below(ARRAY_SIZE(spare_stacks))];

		if (one_in(10)) {
			deliver_signal(any_function(), RESTORER, *stack);
			*stack = 0;
		} else {
			call(any_function());
		}
	}
}

TEST(random_stacks_are_walked_whole)
{
	for (int round = 0; round < 10000; round++) {
		CASE("round %d", round);
		if (!(round % 20))
			invent_program();
		invent_stack();
		CHECK_WHOLE();
	}
}

/* Nearly valid values take a walk further than random ones. */
static unsigned long junk(void)
{
	static const unsigned long edges[] = {
		0, LOWEST_STACK, LOWEST_STACK / 2, MAIN_STACK, USER_END - UW_CACHE_REACH, USER_END,
		KERNEL_CODE,
	};

	switch (random_below(8)) {
	case 0:
		return random_u64();
	case 1:
		return edges[random_below(ARRAY_SIZE(edges))] + 4 * random_below(64) - 128;
	case 2:
		return one_in(2) ? 0 : random_below(8);
	case 3:
		return one_in(2) ? RESTORER->start + random_below(2) * 7 : any_function()->start;
	case 4:
	case 5:
		return SP + 8 * random_below(64) - 64;
	default:
		return any_function()->return_address;
	}
}

static struct uw_formula junk_formula(void)
{
	static const u8 bases[] = { UW_BASE_CFA, UW_BASE_CFA, UW_X86_SP, UW_X86_BP, UW_X86_BX, 40 };
	static const s32 edges[] = { 0, 0, 0, UW_CACHE_REACH, -32768, 32768, 1 << 24, -(1 << 30) };

	return (struct uw_formula){
		.op = one_in(4) ? random_below(UW_NR_OPS) : UW_OP_VALUE + one_in(2),
		.base = bases[random_below(sizeof(bases))],
		.offset = edges[random_below(ARRAY_SIZE(edges))] + 8 * (s32)random_below(8) - 32,
	};
}

/* The result is still a rule that the decoder would let through. */
static void spoil_function(struct function *function)
{
	struct uw_rule *rule = &function->rule;
	struct uw_formula *formulas[] = { &rule->cfa, &rule->ra, &rule->fp, &rule->sp };

	if (one_in(8)) {
		function->code = one_in(2) ? UW_CODE_NONE : UW_CODE_NOT_READY;
	} else if (one_in(8)) {
		*rule = (struct uw_rule){ .kind = UW_RULE_ROOT + random_below(4) };
	} else if (rule->kind == UW_RULE_STEP) {
		*formulas[random_below(ARRAY_SIZE(formulas))] = junk_formula();
		if (rule->cfa.base == UW_BASE_CFA)
			rule->cfa.base = UW_X86_SP;
		rule->cfa_addend = one_in(4) ? junk_formula().offset : 0;
		rule->cfa_scale = one_in(8);
		rule->flags = one_in(4) ? random_u64() & UW_RULE_FLAGS : 0;
	}
}

/* Writes the stack before it changes SP, or it could overwrite code whose rules are cached. */
static void spoil_stack(void)
{
	for (int left = one_in(4) ? 200 : random_below(16); left; left--) {
		unsigned long address = SP + 8 * random_below(64);

		if (memory_at(address, 8))
			poke(address, junk());
	}
	if (one_in(4))
		machine.regs.gpr[one_in(2) ? UW_X86_SP : UW_X86_BP] = junk();
	if (one_in(8))
		machine.regs.ip = junk();
}

/* uw_read_memory() fails the test on any read outside user space. */
TEST(junk_is_walked_alike_with_and_without_the_cache)
{
	unsigned int seen[UNWIND_USER_NR_ENDS] = {};

	machine.has_junk = true;
	for (int round = 0; round < 100000; round++) {
		struct uw_walk walk;

		CASE("round %d", round);
		if (!(round % 50)) {
			invent_program();
			for (int left = random_below(NR_FUNCTIONS); left; left--)
				spoil_function(any_function());
		}
		invent_stack();
		spoil_stack();
		machine.impatient = one_in(2);

		walk = walk_each_way(1 + random_below(40));
		seen[walk.end]++;
		for (unsigned int i = 0; i < walk.nr_frames; i++)
			ASSERT_LT(walk.frames[i], USER_END);
	}
	for (int end = 0; end <= UNWIND_USER_BAD_TABLE; end++)
		ASSERT_TRUE(seen[end]);
	ASSERT_TRUE(seen[UNWIND_USER_NULL_CALLER]);
}

TEST_HARNESS_MAIN
