// SPDX-License-Identifier: GPL-2.0
/* Code without a table, stopped in a prologue or epilogue, where FP is the caller's. */
#include <Zydis/Zydis.h>

#include "host_test.h"
#include "machine.h"

#define RET		0xc3
#define LEAVE		0xc9

enum state { NO_FRAME, FP_PUSHED, FRAME_SET_UP };

struct stop {
	const char *code;	/* what is yet to run */
	size_t size;
	enum state state;
};

static u8 *stop_in(enum state state)
{
	struct function *function;

	boot();
	call_new(FRAMED);
	call_new(FRAMED);
	function = define(BARE_FRAMED, 0);
	enter(function);
	if (state != NO_FRAME)
		push(FP);
	if (state == FRAME_SET_UP) {
		FP = SP;
		SP -= 16;
	}
	return memset(memory_at(function->start, FUNCTION_SIZE), LEAVE, FUNCTION_SIZE);
}

static void check_stops(const struct stop *stops, unsigned int nr)
{
	for (unsigned int i = 0; i < nr; i++) {
		CASE("stop %u", i);
		memcpy(stop_in(stops[i].state), stops[i].code, stops[i].size);
		CHECK_WHOLE();
	}
}

TEST(instructions_mixed_into_a_prologue_or_epilogue_do_not_hide_it)
{
	static const struct stop stops[] = {
		/* lea 1(%rdi,%rdi,2),%rax; ret */
		{ BYTES("\x48\x8d\x44\x7f\x01\xc3"), NO_FRAME },
		/* cmp 16(%r14),%rsp; jbe; push %rbp; mov %rsp,%rbp */
		{ BYTES("\x49\x3b\x66\x10\x76\x20\x55\x48\x89\xe5"), NO_FRAME },
		/* V8's check for deoptimisation: testb $1,0x35(%rbx); jne */
		{ BYTES("\xf6\x43\x35\x01\x0f\x85\x72\xba\xe3\x1f\x55\x48\x89\xe5"), NO_FRAME },
		/* testl $0x20000000,0x17(%rbx) */
		{ BYTES("\xf7\x43\x17\0\0\0\x20\x55\x48\x89\xe5"), NO_FRAME },
		/* cmpb $0,(%rdi); test $1,%al */
		{ BYTES("\x80\x3f\0\xa8\x01\x55\x48\x89\xe5"), NO_FRAME },
		/* push %rbp; xor %eax,%eax; mov %rsp,%rbp */
		{ BYTES("\x55\x31\xc0\x48\x89\xe5"), NO_FRAME },
		{ BYTES("\x31\xc0\x48\x89\xe5"), FP_PUSHED },
		/* A tail call: jmp, over a leave, to a prologue */
		{ BYTES("\xeb\x01\xc9\x55\x48\x89\xe5"), NO_FRAME },
		{ BYTES("\xe9\x01\0\0\0\xc9\x55\x48\x89\xe5"), NO_FRAME },
		/* add $1,%eax; pop %rbp; ret */
		{ BYTES("\x83\xc0\x01\x5d\xc3"), FRAME_SET_UP },
		/* mov (%rbp),%rbp; ret */
		{ BYTES("\x48\x8b\x6d\x00\xc3"), FRAME_SET_UP },
		/* A call that does not return, and the next function */
		{ BYTES("\xe8\0\0\0\0\x55\x48\x89\xe5"), FRAME_SET_UP },
		/* jmp . */
		{ BYTES("\xeb\xfe"), FRAME_SET_UP },
	};

	check_stops(stops, ARRAY_SIZE(stops));
}

TEST(pc_thunk_may_be_called_before_the_prologue)
{
	/* call thunk; push %ebp; mov %esp,%ebp; thunk: mov (%esp),%ebx; ret */
	static const struct stop stop = {
		BYTES("\xe8\x03\0\0\0\x55\x89\xe5\x8b\x1c\x24\xc3"), NO_FRAME
	};

	machine.compat = true;
	check_stops(&stop, 1);

	machine.shadow[machine.depth++] = machine.regs.ip + 5;
	push(machine.regs.ip + 5);
	machine.regs.ip += 8;
	CHECK_WHOLE();
}

TEST(task_of_32_bits_may_realign_its_stack)
{
	/* lea 4(%esp),%ecx; and $-64,%esp; push -4(%ecx); push %ebp; then lea -4(%ecx),%esp */
	static const char code[] = "\x8d\x4c\x24\x04\x83\xe4\xc0\xff\x71\xfc\x55\x8d\x61\xfc";

	machine.compat = true;
	memcpy(stop_in(NO_FRAME), code, strlen(code));
	CHECK_WHOLE();
	machine.regs.gpr[UW_X86_CX] = SP + 4;
	machine.regs.ip += 4;
	CHECK_WHOLE();
	SP -= 64;
	machine.regs.ip += 3;
	CHECK_WHOLE();
	machine.regs.ip += 4;
	CHECK_WHOLE();
}

static bool writes_sp_or_fp(const ZydisDisassembledInstruction *instruction)
{
	for (unsigned int i = 0; i < instruction->info.operand_count; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];
		ZydisRegister reg;

		if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
		    !(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			continue;
		reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64,
						       operand->reg.value);
		if (reg == ZYDIS_REGISTER_RSP || reg == ZYDIS_REGISTER_RBP)
			return true;
	}
	return false;
}

static bool is_taken_for_frameless(void)
{
	struct uw_walk walk = walk_once(2, NULL);

	return walk.nr_frames == 2 && walk.frames[1] == machine.shadow[machine.depth - 1];
}

/* Zydis is the reference for each instruction's size, and for the registers that it writes. */
static void check_random_instructions(ZydisMachineMode mode)
{
	unsigned int nr_passed_over = 0;
	u8 *code = stop_in(NO_FRAME);

	for (int i = 0; i < 50000; i++) {
		u64 bytes[2] = { random_u64(), random_u64() };
		ZydisDisassembledInstruction instruction;
		ZyanStatus status;
		unsigned int size;

		status = ZydisDisassembleIntel(mode, 0, bytes, sizeof(bytes), &instruction);
		if (ZYAN_FAILED(status) || instruction.info.meta.category == ZYDIS_CATEGORY_RET ||
		    instruction.info.mnemonic == ZYDIS_MNEMONIC_JMP)
			continue;

		CASE("%s", instruction.text);
		size = instruction.info.length;
		memset(code, RET, FUNCTION_SIZE);
		memcpy(code, bytes, size);
		code[size] = LEAVE;
		assert(!is_taken_for_frameless());

		memset(code + size, LEAVE, FUNCTION_SIZE - size);
		code[size] = RET;
		if (is_taken_for_frameless()) {
			assert(!writes_sp_or_fp(&instruction));
			nr_passed_over++;
		}
	}
	assert(nr_passed_over > 10000);
}

TEST(only_harmless_instructions_are_passed_over)
{
	check_random_instructions(ZYDIS_MACHINE_MODE_LONG_64);
	machine.compat = true;
	check_random_instructions(ZYDIS_MACHINE_MODE_LONG_COMPAT_32);
}

TEST_HARNESS_MAIN
