// SPDX-License-Identifier: GPL-2.0
/* What only s390x has. */
#include <sys/mman.h>
#include <sys/wait.h>

#include "lib/leaves.h"
#include "lib/selftest.h"

LOADS_OWN_TABLES_FIRST;

/* DWARF numbers */
enum { R5 = 5, F2 = 17 };

static struct stack truth;

#define DEFINE_LEAF(name, before, after)					\
	asm(".pushsection .text\n" #name ": .cfi_startproc\n" before "\n"	\
	    "lgr %r1, %r4; svc 0\n" #name "_after_syscall:\n" after "\n"	\
	    "br %r14; .cfi_endproc\n.popsection")

DEFINE_LEAF(in_r14, "", "");
DEFINE_LEAF(in_general_registers,
	    "lgr %r5, %r14; .cfi_register 14, 5; lgr %r0, %r11; .cfi_register 11, 0\n"
	    "lghi %r14, 0; lghi %r11, 0",
	    "lgr %r14, %r5; lgr %r11, %r0");
/* As GCC does it: the CFI has r15 in a register too, but only the CFA counts. */
DEFINE_LEAF(in_float_registers,
	    "ldgr %f1, %r14; .cfi_register 14, 20; ldgr %f2, %r11; .cfi_register 11, 17\n"
	    "ldgr %f4, %r15; .cfi_register 15, 22; aghi %r15, -168; .cfi_def_cfa_offset 328\n"
	    "lghi %r14, 0; lghi %r11, 0",
	    "lgdr %r14, %f1; lgdr %r11, %f2; lgdr %r15, %f4");
DEFINE_LEAF(in_high_float_register,
	    "lgdr %r5, %f11; ldgr %f11, %r14; .cfi_register 14, 29; lghi %r14, 0",
	    "lgdr %r14, %f11; ldgr %f11, %r5");
/* Its row has a word of padding in place of the return address's. */
DEFINE_LEAF(saves_fp_alone, "stg %r11, 88(%r15); .cfi_offset 11, -72; lghi %r11, 0",
	    "lg %r11, 88(%r15)");
DEFINE_LEAF(r15_is_not_where_cfi_says, "mvghi 120(%r15), 0; .cfi_offset 15, -40", "");
DEFINE_LEAF(large_frame, "lay %r15, -300000(%r15); .cfi_def_cfa_offset 300160",
	    "lay %r15, 300000(%r15)");

DECLARE_LEAF(in_r14);
DECLARE_LEAF(in_general_registers);
DECLARE_LEAF(in_float_registers);
DECLARE_LEAF(in_high_float_register);
DECLARE_LEAF(saves_fp_alone);
DECLARE_LEAF(r15_is_not_where_cfi_says);
DECLARE_LEAF(large_frame);

FIXTURE(leaf) {};

FIXTURE_VARIANT(leaf) {
	leaf_fn *code;
	const void *after_syscall;
};

#define LEAF_VARIANT(name)	FIXTURE_VARIANT_ADD(leaf, name) { name, name##_after_syscall }

LEAF_VARIANT(in_r14);
LEAF_VARIANT(in_general_registers);
LEAF_VARIANT(in_float_registers);
LEAF_VARIANT(in_high_float_register);
LEAF_VARIANT(saves_fp_alone);
LEAF_VARIANT(r15_is_not_where_cfi_says);
LEAF_VARIANT(large_frame);

FIXTURE_SETUP(leaf) {}
FIXTURE_TEARDOWN(leaf) {}

TEST_F(leaf, is_walked_also_under_both_signal_frames)
{
	EXPECT_TRUE(leaf_is_walked(variant->code, variant->after_syscall));
}

static char *generate(const char *start, const char *end)
{
	char *code = map_anonymous(getpagesize(), PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE);

	return memcpy(code, start, end - start);
}

extern const char moves[], moves_after_syscall[], stale_chain[], end_of_samples[];
asm(".pushsection .rodata\n"
".globl moves, moves_after_syscall, stale_chain, end_of_samples\n"
".balign 2\n"
"moves: lgr %r5, %r14; ldgr %f2, %r11; lghi %r14, 0; lghi %r11, 0; lgr %r1, %r4; svc 0\n"
"moves_after_syscall: lgr %r14, %r5; lgdr %r11, %f2; br %r14\n"
/* Its first word points up the stack, but at no caller's frame. */
"stale_chain: stmg %r14, %r15, 112(%r15); la %r1, 8(%r15); aghi %r15, -160\n"
"stg %r1, 0(%r15); stg %r14, 280(%r15)\n"
/* This defeats inference. */
"lghi %r1, 0; agr %r15, %r1\n" ASM_CALL_BACK
"lg %r14, 272(%r15); aghi %r15, 160; br %r14\n"
"end_of_samples:\n"
".popsection");

/* Before version 3, an odd word is twice a register's number plus one. */
TEST(version_2_row_that_names_registers)
{
	static const struct sframe_row row = { 0, ENTRY_CFA, 2 * F2 + 1, 2 * R5 + 1 };
	char *code = generate(moves, stale_chain);
	struct sframe_function function = { (unsigned long)code, stale_chain - moves, 1, &row };
	struct sframe_style style = { .version = 2 };

	ASSERT_EQ(0, section_add(sframe_write((__u8 *)code + 1024, style, &function, 1)));
	EXPECT_TRUE(leaf_is_walked((leaf_fn *)code,
				   (code_label *)(code + (moves_after_syscall - moves))));
}

TEST(word_that_is_no_back_chain)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	const struct record *sample;

	sample_through((hop_fn *)generate(stale_chain, end_of_samples), &truth);
	sample = recorder_next(recorder);
	EXPECT_TRUE(stack_is_cut(sample->user, &truth, FRAMES_TO_HOP));
	EXPECT_EQ(UNWIND_USER_NO_RULE, sample->end);
}

/* The kernel sends the task through a stub in the vDSO. */
TEST(system_call_that_is_restarted)
{
	struct stack *shared = map_anonymous(sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED);
	struct recorder *recorder;
	unsigned int i;
	pid_t pid;

	pid = fork_bound();
	if (!pid)
		traced_syscall(shared, SYS_nanosleep, (long)&(struct timespec){ 1000 }, 0, 0);

	ASSERT_TRUE(EVENTUALLY(shared->nr && is_asleep(pid)));
	recorder = recorder_open(kprobe_event("__s390x_sys_restart_syscall"), pid);
	recorder_add(recorder, tracepoint_event("raw_syscalls/sys_enter"));
	kill(pid, SIGSTOP);
	ASSERT_EQ(pid, waitpid(pid, NULL, WUNTRACED));
	kill(pid, SIGCONT);
	ASSERT_TRUE(EVENTUALLY(recorder_read(recorder) && !recorder_orphans(recorder)));

	for (i = 0; i < recorder->samples.nr; i++)
		EXPECT_TRUE(is_whole(recorder->samples.at[i], shared));
	kill_and_reap(pid);
}

TEST_HARNESS_MAIN
