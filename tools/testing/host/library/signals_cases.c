// SPDX-License-Identifier: GPL-2.0
/* Traces from signal handlers. */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

#include "traces.h"

#define NR_INTERRUPTIONS	3000
#define PAINT			0xa5
#ifdef __x86_64__
#define PROMISED_STACK		(4 << 10)
#else
#define PROMISED_STACK		(12 << 10)
#endif

/* Version, no augmentation, the two factors, the return address's column, and the program */
#if defined(__x86_64__)
#define ENTRY_CIE		{ 1, 0, 1, 0x78, 16, 0x0c, 7, 8, 0x90, 1 }
#elif defined(__aarch64__)
#define ENTRY_CIE		{ 1, 0, 4, 0x78, 30, 0x0c, 31, 0 }
#else
#define ENTRY_CIE		{ 1, 0, 1, 0x78, 14, 0x0c, 15, 0xa0, 1 }
#endif

static int nr_handled;
static __thread bool in_handler;
static char alternate_stack[256 << 10] __aligned(16);

/* Replaces the C library's malloc(), for libgcc and the loader too. */
void *malloc(size_t size)
{
	if (in_handler)
		abort();
	return __libc_malloc(size);
}

static void use_alternate_stack(void)
{
	stack_t stack = { .ss_sp = alternate_stack, .ss_size = sizeof(alternate_stack) };

	assert(!sigaltstack(&stack, NULL));
}

/* The context's trace is the handler's, after the frames of the handler and the trampoline. */
static own_frame void check_both(int signal, siginfo_t *info, void *context)
{
	struct trace ours, glibcs;
	int trampoline = 0;

	take_traces(&ours, &glibcs);
	check_trace(&ours, glibcs.frames, glibcs.nr);

	while (trampoline < glibcs.nr && glibcs.frames[trampoline] != __builtin_return_address(0))
		trampoline++;
	ours.nr = unwind_user_backtrace_context(context, ours.frames, MAX_FRAMES);
	assert(ours.nr);
	check_trace(&ours, &glibcs.frames[trampoline + 1], glibcs.nr - trampoline - 1);

	if (signal == SIGUSR1)
		raise(SIGUSR2);
	__atomic_fetch_add(&nr_handled, 1, __ATOMIC_RELEASE);
}

static void raise_first(void *return_address)
{
	raise(SIGUSR1);
}

TEST(nested_signals_on_two_stacks)
{
	use_alternate_stack();
	handle(SIGUSR1, check_both, 0);
	handle(SIGUSR2, check_both, SA_ONSTACK);
	raise_first(NULL);
	open_hop("odd").hop(raise_first);
	ASSERT_EQ(nr_handled, 4);
}

static void *interrupt(void *victim)
{
	for (int i = 0; i < NR_INTERRUPTIONS; i++) {
		usleep(random_below(50));
		pthread_kill(*(pthread_t *)victim, SIGUSR2);
		while (__atomic_load_n(&nr_handled, __ATOMIC_ACQUIRE) == i)
			sched_yield();
	}
	return NULL;
}

static void check_without_malloc(int signal, siginfo_t *info, void *context)
{
	struct trace ours, glibcs;

	in_handler = true;
	take_traces(&ours, &glibcs);
	check_trace(&ours, glibcs.frames, glibcs.nr);
	in_handler = false;
	__atomic_fetch_add(&nr_handled, 1, __ATOMIC_RELEASE);
}

static void trace_a_while(void *return_address)
{
	struct trace trace;

	for (int i = 0; i < 30; i++) {
		trace.nr = unwind_user_backtrace(trace.frames, MAX_FRAMES);
		free(strdup(test_case));
	}
}

/* The signals arrive while malloc() or the loader holds a lock, or inside the library itself. */
TEST(interrupts_anywhere)
{
	pthread_t self = pthread_self(), other;
	void *frame;

	unwind_user_warm_up();
	backtrace(&frame, 1);
	handle(SIGUSR2, check_without_malloc, SA_RESTART);
	ASSERT_EQ(pthread_create(&other, NULL, interrupt, &self), 0);

	for (int i = 0; __atomic_load_n(&nr_handled, __ATOMIC_ACQUIRE) < NR_INTERRUPTIONS; i++) {
		struct library library = open_hop(i % 2 ? "no_id" : "twin");

		library.hop(trace_a_while);
		dlclose(library.handle);
	}
	ASSERT_EQ(pthread_join(other, NULL), 0);
}

static own_frame void measure_stack(int signal, siginfo_t *info, void *context)
{
	static struct trace trace;
	char *lowest = alternate_stack;

	in_handler = true;
	trace.nr = unwind_user_backtrace(trace.frames, MAX_FRAMES);
	in_handler = false;

	while (*lowest == (char)PAINT)
		lowest++;
	ksft_print_msg("%td bytes of stack\n", (char *)__builtin_frame_address(0) - lowest);
	assert(trace.nr > 6 && (char *)__builtin_frame_address(0) - lowest <= PROMISED_STACK);
}

/* The worst case: nothing is cached, and libgcc is needed. */
TEST(first_trace_after_warming_up_is_small_and_allocates_nothing)
{
	memset(alternate_stack, PAINT, sizeof(alternate_stack));
	use_alternate_stack();
	unwind_user_warm_up();
	handle(SIGUSR1, measure_stack, SA_ONSTACK);
	open_hop("odd").hop(raise_first);
}

/* Registers CFI with libgcc that describes an inaccessible page as a function's entry. */
static void *register_bad_function(void)
{
	void *page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	static struct {
		u32 cie_size, cie_id;
		u8 cie[16];
		u32 fde_size, cie_distance;
		void *start;
		u64 size, end;
	} section = { 20, 0, ENTRY_CIE, 20, 28, NULL, 16, 0 };

	section.start = page;
	__register_frame(&section);
	return page;
}

static void trace_each_size(int signal, siginfo_t *info, void *context)
{
	struct trace trace = {};

	in_handler = true;
	for (int size = 1; size <= 4; size++) {
		assert(unwind_user_backtrace_context(context, trace.frames, size) == size);
		assert(!trace.frames[size]);
	}
	_exit(trace.frames[0] != info->si_addr);
}

TEST(fault_in_registered_code)
{
	void (*function)(void);

	function = register_bad_function();
	ASSERT_EQ(_Unwind_FindEnclosingFunction((void *)function + 1), function);
	unwind_user_warm_up();
	handle(SIGSEGV, trace_each_size, 0);
	function();
	ASSERT_TRUE(false);
}

static void expect_only_null(int signal, siginfo_t *info, void *context)
{
	struct trace trace;

	trace.nr = unwind_user_backtrace_context(context, trace.frames, MAX_FRAMES);
	check_trace(&trace, (void *[]){ NULL }, 1);
	trace.nr = unwind_user_backtrace(trace.frames, MAX_FRAMES);
	assert(trace.nr == 3);
	_exit(EXIT_SUCCESS);
}

/* libgcc would fault again here, by reading address 0 to look for a signal trampoline. */
TEST(call_of_a_null_pointer)
{
	void (*function)(void) = NULL;

	handle(SIGSEGV, expect_only_null, 0);
	asm volatile("" : "+r"(function));
	function();
	ASSERT_TRUE(false);
}
