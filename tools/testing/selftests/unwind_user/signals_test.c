// SPDX-License-Identifier: GPL-2.0
/* Signal frames. Each stack is sampled twice, the second time with its rules in the cache. */
#include "lib/each_step.h"
#include "lib/selftest.h"

#define NR_PASSES	2
#define NR_NESTED	5
#define STACK_SIZE	(256 << 10)
#define SA_RESTORER	0x04000000

static struct stack truth;
static unsigned int signals_left;
static void *handler_frame;

static void raise_again_or_sample(int signal)
{
	handler_frame = __builtin_frame_address(0);
	if (--signals_left)
		raise(SIGUSR1);
	else
		sample_here(&truth);
}

static own_frame void sample_in_nested_handlers(unsigned int nr, int flags)
{
	struct sigaction action = {
		.sa_handler = raise_again_or_sample,
		.sa_flags = SA_NODEFER | flags,
	};

	REQUIRE(!sigaction(SIGUSR1, &action, NULL));
	signals_left = nr;
	raise(SIGUSR1);
}

static unsigned long installed_trampoline(void)
{
	struct sigaction action;

	REQUIRE(!sigaction(SIGUSR1, NULL, &action));
	return (unsigned long)action.sa_restorer;
}

/* The record that holds the user frames of the last sample. */
static const struct record *last_chain(const struct recorder *recorder)
{
	return recorder->all.at[recorder->all.nr - 1];
}

static bool marks_each_trampoline(const struct record *chain, unsigned int expected)
{
	unsigned int i, nr = 0, trampolines[STACK_CAPACITY];

	for (i = 0; i < truth.nr; i++) {
		if (truth.ips[i] == installed_trampoline())
			trampolines[nr++] = i;
	}
	return nr == expected && marks_signals(chain, trampolines, nr);
}

static bool nested_handlers_are_whole(unsigned int nr, int flags)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	bool whole = true;
	int pass;

	stay_on_this_cpu();
	for (pass = 0; pass < NR_PASSES; pass++) {
		sample_in_nested_handlers(nr, flags);
		whole &= is_whole(recorder_next(recorder), &truth);
		whole &= marks_each_trampoline(last_chain(recorder), nr);
	}
	return whole;
}

TEST(nested_handlers)
{
	EXPECT_TRUE(nested_handlers_are_whole(NR_NESTED, 0));
}

TEST(trampoline_at_the_depth_limit_is_marked)
{
	struct perf_event_attr attr = marker_event();
	struct recorder *recorder;
	const struct record *sample;

	attr.sample_max_stack = TRAMPOLINE_FRAME + 1;
	recorder = recorder_open(attr, THIS_THREAD);
	sample_in_nested_handlers(1, 0);

	sample = recorder_next(recorder);
	EXPECT_TRUE(stack_is_cut(sample->user, &truth, attr.sample_max_stack));
	EXPECT_EQ(UNWIND_USER_DEPTH_LIMIT, sample->end);
	ASSERT_EQ(1, last_chain(recorder)->nr_markers);
	EXPECT_EQ(TRAMPOLINE_FRAME, last_chain(recorder)->markers[0]);
}

TEST(plain_events_get_the_frames_without_markers)
{
	struct perf_event_attr attr = marker_event();
	const struct record *sample;
	struct recorder *recorder;

	warm_up();
	*event_flags(&attr) &= ~(DEFER_CALLCHAIN | DEFER_OUTPUT);
	recorder = recorder_open(attr, THIS_THREAD);
	sample_in_nested_handlers(NR_NESTED, 0);

	sample = recorder_next(recorder);
	EXPECT_TRUE(stack_equals(sample->user, &truth));
	EXPECT_EQ(0, sample->nr_markers);
}

FIXTURE(sigaltstack) {
	char *thread_stack;
};

/* Where the alternate stack starts, from where the thread's does. */
FIXTURE_VARIANT(sigaltstack) {
	long distance;
};

#define FAR	(64L << 20)

FIXTURE_VARIANT_ADD(sigaltstack, just_above) { STACK_SIZE };
FIXTURE_VARIANT_ADD(sigaltstack, just_below) { -STACK_SIZE };
FIXTURE_VARIANT_ADD(sigaltstack, far_above) { FAR };
FIXTURE_VARIANT_ADD(sigaltstack, far_below) { -FAR };

FIXTURE_SETUP(sigaltstack)
{
	self->thread_stack = map_anonymous(3 * FAR, PROT_READ | PROT_WRITE, MAP_PRIVATE) + FAR;
}

FIXTURE_TEARDOWN(sigaltstack)
{
}

static bool is_whole_from(void *alternate)
{
	REQUIRE(!sigaltstack(&(stack_t){ .ss_sp = alternate, .ss_size = STACK_SIZE }, NULL));
	return nested_handlers_are_whole(NR_NESTED, SA_ONSTACK) &&
	       handler_frame > alternate && handler_frame < alternate + STACK_SIZE;
}

static void *run_thread(void *alternate)
{
	return is_whole_from(alternate) ? alternate : NULL;
}

TEST_F(sigaltstack, leads_back_to_the_stack)
{
	pthread_attr_t attr;
	pthread_t thread;
	void *passed;

	pthread_attr_init(&attr);
	pthread_attr_setstack(&attr, self->thread_stack, STACK_SIZE);
	ASSERT_EQ(0, pthread_create(&thread, &attr, run_thread,
				    self->thread_stack + variant->distance));
	ASSERT_EQ(0, pthread_join(thread, &passed));
	EXPECT_NE(NULL, passed);
}

/* So the walk goes down to the interrupted frames, and then up across those of the handlers. */
TEST(sigaltstack_within_a_callers_frame)
{
	char alternate[STACK_SIZE];

	EXPECT_TRUE(is_whole_from(alternate));
}

TEST(registered_section_does_not_hide_the_trampoline)
{
	const unsigned int margin = 8;

	signal(SIGUSR1, SIG_IGN);
	ASSERT_EQ(0, section_add(sframe_outermost(installed_trampoline() - margin, 3 * margin)));
	EXPECT_TRUE(nested_handlers_are_whole(1, 0));
}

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

FIXTURE_TEARDOWN(trampoline)
{
}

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
		EXPECT_TRUE(marks_signals(last_chain(self->recorder), &trampoline, 1));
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

FIXTURE(musl) {
	struct subject subject;
};

FIXTURE_VARIANT(musl) {
	const char *program;
};

FIXTURE_VARIANT_ADD(musl, dynamic) { "./musl_handler_dynamic" };
FIXTURE_VARIANT_ADD(musl, static) { "./musl_handler_static" };

FIXTURE_SETUP(musl)
{
}

FIXTURE_TEARDOWN(musl)
{
}

TEST_F(musl, nested_handlers)
{
	EXPECT_TRUE(is_whole(subject_sample(&self->subject, variant->program, marker_event()),
			     &self->subject.truth));
}

TEST_HARNESS_MAIN
