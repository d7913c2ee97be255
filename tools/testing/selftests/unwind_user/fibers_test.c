// SPDX-License-Identifier: GPL-2.0
/* A fiber's stack ends at its base, whatever lies beyond. */
#include <ucontext.h>

#include "lib/selftest.h"

LOADS_OWN_TABLES_FIRST;

#define STACK_WORDS	8192
/* From the system call of sample_here() up to and including the fiber's function. */
#define FIBER_FRAMES	3

static struct stack truth;

/* Each word of the stack looks like a return address, and it lies within the thread's stack. */
FIXTURE(fiber) {
	struct recorder *recorder;
	unsigned long stack[STACK_WORDS];
};

static own_frame void *a_return_address(void)
{
	return __builtin_return_address(0);
}

FIXTURE_SETUP(fiber)
{
	unsigned int i;

	for (i = 0; i < STACK_WORDS; i++)
		self->stack[i] = (unsigned long)a_return_address();
	stay_on_this_cpu();
	self->recorder = recorder_open(marker_event(), THIS_THREAD);
}

FIXTURE_TEARDOWN(fiber) {}

static own_frame void fiber_function(void)
{
	sample_here(&truth);
}

/* The frame pointer that the fiber inherits from this leads to live frames. */
static own_frame void run_with_makecontext(void *stack, size_t size)
{
	ucontext_t fiber, scheduler;

	asm volatile("" : : "r" (__builtin_frame_address(0)));
	REQUIRE(!getcontext(&fiber));
	fiber.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = size };
	fiber.uc_link = &scheduler;
	makecontext(&fiber, fiber_function, 0);
	REQUIRE(!swapcontext(&scheduler, &fiber));
}

TEST_F(fiber, from_makecontext)
{
	int pass;

	/* The second time, the rules come from the cache. */
	for (pass = 0; pass < 2; pass++) {
		run_with_makecontext(self->stack, sizeof(self->stack) / 2);
		ASSERT_EQ(FIBER_FRAMES + 1, truth.nr);
		EXPECT_TRUE(is_whole(recorder_next(self->recorder), &truth));
	}
}

/* Calls fiber_function() with the stack pointer at @base. */
typedef void switch_fn(void *base);

#define SWITCH(name, cfi, prologue)		\
	asm(".pushsection .text\n"		\
	    #name ":\n"				\
	    "	.cfi_startproc\n"		\
	    "	push %rbx\n"			\
	    "	push %rbp\n"			\
	    "	mov %rsp, %rbx\n"		\
	    "	mov %rdi, %rsp\n"		\
	    cfi "\n" prologue "\n"		\
	    "	call *fiber_entry(%rip)\n"	\
	    "	mov %rbx, %rsp\n"		\
	    "	pop %rbp\n"			\
	    "	pop %rbx\n"			\
	    "	ret\n"				\
	    "	.cfi_endproc\n"			\
	    ".popsection")

void (*fiber_entry)(void) = fiber_function;

switch_fn switch_with_root_cfi, switch_with_null_ra;
SWITCH(switch_with_root_cfi, ".cfi_undefined %rip", "");
SWITCH(switch_with_null_ra, ".cfi_def_cfa_offset 16", "push $0; push $0");

static bool ends_at_the_switch(struct recorder *recorder, unsigned long *stack,
			       switch_fn *switch_to, enum unwind_user_end end)
{
	bool whole = true;
	int pass;

	for (pass = 0; pass < 2; pass++) {
		switch_to((void *)((unsigned long)&stack[STACK_WORDS / 2] & -16));
		whole &= ends_as(recorder_next(recorder), &truth, end);
	}
	return whole && truth.nr == FIBER_FRAMES + 1;
}

TEST_F(fiber, with_cfi_that_says_so)
{
	EXPECT_TRUE(ends_at_the_switch(self->recorder, self->stack, switch_with_root_cfi,
				       UNWIND_USER_ROOT));
}

/* Wrong CFI may find a zero too, so that is no evidence of a root. */
TEST_F(fiber, with_a_null_return_address)
{
	EXPECT_TRUE(ends_at_the_switch(self->recorder, self->stack, switch_with_null_ra,
				       UNWIND_USER_NULL_CALLER));
}

static void switch_in_generated_code(void *base)
{
	static const __u8 code[] = {
		0x53, 0x55,		/* push %rbx; push %rbp */
		0x48, 0x89, 0xe3,	/* mov %rsp, %rbx */
		0x48, 0x89, 0xfc,	/* mov %rdi, %rsp */
		0x6a, 0x00, 0x6a, 0x00,	/* push $0; push $0 */
		0x48, 0x89, 0xe5,	/* mov %rsp, %rbp */
		0xff, 0xd6,		/* call *%rsi */
		0x48, 0x89, 0xdc,	/* mov %rbx, %rsp */
		0x5d, 0x5b, 0xc3,	/* pop %rbp; pop %rbx; ret */
	};
	static void (*generated)(void *base, void (*function)(void));

	if (!generated) {
		generated = map_anonymous(getpagesize(), PROT_READ | PROT_WRITE | PROT_EXEC,
					  MAP_PRIVATE);
		memcpy(generated, code, sizeof(code));
	}
	generated(base, fiber_function);
}

TEST_F(fiber, with_a_null_frame_record)
{
	EXPECT_TRUE(ends_at_the_switch(self->recorder, self->stack, switch_in_generated_code,
				       UNWIND_USER_NULL_CALLER));
}

TEST_HARNESS_MAIN
