// SPDX-License-Identifier: GPL-2.0
/* The same addresses as glibc, through each kind of frame. */
#include <alloca.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

#include "traces.h"

#define NR_KINDS	5

static void descend(int depth);

static __always_inline void keep(void *memory)
{
	asm volatile("" : : "r"(memory) : "memory");
}

#define LINK(name, local)						\
	static own_frame void name(int depth)				\
	{								\
		local;							\
									\
		keep(bytes);						\
		descend(depth - 1);					\
		keep(bytes);						\
	}

LINK(small, char bytes[8])
LINK(large, char bytes[70000])
LINK(variable, char *bytes = alloca(depth * 24))
LINK(realigned, char bytes[64] __aligned(256))
LINK(both, char aligned[64] __aligned(256); char *bytes = alloca(depth); keep(aligned))

static own_frame void descend(int depth)
{
	static void (*const links[NR_KINDS])(int) = { small, large, variable, realigned, both };

	if (depth)
		links[random_below(NR_KINDS)](depth);
	else
		check_against_glibc();
}

/* Counts the library's fallbacks to libgcc, which would otherwise hide the walker's mistakes. */
static int nr_fallbacks;

typeof(_Unwind_Backtrace) __real__Unwind_Backtrace;

_Unwind_Reason_Code __wrap__Unwind_Backtrace(_Unwind_Trace_Fn visit, void *data)
{
	__atomic_fetch_add(&nr_fallbacks, 1, __ATOMIC_RELAXED);
	return __real__Unwind_Backtrace(visit, data);
}

TEST(compiled_frames_need_no_fallback)
{
	for (int i = 0; i < 200; i++)
		descend(random_below(40));
	ASSERT_EQ(nr_fallbacks, 0);
}

static void check_in_hop(void *return_address)
{
	check_against_glibc();
}

TEST(expression_falls_back_to_libgcc)
{
	open_hop("odd").hop(check_in_hop);
	ASSERT_EQ(nr_fallbacks, 2);
}

static int compare(const void *a, const void *b)
{
	check_against_glibc();
	return 0;
}

TEST(through_the_c_library)
{
	int numbers[9] = {};

	qsort(numbers, ARRAY_SIZE(numbers), sizeof(*numbers), compare);
}

static own_frame __attribute__((__noreturn__)) void check_and_exit(void)
{
	check_against_glibc();
	_exit(nr_fallbacks ? KSFT_FAIL : KSFT_PASS);
}

TEST(call_that_ends_its_function)
{
	check_and_exit();
}

static void check_each_size(void *return_address)
{
	struct trace whole, part;

	whole.nr = backtrace(whole.frames, MAX_FRAMES);
	for (int size = -1; size <= whole.nr + 1; size++) {
		CASE("size %d", size);
		memset(&part, 0, sizeof(part));
		errno = EDOM;
		part.nr = unwind_user_backtrace(part.frames, size);
		assert(errno == EDOM);
		assert(!part.frames[max(size, 0)]);
		part.frames[0] = whole.frames[0];
		check_trace(&part, whole.frames, min(max(size, 0), whole.nr));
	}
}

TEST(size_is_not_exceeded)
{
	check_each_size(NULL);
	open_hop("odd").hop(check_each_size);
}

/* The walker looks above the outermost frame for a signal's, so the stack ends at a guard. */
static void run_fiber(void (*fiber)(void))
{
	size_t size = 256 << 10;
	char *stack = mmap(NULL, 2 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ucontext_t ours, its;

	assert(!mprotect(stack, size, PROT_READ | PROT_WRITE) && !getcontext(&its));
	its.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = size };
	its.uc_link = &ours;
	makecontext(&its, fiber, 0);
	assert(!swapcontext(&ours, &its));
}

TEST(fiber)
{
	run_fiber(check_against_glibc);
}

static int (*tail_method)(void **, int);
static struct trace *tail_trace;

static __attribute__((__optimize__("optimize-sibling-calls"))) void trace_by_tail_call(void)
{
	tail_method(tail_trace->frames, MAX_FRAMES);
}

/* The return address is then a function's first byte, so the rule before it does not apply. */
TEST(tail_call_from_a_fiber)
{
	struct trace traces[2] = {};

	for (int i = 0; i < 2; i++) {
		tail_method = i ? backtrace : unwind_user_backtrace;
		tail_trace = &traces[i];
		run_fiber(trace_by_tail_call);
	}
	ASSERT_NE(traces[1].frames[0], NULL);
	for (int i = 0; traces[1].frames[i] || traces[0].frames[i]; i++)
		ASSERT_EQ(traces[0].frames[i], traces[1].frames[i]);
}

#ifndef __s390x__
TEST(context_from_getcontext)
{
	struct trace ours, glibcs;
	ucontext_t context;

	ASSERT_EQ(getcontext(&context), 0);
	ours.nr = unwind_user_backtrace_context(&context, ours.frames, MAX_FRAMES);
	glibcs.nr = backtrace(glibcs.frames, MAX_FRAMES);
	ours.frames[0] = glibcs.frames[0];
	check_trace(&ours, glibcs.frames, glibcs.nr);
}
#endif
