// SPDX-License-Identifier: GPL-2.0
/* No stack, however forged, makes the walker record what is not a return address. */
#include <setjmp.h>

#include "lib/selftest.h"

LOADS_OWN_TABLES_FIRST;

/* What a frame pointer points to. */
struct link {
	const struct link *next;
	unsigned long return_address;
};

static const struct link *frame_pointer;
static struct stack truth;

/* A hop without a table, which has @frame_pointer in %rbp when it calls. */
static hop_fn *hop;
static unsigned long return_to_hop;

static void emit_hop(void)
{
	static const __u8 code[] = {
		0x55,					/*  0: push %rbp */
		0x48, 0xbd, 0, 0, 0, 0, 0, 0, 0, 0,	/*  1: movabs $frame_pointer, %rbp */
		0x48, 0x8b, 0x6d, 0x00,			/* 11: mov (%rbp), %rbp */
		0x31, 0xc0, 0x48, 0x01, 0xc4,		/* 15: xor %eax, %eax; add %rax, %rsp */
		0x48, 0x87, 0xf7,			/* 20: xchg %rsi, %rdi */
		0xff, 0xd6,				/* 23: call *%rsi */
		0x31, 0xc0, 0x48, 0x01, 0xc4,		/* 25: as at 15; they defeat inference */
		0x5d,					/* 30: pop %rbp */
		0xc3,					/* 31: ret */
	};
	__u8 *page = map_anonymous(getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE);
	const void *operand = &frame_pointer;

	memcpy(page, code, sizeof(code));
	memcpy(page + 3, &operand, sizeof(operand));
	REQUIRE(!mprotect(page, getpagesize(), PROT_READ | PROT_EXEC));
	hop = (hop_fn *)page;
	return_to_hop = (unsigned long)page + 25;
}

code_label a_function, function_after_padding;
asm(".pushsection .text\n"
"	.cfi_startproc\n"
"	.fill 8, 1, 0x90\n"
"	ret\n"
"	.cfi_endproc\n"
"a_function:\n"
"	.cfi_startproc\n"
"	ret\n"
"	.cfi_endproc\n"
"	.fill 8, 1, 0xcc\n"
"function_after_padding:\n"
"	.cfi_startproc\n"
"	ret\n"
"	.cfi_endproc\n"
".popsection");

static const __u64 markers[] = {
	PERF_CONTEXT_HV, PERF_CONTEXT_KERNEL, PERF_CONTEXT_USER, CONTEXT_USER_DEFERRED,
	PERF_CONTEXT_GUEST, PERF_CONTEXT_GUEST_KERNEL, PERF_CONTEXT_GUEST_USER, PERF_CONTEXT_MAX,
};

FIXTURE(forged) {
	struct recorder *recorder;
};

FIXTURE_VARIANT(forged) {
	bool deferred;
};

FIXTURE_VARIANT_ADD(forged, deferred) { true };
FIXTURE_VARIANT_ADD(forged, plain) { false };

FIXTURE_SETUP(forged)
{
	stay_on_this_cpu();
	emit_hop();
	warm_up();
	self->recorder = recorder_open(in_style(marker_event(), variant->deferred), THIS_THREAD);
}

FIXTURE_TEARDOWN(forged) {}

/* Only a deferred record says why its walk ended. The recorder takes markers out of a chain. */
static bool ends_after(struct recorder *recorder, unsigned int nr, enum unwind_user_end end)
{
	const struct record *sample = recorder_next(recorder);

	return stack_is_cut(sample->user, &truth, nr) &&
	       (!sample->deferred || sample->end == end) &&
	       !recorder_last_chain(recorder)->nr_markers;
}

/* Whether @first leads to the hop @nr more times and no further, with a cold cache and a warm. */
static bool is_followed(struct recorder *recorder, const struct link *first, unsigned int nr)
{
	unsigned int pass, i;

	frame_pointer = first;
	for (pass = 0; pass < 2; pass++) {
		sample_through(hop, &truth);
		for (i = 0; i < nr; i++)
			truth.ips[FRAMES_TO_HOP + i] = return_to_hop;
		if (!ends_after(recorder, FRAMES_TO_HOP + nr, UNWIND_USER_NO_RULE))
			return false;
	}
	return true;
}

static bool is_refused(struct recorder *recorder, unsigned long return_address)
{
	struct link links[2] = { { &links[1], return_address }, { NULL, return_to_hop } };

	return is_followed(recorder, links, 0);
}

TEST_F(forged, guess_into_anything_but_a_return_address)
{
	const size_t page = getpagesize();
	void *closed = map_anonymous(page, PROT_NONE, MAP_PRIVATE);
	unsigned int i;

	EXPECT_TRUE(is_refused(self->recorder, (unsigned long)&frame_pointer));
	EXPECT_TRUE(is_refused(self->recorder, (unsigned long)markers));
	EXPECT_TRUE(is_refused(self->recorder, (unsigned long)&i));
	EXPECT_TRUE(is_refused(self->recorder, (unsigned long)closed + page / 2));
	EXPECT_TRUE(is_refused(self->recorder, 1UL << 40));
	EXPECT_TRUE(is_refused(self->recorder, 1UL << 63));
	EXPECT_TRUE(is_refused(self->recorder, 0xffffffff81000000));
	EXPECT_TRUE(is_refused(self->recorder, (unsigned long)a_function));
	EXPECT_TRUE(is_refused(self->recorder, (unsigned long)function_after_padding));
	for (i = 0; i < ARRAY_SIZE(markers); i++)
		EXPECT_TRUE(is_refused(self->recorder, markers[i]));
}

TEST_F(forged, frame_pointer_that_is_none)
{
	struct link link = { NULL, return_to_hop }, unaligned[2];

	memcpy((void *)unaligned + 1, &link, sizeof(link));
	EXPECT_TRUE(is_followed(self->recorder, (void *)unaligned + 1, 0));
	EXPECT_TRUE(is_followed(self->recorder, (void *)8, 0));
	EXPECT_TRUE(is_followed(self->recorder, (void *)(1UL << 40), 0));
	EXPECT_TRUE(is_followed(self->recorder, (void *)-16, 0));
}

/* With the return addresses of its callers in between, the record may be another function's. */
TEST_F(forged, record_that_may_be_a_callers)
{
	struct link link = { NULL, return_to_hop };

	EXPECT_TRUE(is_followed(self->recorder, &link, 0));
}

/* While the conversion is tried again, which may begin at any time, the walk stops at the hop. */
static bool is_trusted(struct recorder *recorder, const struct link *first, unsigned int nr)
{
	bool followed;

	return EVENTUALLY((followed = is_followed(recorder, first, nr)) ||
			  recorder_last_chain(recorder)->frames.nr != FRAMES_TO_HOP) && followed;
}

FIXTURE(unconverted) {
	struct recorder *recorder;
};

FIXTURE_SETUP(unconverted)
{
	stay_on_this_cpu();
	emit_hop();
	warm_up();
	setting_change(MODULE_CONVERTER, "");
	self->recorder = recorder_open(undeferred(marker_event()), THIS_THREAD);
}

TEARDOWN_RESTORES_SETTINGS(unconverted)

/* Where nothing can be learnt of the code, a plain event trusts FP as the kernel does. */
TEST_F(unconverted, loop_ends_the_walk)
{
	static struct link elsewhere;
	struct link links[2];

	links[0] = (struct link){ &links[0], return_to_hop };
	EXPECT_TRUE(is_trusted(self->recorder, links, 1));

	links[0].next = &links[1];
	links[1] = (struct link){ &links[0], return_to_hop };
	EXPECT_TRUE(is_trusted(self->recorder, links, 2));

	links[1].next = &elsewhere;
	elsewhere = (struct link){ &links[0], return_to_hop };
	EXPECT_TRUE(is_trusted(self->recorder, links, 3));
}

/* Makes a system call, with @forgery in place of its own return address. */
typedef void forger_fn(unsigned long forgery, long number);
forger_fn syscall_returning_to;
code_label after_syscall;
asm(".pushsection .text\n"
"syscall_returning_to:\n"
"	.cfi_startproc\n"
"	mov %rsi, %rax\n"
"	xchg %rdi, (%rsp)\n"
"	syscall\n"
"after_syscall:\n"
"	mov %rdi, (%rsp)\n"
"	ret\n"
"	.cfi_endproc\n"
".popsection");

TEST_F(forged, marker_where_a_table_says_the_return_address_is)
{
	unsigned int i;

	truth = (struct stack){ 1, { (unsigned long)after_syscall } };
	for (i = 0; i < ARRAY_SIZE(markers); i++) {
		syscall_returning_to(markers[i], SYS_getppid);
		EXPECT_TRUE(ends_after(self->recorder, 1, UNWIND_USER_BAD_TABLE));
	}
}

static unsigned long forged_ip;
static bool forge_a_loop;

static void sample_with_forged_context(int signal, siginfo_t *info, void *argument)
{
	mcontext_t *context = &((ucontext_t *)argument)->uc_mcontext, real = *context;

	context->gregs[REG_RIP] = forged_ip;
	if (forge_a_loop) {
		context->gregs[REG_RIP] = (unsigned long)__builtin_return_address(0);
		context->gregs[REG_RSP] = (unsigned long)argument;
	}
	getppid();
	*context = real;
}

/* Whether the chain is getppid(), the handler and the trampoline. */
static bool ends_at_the_trampoline(struct recorder *recorder)
{
	struct sigaction action = {
		.sa_sigaction = sample_with_forged_context,
		.sa_flags = SA_SIGINFO,
	};
	const struct record *sample;

	REQUIRE(!sigaction(SIGUSR1, &action, NULL) && !sigaction(SIGUSR1, NULL, &action));
	raise(SIGUSR1);
	sample = recorder_next(recorder);

	return stack_ends_with(sample->user,
			       &(struct stack){ 1, { (unsigned long)action.sa_restorer } }) &&
	       sample->user->nr == 3 &&
	       (!sample->deferred || sample->end > UNWIND_USER_DEPTH_LIMIT) &&
	       recorder_last_chain(recorder)->nr_markers == sample->deferred;
}

TEST_F(forged, signal_frame)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(markers); i++) {
		forged_ip = markers[i];
		EXPECT_TRUE(ends_at_the_trampoline(self->recorder));
	}

	forge_a_loop = true;
	EXPECT_TRUE(ends_at_the_trampoline(self->recorder));
}

static sigjmp_buf escape;

static void recover(int signal)
{
	siglongjmp(escape, 1);
}

static own_frame void jump_to(unsigned long address)
{
	if (!sigsetjmp(escape, 1))
		((void (*)(void))address)();
}

TEST_F(forged, marker_as_the_instruction_pointer)
{
	struct perf_event_attr attr = tracepoint_event("signal/signal_generate");
	struct recorder *recorder = recorder_open(in_style(attr, variant->deferred), THIS_THREAD);
	const struct record *sample;
	unsigned int i;

	signal(SIGSEGV, recover);
	for (i = 0; i < ARRAY_SIZE(markers); i++) {
		jump_to(markers[i]);
		sample = recorder_next(recorder);
		ASSERT_NE(NULL, sample->user);
		EXPECT_EQ(0, sample->user->nr);
		EXPECT_EQ(0, recorder_last_chain(recorder)->nr_markers);
	}
}

TEST_HARNESS_MAIN
