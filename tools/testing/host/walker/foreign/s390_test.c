// SPDX-License-Identifier: GPL-2.0
/* Code that cannot be read may cut a stack on s390x, but never costs it a caller. */
#include "host_test.h"
#include "task.h"

#define SAVE_REGISTERS	"\xeb\xef\xf0\x70\x00\x24"	/* stmg %r14, %r15, 112(%r15) */
#define CALL		"\x0d\xe1"			/* basr %r14, %r1 */

#define AFTER_CALL	64
#define FRAME_SIZE	160
#define SAVED_RA	112
#define SAVED_SP	120

/* The back chain is still that of function 1, and leads past it. */
TEST(unread_prologue_ahead)
{
	const unsigned long truth[] = {
		CODE(2, 0), CODE(1, AFTER_CALL), CODE(0, AFTER_CALL), 0
	};

	task.big_endian = true;
	for (unsigned int function = 0; function <= 2; function++) {
		u8 *code = task.code + function * FUNCTION_SIZE;

		memcpy(code, SAVE_REGISTERS, sizeof(SAVE_REGISTERS) - 1);
		memcpy(code + AFTER_CALL - 2, CALL, sizeof(CALL) - 1);
	}
	SLOT(0) = STACK + FRAME_SIZE;
	SLOT(FRAME_SIZE + SAVED_RA) = CODE(0, AFTER_CALL);
	SLOT(FRAME_SIZE + SAVED_SP) = STACK + FRAME_SIZE;
	task.regs.gpr[UW_REG_SP] = STACK;
	task.regs.gpr[UW_S390_RA] = CODE(1, AFTER_CALL);
	task.regs.ip = CODE(2, 0);
	check_walks(truth, 3);
}

TEST_HARNESS_MAIN
