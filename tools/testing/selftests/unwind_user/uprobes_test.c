// SPDX-License-Identifier: GPL-2.0
/* Probes change neither the frames of a stack nor its end. The truth is noted without them. */
#include <asm/processor-flags.h>
#include <dlfcn.h>
#include <setjmp.h>
#include <sys/time.h>
#include <x86gprintrin.h>

#include "lib/selftest.h"

LOADS_OWN_TABLES_FIRST;

/* A kernel may replace the breakpoint after the first hit, and rules come from the cache. */
#define NR_PASSES	3

/* Each is a hop, and begins with an instruction that the kernel treats in its own way. */
hop_fn pushes, subtracts, loads_by_ip, has_nop5, has_nop10, calls_in_tail;
code_label hops_start, hops_end, indirect_call, last_return, does_nothing;
asm(".pushsection .text\n"
".macro hop name, first, growth\n"
"	.balign 16\n"
"\\name:\n"
"	.cfi_startproc\n"
"	\\first\n"
"	\\growth\n"
"	.cfi_adjust_cfa_offset 8\n"
"	xchg %rsi, %rdi\n"
"	call *%rsi\n"
"	pop %rcx\n"
"	.cfi_adjust_cfa_offset -8\n"
"	ret\n"
"	.cfi_endproc\n"
".endm\n"
"hops_start:\n"
"hop pushes, \"\", \"push %rbp\"\n"
"hop subtracts, \"\", \"sub $8, %rsp\"\n"
".set indirect_call, . - 4\n"
".set last_return, . - 1\n"
"hop loads_by_ip, \"mov hops_start(%rip), %rax\", \"push %rbp\"\n"
"hop has_nop5, \".byte 0x0f, 0x1f, 0x44, 0, 0\", \"push %rbp\"\n"
"hop has_nop10, \".byte 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0\", \"push %rbp\"\n"
"calls_in_tail:\n"
"	.cfi_startproc\n"
"	jmp pushes\n"
"	.cfi_endproc\n"
"hops_end:\n"
"does_nothing:\n"
"	.cfi_startproc\n"
"	ret\n"
"	.cfi_endproc\n"
".popsection");

/* A probe that only counts. Return: its descriptor, or a negative errno. */
static int plant(const void *code, __u64 when)
{
	struct perf_event_attr attr = undeferred(uprobe_event(code, when));

	attr.sample_period = 0;
	attr.sample_type = 0;
	return event_open(&attr, THIS_THREAD, -1);
}

/* Newer kernels put a call in place of the longest NOP that they can probe. */
static hop_fn *hop_with_longest_nop(void)
{
	int probe = plant(has_nop10, ON_ENTRY);

	if (probe < 0)
		return has_nop5;
	close(probe);
	return has_nop10;
}

static __u64 hits(int probe)
{
	__u64 count;

	REQUIRE(read(probe, &count, sizeof(count)) == sizeof(count));
	return count;
}

/* Whether @sample is @truth less its first @skip frames, and beneath @top if there is one. */
static bool is_outer_part(const struct record *sample, const void *top, const struct stack *truth,
			  unsigned int skip)
{
	struct stack part = { !!top, { (unsigned long)top } };

	while (skip < truth->nr)
		part.ips[part.nr++] = truth->ips[skip++];
	return sample->deferred ? is_whole(sample, &part) : stack_equals(sample->user, &part);
}

FIXTURE(probed) {
	struct stack truth;
	hop_fn *hop;
};

/* Without a hop, a variant is about hop_with_longest_nop(). */
FIXTURE_VARIANT(probed) {
	hop_fn *hop;
	bool plain;
};

FIXTURE_VARIANT_ADD(probed, emulated) { pushes };
FIXTURE_VARIANT_ADD(probed, stepped) { subtracts };
FIXTURE_VARIANT_ADD(probed, relative_to_ip) { loads_by_ip };
FIXTURE_VARIANT_ADD(probed, nop) { NULL };
FIXTURE_VARIANT_ADD(probed, jump) { calls_in_tail };
FIXTURE_VARIANT_ADD(probed, plain_event) { pushes, true };

FIXTURE_SETUP(probed)
{
	self->hop = variant->hop ?: hop_with_longest_nop();
	stay_on_this_cpu();
	warm_up();
}

FIXTURE_TEARDOWN(probed) {}

TEST_F(probed, entry_body_and_return)
{
	struct recorder *recorder = recorder_open(in_style(marker_event(), !variant->plain),
						  THIS_THREAD);
	struct record **samples;
	unsigned int pass;

	recorder_add(recorder, in_style(uprobe_event(self->hop, ON_ENTRY), !variant->plain));
	recorder_add(recorder, in_style(uprobe_event(self->hop, ON_RETURN), !variant->plain));

	for (pass = 0; pass < NR_PASSES; pass++) {
		sample_through(self->hop, &self->truth);
		ASSERT_EQ(3 * (pass + 1), recorder_read(recorder));
		samples = recorder->samples.at + 3 * pass;
		EXPECT_TRUE(is_outer_part(samples[0], self->hop, &self->truth, FRAMES_TO_HOP));
		EXPECT_TRUE(is_outer_part(samples[1], NULL, &self->truth, 0));
		EXPECT_TRUE(is_outer_part(samples[2], NULL, &self->truth, FRAMES_TO_HOP));
	}
}

/* Both return to the trampoline by one and the same word of the stack. */
TEST(return_probes_on_a_tail_caller_and_its_callee)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	struct stack truth;

	recorder_add(recorder, uprobe_event(calls_in_tail, ON_RETURN));
	recorder_add(recorder, uprobe_event(pushes, ON_RETURN));
	sample_through(calls_in_tail, &truth);

	ASSERT_EQ(3, recorder_read(recorder));
	EXPECT_TRUE(is_whole(recorder->samples.at[0], &truth));
	EXPECT_TRUE(is_outer_part(recorder->samples.at[1], NULL, &truth, FRAMES_TO_HOP));
	EXPECT_TRUE(is_outer_part(recorder->samples.at[2], NULL, &truth, FRAMES_TO_HOP));
}

/* Where a kernel has put two instructions in place of the NOP, this is between them. */
TEST(sample_five_bytes_after_a_probed_nop)
{
	hop_fn *hop = hop_with_longest_nop();
	struct perf_event_attr attr = breakpoint_event((unsigned long)hop + 5);
	struct recorder *recorder = recorder_open(attr, THIS_THREAD);
	const void *after_nop = (void *)hop + (hop == has_nop5 ? 5 : 10);
	struct stack truth;
	unsigned int i;

	ASSERT_LE(0, plant(hop, ON_ENTRY));
	for (i = 0; i < NR_PASSES; i++) {
		asm("" : "+r" (i));	/* or the loop is unrolled */
		sample_through(hop, &truth);
	}

	ASSERT_LT(0, recorder_read(recorder));
	for (i = 0; i < recorder->samples.nr; i++)
		EXPECT_TRUE(is_outer_part(recorder->samples.at[i], after_nop, &truth,
					  FRAMES_TO_HOP));
}

#define DEPTH	10

static struct stack *nested_truth;
static jmp_buf *escape;

/* Goes through subtracts() on every other level, so that the return addresses differ. */
static own_frame void recurse(void *depth)
{
	if ((unsigned long)depth % 2)
		subtracts(recurse, depth - 1);
	else if (depth)
		recurse(depth - 1);
	else if (escape)
		longjmp(*escape, 1);
	else
		sample_here(nested_truth);
}

static own_frame void abandon_a_recursion(void)
{
	jmp_buf buffer;

	escape = &buffer;
	if (!setjmp(buffer))
		recurse((void *)DEPTH);
	escape = NULL;
}

TEST(nested_and_recursive_return_probes)
{
	const unsigned int nr_returns = DEPTH + 1 + DEPTH / 2;
	struct recorder *recorder = NULL;
	struct stack stacks[2];
	unsigned int i;

	for (i = 0; i < 2; i++) {
		asm("" : "+r" (i));	/* or the loop is unrolled */
		nested_truth = &stacks[i];
		recurse((void *)DEPTH);
		if (recorder)
			continue;

		recorder = recorder_open(marker_event(), THIS_THREAD);
		recorder_add(recorder, uprobe_event(recurse, ON_RETURN));
		recorder_add(recorder, uprobe_event(subtracts, ON_RETURN));
		/* The kernel keeps the return addresses of these frames for a while. */
		abandon_a_recursion();
	}

	ASSERT_GT(stacks[0].nr, stacks[1].nr);
	ASSERT_EQ(1 + nr_returns, recorder_read(recorder));
	EXPECT_TRUE(is_whole(recorder->samples.at[0], &stacks[0]));
	for (i = 0; i < nr_returns; i++)
		EXPECT_TRUE(is_outer_part(recorder->samples.at[1 + i], NULL, &stacks[0], 3 + i));
}

FIXTURE(timer) {
	struct recorder *recorder;
	struct stack callers;
};

FIXTURE_VARIANT(timer) {
	hop_fn *hop;
	const void *code;
	__u64 when;
};

FIXTURE_VARIANT_ADD(timer, emulated) { pushes, pushes, ON_ENTRY };
FIXTURE_VARIANT_ADD(timer, stepped) { subtracts, subtracts, ON_ENTRY };
FIXTURE_VARIANT_ADD(timer, stepped_call) { subtracts, indirect_call, ON_ENTRY };
FIXTURE_VARIANT_ADD(timer, stepped_return) { subtracts, last_return, ON_ENTRY };
FIXTURE_VARIANT_ADD(timer, nop) { NULL, NULL, ON_ENTRY };
FIXTURE_VARIANT_ADD(timer, return_probe) { pushes, pushes, ON_RETURN };

FIXTURE_SETUP(timer)
{
	struct perf_event_attr attr = timer_event();

	warm_up();
	attr.disabled = 1;
	attr.exclude_callchain_kernel = 1;
	attr.sample_period /= 4;
	self->recorder = recorder_open(attr, THIS_THREAD);
}

FIXTURE_TEARDOWN(timer) {}

static own_frame void call_until_sampled(struct recorder *recorder, hop_fn *hop,
					 struct stack *callers, size_t bytes)
{
	const __u64 *recorded = &recorder->rings[0]->data_head;

	stack_of_callers(callers);
	recorder_enable(recorder, true);
	while (__atomic_load_n(recorded, __ATOMIC_RELAXED) < bytes)
		hop((void (*)(void *))does_nothing, NULL);
	recorder_enable(recorder, false);
}

static bool is_in_a_hop(unsigned long ip)
{
	return ip >= (unsigned long)hops_start && ip < (unsigned long)hops_end;
}

/* Above the callers come call_until_sampled(), then a hop, then does_nothing(). */
static bool has_each_frame_once(const struct stack *seen, const struct stack *callers)
{
	unsigned int nr_own = seen->nr - callers->nr;
	Dl_info file;

	if (seen->ips[0] == (unsigned long)does_nothing)
		return nr_own == 3 && is_in_a_hop(seen->ips[1]);
	if (is_in_a_hop(seen->ips[0]))
		return nr_own == 2;
	return nr_own && dladdr((void *)seen->ips[0], &file);
}

/* Nearly all of the time goes by in the kernel, which changes the task's registers as it works. */
TEST_F(timer, samples_while_a_probe_is_hit)
{
	hop_fn *hop = variant->hop ?: hop_with_longest_nop();
	int probe = plant(variant->code ?: hop, variant->when);
	unsigned int i, nr_deferred = 0;

	ASSERT_LE(0, probe);
	call_until_sampled(self->recorder, hop, &self->callers, 96 << 10);
	ASSERT_LT(0, hits(probe));
	recorder_read(self->recorder);

	for (i = 0; i < self->recorder->samples.nr; i++) {
		const struct record *sample = self->recorder->samples.at[i];

		/* A second sample in one kernel entry may have to be walked there and then. */
		if (!sample->deferred)
			continue;
		nr_deferred++;
		ASSERT_TRUE(stack_ends_with(sample->user, &self->callers));
		ASSERT_TRUE(has_each_frame_once(sample->user, &self->callers));
		ASSERT_EQ(UNWIND_USER_ROOT, sample->end);
	}
	EXPECT_LT(100, nr_deferred);
}

static void sample_in_handler(int signal)
{
	getppid();
}

/* A signal that is sent while the kernel handles a return probe arrives in the trampoline. */
TEST(signal_interrupts_the_return_trampoline)
{
	const struct itimerval often = { { .tv_usec = 4000 }, { .tv_usec = 4000 } };
	struct perf_event_attr attr = marker_event();
	/* getppid(), the handler and the signal's own trampoline */
	const unsigned int nr_handler_frames = 3;
	struct recorder *recorder;
	struct stack callers, rest;
	unsigned int i;

	warm_up();
	attr.disabled = 1;
	recorder = recorder_open(attr, THIS_THREAD);
	ASSERT_LE(0, plant(pushes, ON_RETURN));
	signal(SIGALRM, sample_in_handler);
	ASSERT_EQ(0, setitimer(ITIMER_REAL, &often, NULL));
	call_until_sampled(recorder, pushes, &callers, 16 << 10);
	signal(SIGALRM, SIG_IGN);

	ASSERT_LT(20, recorder_read(recorder));
	for (i = 0; i < recorder->samples.nr; i++) {
		const struct stack *seen = recorder->samples.at[i]->user;

		ASSERT_TRUE(stack_ends_with(seen, &callers));
		rest.nr = seen->nr - nr_handler_frames;
		memcpy(rest.ips, seen->ips + nr_handler_frames, rest.nr * sizeof(rest.ips[0]));
		ASSERT_TRUE(has_each_frame_once(&rest, &callers));
	}
}

static void sample_once_in_trampoline(int signal, siginfo_t *info, void *context)
{
	greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;

	if (regs[REG_RIP] % getpagesize() || dladdr((void *)regs[REG_RIP], &(Dl_info){}))
		return;
	regs[REG_EFL] &= ~X86_EFLAGS_TF;
	getppid();
}

static void begin_stepping(void *unused)
{
	__writeeflags(__readeflags() | X86_EFLAGS_TF);
}

static own_frame void step_out_of(hop_fn *hop, struct stack *callers)
{
	stack_of_callers(callers);
	hop(begin_stepping, NULL);
}

/* The probed instruction is emulated, so nothing has made the trampoline's page present. */
TEST(signal_comes_before_the_trampoline_has_ever_run)
{
	struct sigaction action = { .sa_sigaction = sample_once_in_trampoline,
				    .sa_flags = SA_SIGINFO };
	struct recorder *recorder;
	struct stack callers;

	warm_up();
	recorder = recorder_open(marker_event(), THIS_THREAD);
	ASSERT_LE(0, plant(pushes, ON_RETURN));
	ASSERT_EQ(0, sigaction(SIGTRAP, &action, NULL));
	step_out_of(pushes, &callers);
	EXPECT_TRUE(stack_ends_with(recorder_next(recorder)->user, &callers));
}

TEST_HARNESS_MAIN
