// SPDX-License-Identifier: GPL-2.0
/* Code that cannot be read may cut a stack on arm64, but never costs it a caller. */
#include "host_test.h"
#include "task.h"

#define NOP		0xd503201f
#define RET		0xd65f03c0
#define CALL		0xd63f0040	/* blr x2 */
#define PUSH_RECORD	0xa9bf7bfd	/* stp x29, x30, [sp, #-16]! */
#define POP_RECORD	0xa8c17bfd	/* ldp x29, x30, [sp], #16 */
#define SET_FP		0x910003fd	/* mov x29, sp */
#define PUSH_LR		0xf81f0ffe	/* str x30, [sp, #-16]! */
#define POP_LR		0xf84107fe	/* ldr x30, [sp], #16 */

#define AFTER_CALL	64
#define RECORD		256		/* function 1's, on the stack */

static void put(unsigned long address, u32 instruction)
{
	memcpy(task.code + (address - CODE(0, 0)), &instruction, sizeof(instruction));
}

static void define(unsigned int function, u32 first, u32 second, u32 last)
{
	for (unsigned int i = 0; i < FUNCTION_SIZE; i += sizeof(u32))
		put(CODE(function, i), NOP);
	put(CODE(function, 0), first);
	put(CODE(function, 4), second);
	put(CODE(function, AFTER_CALL - 4), CALL);
	put(CODE(function, FUNCTION_SIZE - 8), last);
	put(CODE(function, FUNCTION_SIZE - 4), RET);
}

/* Function 1 has made a record, and has just called function 2. */
static void enter_second(void)
{
	define(0, NOP, NOP, NOP);
	define(1, PUSH_RECORD, SET_FP, POP_RECORD);
	SLOT(RECORD + 8) = CODE(0, AFTER_CALL);
	task.regs.gpr[UW_REG_SP] = STACK + RECORD;
	task.regs.gpr[UW_REG_FP] = STACK + RECORD;
	task.regs.gpr[UW_ARM64_LR] = CODE(1, AFTER_CALL);
	task.regs.ip = CODE(2, 0);
}

TEST(unread_prologue_ahead)
{
	const unsigned long truth[] = {
		CODE(2, 0), CODE(1, AFTER_CALL), CODE(0, AFTER_CALL), 0
	};

	enter_second();
	define(2, PUSH_RECORD, SET_FP, POP_RECORD);
	check_walks(truth, 3);
}

TEST(unread_prologue_behind)
{
	const unsigned long truth[] = {
		CODE(2, 32), CODE(1, AFTER_CALL), CODE(0, AFTER_CALL), 0
	};

	enter_second();
	define(2, PUSH_LR, NOP, POP_LR);
	SLOT(RECORD - 16) = CODE(1, AFTER_CALL);
	task.regs.gpr[UW_REG_SP] -= 16;
	task.regs.ip = CODE(2, 32);
	check_walks(truth, 1);
}

/* Function 2 saves x29 and x30 side by side, and leaves x29 as it is. */
TEST(unread_epilogue_of_the_callee)
{
	const unsigned long truth[] = {
		CODE(3, 32), CODE(2, AFTER_CALL), CODE(1, AFTER_CALL), CODE(0, AFTER_CALL), 0
	};
	const struct uw_rule by_sp = {
		.kind = UW_RULE_STEP,
		.cfa = UW_VALUE(UW_REG_SP, 16),
		.ra = UW_LOAD(UW_BASE_CFA, -8),
		.fp = UW_LOAD(UW_BASE_CFA, -16),
		.sp = UW_VALUE(UW_BASE_CFA, 0),
	};

	enter_second();
	define(2, PUSH_RECORD, NOP, POP_RECORD);
	define(3, PUSH_RECORD, SET_FP, POP_RECORD);
	task.rules[2] = &by_sp;
	for (unsigned int function = 1; function <= 2; function++) {
		SLOT(RECORD - 16 * function) = STACK + RECORD;
		SLOT(RECORD - 16 * function + 8) = CODE(function, AFTER_CALL);
	}
	task.regs.gpr[UW_REG_SP] -= 32;
	task.regs.gpr[UW_REG_FP] -= 32;
	task.regs.gpr[UW_ARM64_LR] = CODE(2, AFTER_CALL);
	task.regs.ip = CODE(3, 32);
	check_walks(truth, 4);
}

TEST_HARNESS_MAIN
