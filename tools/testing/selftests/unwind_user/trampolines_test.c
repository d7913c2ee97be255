// SPDX-License-Identifier: GPL-2.0
/* x86-64's signal trampolines in each form, and signals at each instruction. */
#include "lib/each_step.h"
#include "lib/selftest.h"

WAITS_FOR_TABLES;

/* The second time, the rules come from the cache. */
#define NR_PASSES	2
#define SA_RESTORER	0x04000000

static struct stack truth;

#define TRAMPOLINE(name, rax, before, after)				\
	asm(".pushsection .text\n" before "\nnop\n" #name ":\n"		\
	    "mov $15, " rax "\nsyscall\n" after "\n.popsection")

code_label said_to_be_a_function, said_to_be_the_root, without_cfi, in_short_form;
TRAMPOLINE(said_to_be_a_function, "%rax", ".cfi_startproc", ".cfi_endproc");
TRAMPOLINE(said_to_be_the_root, "%rax", ".cfi_startproc; .cfi_undefined %rip", ".cfi_endproc");
TRAMPOLINE(without_cfi, "%rax", "", "");
TRAMPOLINE(in_short_form, "%eax", ".cfi_startproc", ".cfi_endproc");

FIXTURE(trampoline) {
	struct recorder *recorder;
};

FIXTURE_VARIANT(trampoline) {
	code_label *code;
};

FIXTURE_VARIANT_ADD(trampoline, said_to_be_a_function) { said_to_be_a_function };
FIXTURE_VARIANT_ADD(trampoline, said_to_be_the_root) { said_to_be_the_root };
FIXTURE_VARIANT_ADD(trampoline, without_cfi) { without_cfi };
FIXTURE_VARIANT_ADD(trampoline, in_short_form) { in_short_form };

/* glibc would put its own trampoline in, and its unwinder would believe the CFI. */
FIXTURE_SETUP(trampoline)
{
	const struct {
		pid_t (*handler)(void);
		unsigned long flags;
		code_label *restorer;
		__u64 mask;
	} action = { getppid, SA_RESTORER, variant->code };

	ASSERT_EQ(0, syscall(SYS_rt_sigaction, SIGUSR1, &action, NULL, sizeof(action.mask)));
	stay_on_this_cpu();
	self->recorder = recorder_open(marker_event(), THIS_THREAD);
}

FIXTURE_TEARDOWN(trampoline) {}

TEST_F(trampoline, is_known_by_its_code)
{
	const unsigned int trampoline = 1;
	const struct record *sample;
	int pass;

	for (pass = 0; pass < NR_PASSES; pass++) {
		traced_syscall(&truth, SYS_kill, getpid(), SIGUSR1, 0);
		sample = recorder_next(self->recorder);
		ASSERT_TRUE(stack_ends_with(sample->user, &truth));
		EXPECT_EQ(trampoline + 1 + truth.nr, sample->user->nr);
		EXPECT_EQ((unsigned long)variant->code, sample->user->ips[trampoline]);
		EXPECT_EQ(UNWIND_USER_ROOT, sample->end);
		EXPECT_TRUE(marks_signals(recorder_last_chain(self->recorder), &trampoline, 1));
	}
}

/* The byte before either function has another rule than its first. */
#define NR_INSTRUCTIONS	11
code_label with_prologue, end_of_leaf;
asm(".pushsection .text\n"
"with_prologue:\n"
"	.cfi_startproc\n"
"	push %rbp\n"
"	.cfi_adjust_cfa_offset 8\n"
"	.cfi_offset %rbp, -16\n"
"	mov %rsp, %rbp\n"
"	.cfi_def_cfa_register %rbp\n"
"	push %rbx\n"
"	.cfi_offset %rbx, -24\n"
"	sub $24, %rsp\n"
"	call leaf\n"
"	mov -8(%rbp), %rbx\n"
"	.cfi_remember_state\n"
"	leave\n"
"	.cfi_def_cfa %rsp, 8\n"
"	ret\n"
"	.cfi_restore_state\n"
"	ud2\n"
"	.cfi_endproc\n"
"leaf:\n"
"	.cfi_startproc\n"
"	mov %rbx, -8(%rsp)\n"
"	mov -8(%rsp), %rax\n"
"	ret\n"
"	.cfi_endproc\n"
"end_of_leaf:\n"
".popsection");

TEST(interrupted_in_a_prologue_or_a_leaf)
{
	struct code_range range = { (unsigned long)with_prologue, (unsigned long)end_of_leaf };
	int pass;

	stay_on_this_cpu();
	for (pass = 0; pass < NR_PASSES; pass++)
		EXPECT_EQ(NR_INSTRUCTIONS, check_each_step(with_prologue, range));
}

FIXTURE(musl) {};

FIXTURE_VARIANT(musl) {
	const char *program;
};

FIXTURE_VARIANT_ADD(musl, dynamic) { "./musl_handler_dynamic" };
FIXTURE_VARIANT_ADD(musl, static) { "./musl_handler_static" };

FIXTURE_SETUP(musl) {}
FIXTURE_TEARDOWN(musl) {}

TEST_F(musl, nested_handlers)
{
	EXPECT_TRUE(target_is_whole(variant->program));
}

TEST_HARNESS_MAIN
