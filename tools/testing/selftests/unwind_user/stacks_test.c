// SPDX-License-Identifier: GPL-2.0
/* Stacks that are large, deep, swapped out or unreadable. */
#include <sys/swap.h>

#include "lib/selftest.h"

WAITS_FOR_TABLES;

#define PAGE		4096UL
#define MAX_STACK	"/proc/sys/kernel/perf_event_max_stack"
#define SWAP_DEVICE	"/dev/zram0"
#define PAGEMAP_SWAPPED	_BITULL(62)

static struct stack truth;

static void keep(void *memory)
{
	asm volatile("" : : "r" (memory) : "memory");
}

#define FIXED_FRAMES(name, size)						\
	static own_frame void name(unsigned int nr, void (*callback)(void))	\
	{									\
		char padding[size];						\
										\
		keep(padding);							\
		if (--nr)							\
			name(nr, callback);					\
		else								\
			callback();						\
	}

FIXED_FRAMES(small_frames, 8)
FIXED_FRAMES(frames_of_two_pages, 2 * PAGE)
FIXED_FRAMES(frames_of_300_kib, 300 << 10)
FIXED_FRAMES(frames_of_20_mib, 20 << 20)

/* Each frame is large enough to look like a change of stacks, of which a walk allows fewer. */
static own_frame void variable_frames(unsigned int nr, void (*callback)(void))
{
	keep(alloca((200 << 10) + nr));
	if (--nr)
		variable_frames(nr, callback);
	else
		callback();
}

static void take_sample(void)
{
	sample_here(&truth);
}

FIXTURE(large) {
	pthread_attr_t attr;
};

struct descent {
	void (*function)(unsigned int nr, void (*callback)(void));
	unsigned int nr;
};

FIXTURE_VARIANT(large) {
	struct descent descent;
};

FIXTURE_VARIANT_ADD(large, 300_kib) { { frames_of_300_kib, 40 } };
FIXTURE_VARIANT_ADD(large, 20_mib) { { frames_of_20_mib, 3 } };
FIXTURE_VARIANT_ADD(large, alloca) { { variable_frames, 40 } };

FIXTURE_SETUP(large)
{
	ASSERT_EQ(0, prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0));
	pthread_attr_init(&self->attr);
	pthread_attr_setstacksize(&self->attr, 64 << 20);
}

FIXTURE_TEARDOWN(large) {}

static void *sample_large_frames(void *argument)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	const struct descent *descent = argument;
	int pass;

	/* The second time, the rules come from the cache. */
	stay_on_this_cpu();
	for (pass = 0; pass < 2; pass++) {
		descent->function(descent->nr, take_sample);
		if (!is_whole(recorder_next(recorder), &truth) || truth.nr < descent->nr)
			return NULL;
	}
	return argument;
}

TEST_F(large, frames)
{
	pthread_t thread;
	void *passed;

	ASSERT_EQ(0, pthread_create(&thread, &self->attr, sample_large_frames,
				    (void *)&variant->descent));
	ASSERT_EQ(0, pthread_join(thread, &passed));
	EXPECT_NE(NULL, passed);
}

FIXTURE(raised_limit) {
	struct recorder *recorder;
};

FIXTURE_SETUP(raised_limit)
{
	setting_change(MAX_STACK, "1000");
	self->recorder = recorder_open(marker_event(), THIS_THREAD);
}

TEARDOWN_RESTORES_SETTINGS(raised_limit)

TEST_F(raised_limit, admits_a_thousand_frames_and_no_more)
{
	const struct record *sample;
	unsigned int others;

	small_frames(1, take_sample);
	recorder_next(self->recorder);
	others = truth.nr - 1;

	small_frames(1000 - others, take_sample);
	ASSERT_EQ(1000, truth.nr);
	EXPECT_TRUE(is_whole(recorder_next(self->recorder), &truth));

	small_frames(1001 - others, take_sample);
	sample = recorder_next(self->recorder);
	EXPECT_TRUE(stack_is_cut(sample->user, &truth, 1000));
	EXPECT_EQ(UNWIND_USER_DEPTH_LIMIT, sample->end);
}

/* The pages from a little above the innermost frame up to the test's own. */
static struct {
	unsigned long start, end;
	void (*take_away)(void);
	void (*give_back)(void);
} callers;

/* The frames of getppid() and of this are not in the truth, since backtrace() needs the pages. */
#define UNNOTED_FRAMES	2

static own_frame void sample_without_callers(void)
{
	stack_of_callers(&truth);
	callers.start = ((unsigned long)__builtin_frame_address(0) + PAGE + PAGE / 4) & -PAGE;
	callers.take_away();
	getppid();
	if (callers.give_back)
		callers.give_back();
}

static void swap_out(void)
{
	int pagemap = open("/proc/self/pagemap", O_RDONLY);
	unsigned long page;

	REQUIRE(!madvise((void *)callers.start, callers.end - callers.start, MADV_PAGEOUT));
	for (page = callers.start; page < callers.end; page += PAGE) {
		__u64 entry;

		REQUIRE(pread(pagemap, &entry, sizeof(entry), page / PAGE * sizeof(entry)) > 0);
		REQUIRE(entry & PAGEMAP_SWAPPED);
	}
}

/* Without this, the padding would have no pages to swap out. */
static own_frame void touch_stack(void)
{
	char memory[1 << 20];

	memset(memory, 1, sizeof(memory));
	keep(memory);
}

static void descend_in_handler(int signal)
{
	frames_of_two_pages(40, sample_without_callers);
}

static void raise_signal(void)
{
	signal(SIGUSR1, descend_in_handler);
	raise(SIGUSR1);
}

FIXTURE(swap) {
	struct recorder *recorder;
};

FIXTURE_SETUP(swap)
{
	module_load("zram");
	ASSERT_EQ(0, system("echo 16M >/sys/block/zram0/disksize && mkswap -q " SWAP_DEVICE));
	ASSERT_EQ(0, swapon(SWAP_DEVICE, 0));
	/* Pages that another CPU has yet to put on its lists cannot be reclaimed. */
	stay_on_this_cpu();
	touch_stack();
	self->recorder = recorder_open(marker_event(), THIS_THREAD);
}

FIXTURE_TEARDOWN_PARENT(swap)
{
	EXPECT_EQ(0, swapoff(SWAP_DEVICE));
	module_unload("zram");
}

TEST_F(swap, frames_and_a_signal_frame_are_read_back)
{
	const struct record *sample;

	callers.end = ((unsigned long)__builtin_frame_address(0) - 8 * PAGE) & -PAGE;
	callers.take_away = swap_out;
	frames_of_two_pages(40, raise_signal);

	sample = recorder_next(self->recorder);
	ASSERT_TRUE(stack_ends_with(sample->user, &truth));
	EXPECT_EQ(UNNOTED_FRAMES + truth.nr, sample->user->nr);
	EXPECT_EQ(UNWIND_USER_ROOT, sample->end);
}

static void forbid(void)
{
	REQUIRE(!mprotect((void *)callers.start, 2 * PAGE, PROT_NONE));
}

static void allow(void)
{
	REQUIRE(!mprotect((void *)callers.start, 2 * PAGE, PROT_READ | PROT_WRITE));
}

TEST(protected_page_ends_the_walk)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	long ends = module_stat("end.unreadable");
	const struct record *sample;

	callers.take_away = forbid;
	callers.give_back = allow;
	frames_of_two_pages(3, sample_without_callers);

	sample = recorder_next(recorder);
	ASSERT_NE(NULL, sample->user);
	ASSERT_EQ(UNNOTED_FRAMES + 1 + SAVES_BELOW_LOCALS, sample->user->nr);
	EXPECT_EQ(truth.ips[0], sample->user->ips[UNNOTED_FRAMES]);
	EXPECT_EQ(UNWIND_USER_UNREADABLE, sample->end);
	EXPECT_EQ(ends + 1, module_stat("end.unreadable"));
}

typedef void stackless_fn(unsigned long sp, long number);
stackless_fn syscall_with_stack_at;
code_label after_stackless_syscall;
asm(".pushsection .text\n"
".globl syscall_with_stack_at, after_stackless_syscall\n"
"syscall_with_stack_at:\n"
"	.cfi_startproc\n"
	ASM_OPEN_FRAME ASM_SYSCALL_ON_STACK
"after_stackless_syscall:\n"
	ASM_RESTORE_STACK ASM_CLOSE_FRAME ASM_RETURN
"	.cfi_endproc\n"
".popsection");

TEST(stack_pointer_that_leads_nowhere)
{
	const unsigned long pointers[] = {
		0, 1UL << 40, 1UL << 47, 1UL << 63, 0xffffffff81000000, -8UL
	};
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	const struct record *sample;
	unsigned int i;

	truth = (struct stack){ 1, { (unsigned long)after_stackless_syscall } };
	for (i = 0; i < ARRAY_SIZE(pointers); i++) {
		syscall_with_stack_at(pointers[i], SYS_getppid);
		sample = recorder_next(recorder);
		EXPECT_TRUE(stack_equals(sample->user, &truth));
		EXPECT_EQ(UNWIND_USER_UNREADABLE, sample->end);
	}
}

TEST_HARNESS_MAIN
