// SPDX-License-Identifier: GPL-2.0
/* With UNWIND_USER_AT_ONCE, an interrupt of user mode is deferred only if its stack gains. */
#include <dlfcn.h>
#include <linux/unwind_user_perf.h>

#include "lib/selftest.h"

WAITS_FOR_TABLES;

#define __section(name)	__attribute__((__section__(name)))
#define MAX_STACK	"/proc/sys/kernel/perf_event_max_stack"

code_label __start_loop, __stop_loop;

static struct recorder *recorder;
static struct stack callers;
static unsigned int signals_left;

static struct perf_event_attr at_once(struct perf_event_attr attr)
{
	attr.sig_data = UNWIND_USER_AT_ONCE;
	return attr;
}

static struct perf_event_attr timer(void)
{
	struct perf_event_attr attr = user_only(timer_event());

	attr.disabled = 1;
	return attr;
}

/* Whatever is written while this makes no call is a sample of it. */
static own_frame __section("loop") void wait_for_sample(const __u64 *head)
{
	__u64 start = *head;

	while (*head == start)
		asm volatile("" : : : "memory");
}

static own_frame void spin(void *holds_converter)
{
	stack_of_callers(&callers);
	recorder_enable(recorder, true);
	wait_for_sample(&recorder->rings[0]->data_head);

	/* Disabling waits for the stacks that wait. */
	if (holds_converter)
		module_release_converter();
	recorder_enable(recorder, false);
}

static const struct record *sample_of_spin(void)
{
	unsigned int i = recorder_read(recorder);

	while (i--) {
		const struct stack *stack = recorder->samples.at[i]->user;

		if (stack && stack->ips[0] >= (unsigned long)__start_loop &&
		    stack->ips[0] < (unsigned long)__stop_loop)
			return recorder->samples.at[i];
	}
	errx(1, "the loop has no sample");
}

static bool is_spin(const struct record *sample)
{
	return stack_ends_with(sample->user, &callers) && sample->user->nr == callers.nr + 2 &&
	       sample->end == UNWIND_USER_ROOT;
}

static bool is_spin_cut_at(const struct record *sample, unsigned int depth)
{
	return sample->end == UNWIND_USER_DEPTH_LIMIT && sample->user->nr == depth &&
	       !memcmp(sample->user->ips + 2, callers.ips, (depth - 2) * sizeof(*callers.ips));
}

static void raise_again_or_spin(int signal)
{
	if (--signals_left)
		raise(SIGUSR1);
	else
		spin(NULL);
}

static own_frame void spin_in_handlers(unsigned int nr, unsigned int depth)
{
	struct sigaction action = { .sa_handler = raise_again_or_spin, .sa_flags = SA_NODEFER };

	if (depth) {
		spin_in_handlers(nr, depth - 1);
		return;
	}
	REQUIRE(!sigaction(SIGUSR1, &action, NULL));
	signals_left = nr;
	raise(SIGUSR1);
}

FIXTURE(at_once) {};

FIXTURE_SETUP(at_once)
{
	recorder = recorder_open(at_once(timer()), THIS_THREAD);
	warm_up();
}

TEARDOWN_RESTORES_SETTINGS(at_once);

TEST_F(at_once, whole_stack_is_in_its_sample)
{
	spin(NULL);
	EXPECT_TRUE(is_spin(sample_of_spin()));
	EXPECT_FALSE(sample_of_spin()->deferred);
}

TEST_F(at_once, other_events_are_deferred)
{
	recorder = recorder_open(timer(), THIS_THREAD);
	spin(NULL);
	EXPECT_TRUE(is_spin(sample_of_spin()));
	EXPECT_TRUE(sample_of_spin()->deferred);
}

TEST_F(at_once, system_call_is_deferred)
{
	struct stack truth;

	recorder = recorder_open(at_once(marker_event()), THIS_THREAD);
	sample_here(&truth);
	EXPECT_TRUE(is_whole(recorder_next(recorder), &truth));
}

TEST_F(at_once, stack_waits_for_a_missing_table)
{
	struct image image = image_read("./libhop.so");
	hop_fn *hop;

	module_hold_converter();
	hop = dlsym(dlopen(image_write_new(&image), RTLD_NOW), "hop");
	ASSERT_NE(NULL, hop);
	hop(spin, hop);

	EXPECT_TRUE(is_spin(sample_of_spin()));
	EXPECT_TRUE(sample_of_spin()->deferred);
}

TEST_F(at_once, depth_limit_is_told)
{
	struct perf_event_attr attr = at_once(timer());

	attr.sample_max_stack = 4;
	recorder = recorder_open(attr, THIS_THREAD);
	spin(NULL);
	EXPECT_TRUE(is_spin_cut_at(sample_of_spin(), attr.sample_max_stack));
	EXPECT_FALSE(sample_of_spin()->deferred);
}

TEST_F(at_once, signal_frames_are_marked)
{
	spin_in_handlers(2, 0);
	EXPECT_TRUE(is_spin(sample_of_spin()));
	EXPECT_FALSE(sample_of_spin()->deferred);
	EXPECT_EQ(4, sample_of_spin()->nr_markers);
}

#ifdef __x86_64__
/* Its CFI finds a null return address. */
void call_without_caller(void (*function)(void));
code_label place_of_cut;
asm(".pushsection .text\n"
	"call_without_caller:\n"
	"	.cfi_startproc\n"
	"	push %rbp\n"
	"	xor %ebp, %ebp\n"
	"	push %rbp\n"
	"	push %rbp\n"
	"	call *%rdi\n"
	"place_of_cut:\n"
	"	add $16, %rsp\n"
	"	pop %rbp\n"
	"	ret\n"
	"	.cfi_endproc\n"
	".popsection");

static void spin_in_a_handler(void)
{
	spin_in_handlers(1, 0);
}

TEST_F(at_once, markers_do_not_move_the_place_of_a_cut)
{
	char line[64];
	Dl_info file;

	ASSERT_TRUE(dladdr(place_of_cut, &file));
	sprintf(line, "\tnull_caller\t%#tx\t", (char *)place_of_cut - (char *)file.dli_fbase);
	ASSERT_EQ(0, write_text("1", "/proc/unwind_user/reset"));
	call_without_caller(spin_in_a_handler);

	EXPECT_EQ(UNWIND_USER_NULL_CALLER, sample_of_spin()->end);
	EXPECT_FALSE(sample_of_spin()->deferred);
	EXPECT_NE(NULL, strstr(read_text("/proc/unwind_user/cuts"), line));
}
#endif

/* Each signal takes two markers, and a chain has room for eight beside its frames. */
TEST_F(at_once, stack_whose_markers_do_not_fit_is_deferred)
{
	unsigned int limit = atoi(read_text(MAX_STACK));

	spin_in_handlers(6, limit);
	EXPECT_TRUE(is_spin_cut_at(sample_of_spin(), limit));
	EXPECT_TRUE(sample_of_spin()->deferred);
}

TEST_HARNESS_MAIN
