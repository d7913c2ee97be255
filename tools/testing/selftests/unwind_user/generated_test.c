// SPDX-License-Identifier: GPL-2.0
/* Code in anonymous memory that nobody registers, called from code that keeps a frame pointer. */
#include "lib/selftest.h"

WAITS_FOR_TABLES;

#ifdef __x86_64__
#define OPEN(size)	"sub $" #size " + 8, %rsp\n"
#define CLOSE(size)	"add $" #size " + 8, %rsp\n"
/* As a matcher of regular expressions does, it saves every register, and uses FP for data. */
#define MATCHER		"push %rbx; push %r15; push %rbp; push %r12; sub $0x58, %rsp\n" \
			"mov %rdi, %rbp; jmp 2f\n" \
			"1: add $0x58, %rsp; pop %r12; pop %rbp; pop %r15; pop %rbx; ret\n" \
			"2:" ASM_CALL_BACK "jmp 1b\n"
/* Nothing but a computed jump leads into its body or out of it. */
#define THREADED	"sub $24, %rsp; lea 1f(%rip), %rax; jmp *%rax; ud2\n" \
			"1:" ASM_CALL_BACK "lea 2f(%rip), %rax; jmp *%rax; ud2\n" \
			"2: add $24, %rsp; ret\n"
#define HOST		"push %rbp; .cfi_def_cfa_offset 16; .cfi_offset 6, -16\n" \
			"mov %rsp, %rbp; .cfi_def_cfa_register 6\n" \
			"call *generated(%rip)\n" \
			"return_to_host: pop %rbp; .cfi_def_cfa 7, 8; ret\n"
#else
#define OPEN(size)	"sub sp, sp, #" #size " + 16; str x30, [sp, #" #size " + 8]\n"
#define CLOSE(size)	"ldr x30, [sp, #" #size " + 8]; add sp, sp, #" #size " + 16\n"
#define MATCHER		"stp x19, x30, [sp, #-96]!; stp x20, x29, [sp, #16]; mov x29, x0; b 2f\n" \
			"1: ldp x20, x29, [sp, #16]; ldp x19, x30, [sp], #96; ret\n" \
			"2:" ASM_CALL_BACK "b 1b\n"
#define THREADED	OPEN(16) "adr x9, 1f; br x9; udf #0\n" \
			"1:" ASM_CALL_BACK "adr x9, 2f; br x9; udf #0\n" \
			"2:" CLOSE(16) ASM_RETURN
#define HOST		"stp x29, x30, [sp, #-16]!; .cfi_def_cfa_offset 16\n" \
			".cfi_offset 29, -16; .cfi_offset 30, -8; mov x29, sp\n" \
			"adrp x9, generated; ldr x9, [x9, :lo12:generated]; blr x9\n" \
			"return_to_host: ldp x29, x30, [sp], #16; ret\n"
#endif

#define FRAMELESS(size)	OPEN(size) ASM_CALL_BACK CLOSE(size) ASM_RETURN

#define SHAPE(name, code)								\
	code_label name##_start, name##_end;						\
	asm(".pushsection .rodata; .balign 8; .globl " #name "_start, " #name "_end\n"	\
	    #name "_start:\n" code #name "_end:\n.popsection");				\
	static const struct shape name = { (void *)name##_start, (void *)name##_end }

struct shape {
	const __u8 *start, *end;
};

SHAPE(trampoline, FRAMELESS(0));
SHAPE(small_frame, FRAMELESS(32));
SHAPE(other_frame, FRAMELESS(64));
SHAPE(large_frame, FRAMELESS(2048));
SHAPE(chained, ASM_CHAINED_HOP);
SHAPE(matcher, MATCHER);
SHAPE(threaded, THREADED);

hop_fn *generated;
hop_fn host;
code_label return_to_host;
asm(".pushsection .text; .globl host, return_to_host\n"
"host: .cfi_startproc\n" HOST ".cfi_endproc\n.popsection");

#define HEAP_SIZE	(1024 * 1024)
#define RWX		(PROT_READ | PROT_WRITE | PROT_EXEC)

/* After glibc 2.36's memcpy() for arm64, QEMU goes on running some of the old code. */
static void emit(__u8 *at, const struct shape *shape)
{
	for (long i = 0; i < shape->end - shape->start; i++)
		__atomic_store_n(at + i, shape->start[i], __ATOMIC_RELAXED);
	__builtin___clear_cache((char *)at, (char *)at + (shape->end - shape->start));
	generated = (hop_fn *)at;
}

static const struct record *sample_generated(struct recorder *recorder, struct stack *truth)
{
	__u64 *hosts = truth->ips + FRAMES_TO_HOP;

	sample_through(host, truth);
	memmove(hosts + 1, hosts, (truth->nr++ - FRAMES_TO_HOP) * sizeof(*hosts));
	*hosts = (unsigned long)return_to_host;
	return recorder_next(recorder);
}

static bool is_right(struct recorder *recorder)
{
	struct stack truth;

	return is_whole(sample_generated(recorder, &truth), &truth);
}

/* A wrong frame ends the test, and so does a cut stack that is said to be whole. */
static bool is_right_or_cut(struct recorder *recorder)
{
	struct stack truth;
	const struct record *sample = sample_generated(recorder, &truth);

	REQUIRE(stack_is_not_wrong(sample->user, &truth));
	REQUIRE(sample->user->nr == truth.nr || !sample->deferred ||
		sample->end != UNWIND_USER_ROOT);
	return sample->user->nr == truth.nr;
}

FIXTURE(code) {
	__u8 *heap;
};

FIXTURE_VARIANT(code) {
	const struct shape *shape;
};

FIXTURE_VARIANT_ADD(code, trampoline) { &trampoline };
FIXTURE_VARIANT_ADD(code, small_frame) { &small_frame };
FIXTURE_VARIANT_ADD(code, large_frame) { &large_frame };
FIXTURE_VARIANT_ADD(code, chained) { &chained };
FIXTURE_VARIANT_ADD(code, matcher) { &matcher };

FIXTURE_SETUP(code)
{
	stay_on_this_cpu();
	self->heap = map_anonymous(HEAP_SIZE, RWX, MAP_PRIVATE);
	emit(self->heap + 0x30, variant->shape);
}

FIXTURE_TEARDOWN(code) {}

TEST_F(code, first_stack_is_whole)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);

	EXPECT_TRUE(is_right(recorder));
	EXPECT_TRUE(is_right(recorder));
}

TEST_F(code, plain_event_is_never_wrong_and_soon_whole)
{
	struct recorder *recorder;

	warm_up();
	recorder = recorder_open(undeferred(marker_event()), THIS_THREAD);
	EXPECT_TRUE(EVENTUALLY(is_right_or_cut(recorder)));
}

/* The two differ only in the size of the frame, and nothing tells the kernel of the change. */
TEST(rewritten_code_gets_new_rules)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	const struct shape *shapes[] = { &small_frame, &other_frame, &matcher, &small_frame };
	__u8 *heap = map_anonymous(HEAP_SIZE, RWX, MAP_PRIVATE);
	unsigned int i;

	stay_on_this_cpu();
	for (i = 0; i < ARRAY_SIZE(shapes); i++) {
		emit(heap, shapes[i]);
		EXPECT_TRUE(is_right(recorder));
		EXPECT_TRUE(is_right(recorder));
	}
}

TEST(code_added_beside_older_code)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	__u8 *heap = map_anonymous(HEAP_SIZE, RWX, MAP_PRIVATE);
	unsigned int offset;

	for (offset = 0x80; offset < HEAP_SIZE; offset *= 4) {
		emit(heap + offset - 8, &small_frame);
		EXPECT_TRUE(is_right(recorder));
	}
}

TEST(heap_that_is_never_writable_and_executable)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	__u8 *heap = map_anonymous(HEAP_SIZE, PROT_NONE, MAP_PRIVATE);
	const struct shape *shapes[] = { &small_frame, &other_frame };
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(shapes); i++) {
		ASSERT_EQ(0, mprotect(heap, getpagesize(), PROT_READ | PROT_WRITE));
		emit(heap, shapes[i]);
		ASSERT_EQ(0, mprotect(heap, getpagesize(), PROT_READ | PROT_EXEC));
		EXPECT_TRUE(is_right(recorder));
	}
}

TEST(child_of_fork_has_code_of_its_own)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	__u8 *heap = map_anonymous(HEAP_SIZE, RWX, MAP_PRIVATE);
	pid_t child;

	emit(heap, &small_frame);
	ASSERT_TRUE(is_right(recorder));
	child = fork_bound();
	if (!child) {
		emit(heap, &other_frame);
		_exit(!is_right(recorder_open(marker_event(), THIS_THREAD)));
	}
	EXPECT_TRUE(exits_cleanly(child));
	EXPECT_TRUE(is_right(recorder));
}

TEST(code_that_cannot_be_followed_drops_no_frame)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);

	emit(map_anonymous(HEAP_SIZE, RWX, MAP_PRIVATE), &threaded);
	is_right_or_cut(recorder);
	is_right_or_cut(recorder);
}

FIXTURE(failing_converter) {};

FIXTURE_SETUP(failing_converter)
{
	warm_up();
	module_replace_converter("exit 1");
}

TEARDOWN_RESTORES_SETTINGS(failing_converter)

TEST_F(failing_converter, frameless_code_drops_no_frame)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);

	emit(map_anonymous(HEAP_SIZE, RWX, MAP_PRIVATE), &small_frame);
	EXPECT_FALSE(is_right_or_cut(recorder));
	emit(map_anonymous(HEAP_SIZE, RWX, MAP_PRIVATE), &chained);
	EXPECT_TRUE(is_right(recorder));
}

/* Each rewrite would need a conversion. Past a burst of those, stacks are cut instead. */
TEST(rewrites_are_converted_at_a_limited_rate)
{
	__u8 *heap = map_anonymous(HEAP_SIZE, RWX, MAP_PRIVATE);
	const unsigned int nr = 1000, burst = 64, per_second = 5;
	time_t start = time(NULL);
	struct recorder *recorder;
	long before;
	unsigned int i;

	warm_up();
	recorder = recorder_open(undeferred(marker_event()), THIS_THREAD);
	before = module_stat("conversions");
	for (i = 0; i < nr; i++) {
		emit(heap, i % 2 ? &small_frame : &other_frame);
		is_right_or_cut(recorder);
		recorder_forget(recorder);
	}
	ASSERT_TRUE(EVENTUALLY(module_is_idle()));
	EXPECT_GT(module_stat("conversions"), before);
	EXPECT_LE(module_stat("conversions") - before,
		  burst + per_second * (time(NULL) - start + 2));
}

TEST_HARNESS_MAIN
