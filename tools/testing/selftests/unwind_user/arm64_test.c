// SPDX-License-Identifier: GPL-2.0
/* What only arm64 has. The oracle sees to prologues, PLTs and the vDSO, which has no CFI. */
#include <sys/auxv.h>
#include <sys/mman.h>

#include "lib/leaves.h"
#include "lib/selftest.h"

WAITS_FOR_TABLES;

#define TAG		(0x5aUL << 56)
#define STACK_SIZE	(256 << 10)
/* With 52-bit addresses, one signature in eight is zero. */
#define NR_SIGNED	64
/* The module takes snapshots of generated code by the block, and 64 in a burst. */
#define BLOCK_SIZE	(64 << 10)
#define NR_BLOCKS	128

static struct stack truth;

#define DEFINE_LEAF(name, before, after)					\
	asm(".pushsection .text\n.globl " #name ", " #name "_after_syscall\n"	\
	    #name ":\n" before "\n"						\
	    "mov x8, x2; svc #0\n" #name "_after_syscall:\n" after "\n.popsection")

DEFINE_LEAF(in_x30, ".cfi_startproc", "ret; .cfi_endproc");
DEFINE_LEAF(in_x15, ".cfi_startproc; mov x15, x30; .cfi_register 30, 15; mov x30, #0",
	    "ret x15; .cfi_endproc");
DEFINE_LEAF(signed_in_x30, ".cfi_startproc; paciasp; .cfi_negate_ra_state",
	    "autiasp; .cfi_negate_ra_state; ret; .cfi_endproc");
DEFINE_LEAF(saved_without_fp, ".cfi_startproc\n" ASM_OPEN_FRAME "mov x30, #0",
	    ASM_CLOSE_FRAME "ret; .cfi_endproc");
DEFINE_LEAF(without_cfi, "sub sp, sp, #32", "add sp, sp, #32; ret");

DECLARE_LEAF(in_x30);
DECLARE_LEAF(in_x15);
DECLARE_LEAF(signed_in_x30);
DECLARE_LEAF(saved_without_fp);
DECLARE_LEAF(without_cfi);

FIXTURE(leaf) {};

FIXTURE_VARIANT(leaf) {
	leaf_fn *code;
	const void *after_syscall;
};

FIXTURE_VARIANT_ADD(leaf, in_x30) { in_x30, in_x30_after_syscall };
FIXTURE_VARIANT_ADD(leaf, in_x15) { in_x15, in_x15_after_syscall };
FIXTURE_VARIANT_ADD(leaf, signed_in_x30) { signed_in_x30, signed_in_x30_after_syscall };
FIXTURE_VARIANT_ADD(leaf, saved_without_fp) { saved_without_fp, saved_without_fp_after_syscall };
FIXTURE_VARIANT_ADD(leaf, without_cfi) { without_cfi, without_cfi_after_syscall };

FIXTURE_SETUP(leaf) {}
FIXTURE_TEARDOWN(leaf) {}

TEST_F(leaf, is_walked_also_under_a_signal)
{
	EXPECT_TRUE(leaf_is_walked(variant->code, variant->after_syscall));
}

TEST(generated_leaf_has_its_caller_in_x30)
{
	const size_t before = (char *)without_cfi_after_syscall - (char *)without_cfi;
	char *code = map_anonymous(getpagesize(), PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE);

	memcpy(code, without_cfi, before + 8);
	__builtin___clear_cache(code, code + before + 8);
	EXPECT_TRUE(leaf_is_walked((leaf_fn *)code, (code_label *)(code + before)));
}

static unsigned int nr_signed;

static own_frame __attribute__((target("branch-protection=pac-ret"))) void sign(unsigned int depth)
{
	void *const *record = __builtin_frame_address(0);

	nr_signed += record[1] != __builtin_return_address(0);
	if (depth)
		sign(depth - 1);
	else
		sample_here(&truth);
}

TEST(signed_return_addresses)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	int pass;

	ASSERT_TRUE(getauxval(AT_HWCAP) & HWCAP_PACA);
	stay_on_this_cpu();
	/* The second time, the rules come from the cache. */
	for (pass = 0; pass < 2; pass++) {
		sign(NR_SIGNED);
		EXPECT_TRUE(is_whole(recorder_next(recorder), &truth));
	}
	EXPECT_LT(NR_SIGNED, nr_signed);
}

static void sample_in_handler(int signal)
{
	sample_here(&truth);
}

static void *sample_on_tagged_stack(void *whole)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	int pass;

	REQUIRE(((unsigned long)__builtin_frame_address(0) & TAG) == TAG);
	signal(SIGUSR1, sample_in_handler);
	for (pass = 0; pass < 2; pass++) {
		sign(1);
		*(bool *)whole &= is_whole(recorder_next(recorder), &truth);
		raise(SIGUSR1);
		*(bool *)whole &= is_whole(recorder_next(recorder), &truth);
	}
	return NULL;
}

TEST(tagged_stack)
{
	char *stack = map_anonymous(STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE);
	pthread_attr_t attr;
	pthread_t thread;
	bool whole = true;

	ASSERT_EQ(0, prctl(PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE, 0, 0, 0));
	stay_on_this_cpu();
	pthread_attr_init(&attr);
	pthread_attr_setstack(&attr, stack + TAG, STACK_SIZE);
	ASSERT_EQ(0, pthread_create(&thread, &attr, sample_on_tagged_stack, &whole));
	ASSERT_EQ(0, pthread_join(thread, NULL));
	EXPECT_TRUE(whole);
}

TEST(section_behind_a_tagged_pointer)
{
	struct jit jit = jit_frameless(SFRAME_V3);

	ASSERT_EQ(0, prctl(PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE, 0, 0, 0));
	jit.section.sframe_start += TAG;
	ASSERT_EQ(0, section_add(jit.section));
	EXPECT_TRUE(is_walked_whole(recorder_open(marker_event(), THIS_THREAD), jit.hop));
}

/* The epilogue is too far off to tell SP, so that must come from the caller's frame record. */
extern const char long_hop[], end_of_long_hop[];
asm(".pushsection .rodata\n"
".globl long_hop, end_of_long_hop\n"
".balign 4\n"
"long_hop: sub sp, sp, #64; stp x29, x30, [sp, #16]; add x29, sp, #16\n" ASM_CALL_BACK
".rept 100; nop; .endr\n"
"ldp x29, x30, [sp, #16]; add sp, sp, #64; ret\n"
"end_of_long_hop:\n"
".popsection");

/* Calls @hop from a frame that has a record, and whose CFI goes by SP. */
typedef void caller_fn(void (*callback)(void *), void *argument, hop_fn *hop);
caller_fn call_with_record;
asm(".pushsection .text\n"
"call_with_record: .cfi_startproc\n"
"stp x29, x30, [sp, #-96]!; .cfi_def_cfa_offset 96; .cfi_offset 29, -96; .cfi_offset 30, -88\n"
"mov x29, sp; blr x2\n"
"ldp x29, x30, [sp], #96; ret; .cfi_endproc\n"
".popsection");

static own_frame void note_callers(void (*callback)(void *), void *argument)
{
	stack_of_callers(&truth);
}

TEST(stack_pointer_is_lost_in_generated_code)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	char *code = map_anonymous(getpagesize(), PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE);
	hop_fn *hops[] = { note_callers, (hop_fn *)code };
	const struct record *sample;
	struct stack inner;
	unsigned int i;

	memcpy(code, long_hop, end_of_long_hop - long_hop);
	__builtin___clear_cache(code, code + getpagesize());
	for (i = 0; i < 2; i++) {
		asm("" : "+r" (i));	/* or the loop is unrolled */
		call_with_record((void (*)(void *))sample_here, &inner, hops[i]);
	}
	sample = recorder_next(recorder);
	EXPECT_TRUE(stack_ends_with(sample->user, &truth));
	EXPECT_EQ(FRAMES_TO_HOP + truth.nr, sample->user->nr);

	/* This caller has no record. */
	sample_through((hop_fn *)code, &truth);
	EXPECT_TRUE(stack_is_cut(recorder_next(recorder)->user, &truth, FRAMES_TO_HOP + 1));
}

FIXTURE(late) {};

FIXTURE_SETUP(late)
{
	warm_up();
	module_hold_converter();
}

FIXTURE_TEARDOWN_PARENT(late)
{
	module_release_converter();
	settings_restore();
	EXPECT_TRUE(EVENTUALLY(module_is_idle()));
}

static void sample_in_hop(void *hop)
{
	struct stack inner;

	((hop_fn *)hop)((void (*)(void *))sample_here, &inner);
}

/* As with Python's -X perf, there are more blocks of generated code than get a snapshot. */
TEST_F(late, epilogue_tells_sp_in_a_stack_that_waited)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	struct image image = image_read("./libhop.so");
	hop_fn *without_table = image_map(&image, image_write_new(&image));
	hop_fn *hops[1 + NR_BLOCKS] = { note_callers };
	unsigned int i;

	for (i = 1; i < ARRAY_SIZE(hops); i++) {
		map_anonymous(BLOCK_SIZE, PROT_NONE, MAP_PRIVATE);
		hops[i] = jit_with_frame_pointer();
	}
	for (i = 0; i < ARRAY_SIZE(hops); i++) {
		asm("" : "+r" (i));	/* or the loop is unrolled */
		call_with_record(sample_in_hop, without_table, hops[i]);
	}

	module_release_converter();
	ASSERT_EQ(NR_BLOCKS, recorder_read(recorder));
	for (i = 0; i < NR_BLOCKS; i++)
		ASSERT_TRUE(stack_ends_with(recorder->samples.at[i]->user, &truth));
}

/*
 * A copy has the code after each return address, which here is the start of a stub. The record
 * is that of the stub's target, and the function after the stub keeps none.
 */
extern const char stub_hop[], in_target[], without_record[], end_of_stub_hop[];
asm(".pushsection .rodata\n"
".globl stub_hop, in_target, without_record, end_of_stub_hop\n"
".balign 8\n"
"stub_hop: stp x29, x30, [sp, #-16]!; mov x29, sp; bl 3f; ldp x29, x30, [sp], #16; ret\n"
"1: stp x29, x30, [sp, #-16]!; mov x29, sp; bl 4f\n"
"in_target: ldp x29, x30, [sp], #16; ret\n"
"2: stp x29, x30, [sp, #-16]!; mov x29, sp; mov x2, x0; mov x0, x1; .balign 8; nop; blr x2\n"
"ldp x29, x30, [sp], #16; ret\n"
"3: nop; nop; b 1b\n"
".skip 64\n"
"4: str x30, [sp, #-16]!; bl 2b\n"
"without_record: ldr x30, [sp], #16; ret\n"
"end_of_stub_hop:\n"
".popsection");

TEST_F(late, start_of_a_stub_is_not_taken_for_a_prologue)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	struct image image = image_read("./libhop.so");
	hop_fn *without_table = image_map(&image, image_write_new(&image));
	char *blocks[NR_BLOCKS];
	unsigned int i, j;

	for (i = 0; i < NR_BLOCKS; i++) {
		map_anonymous(BLOCK_SIZE, PROT_NONE, MAP_PRIVATE);
		blocks[i] = map_anonymous(getpagesize(), PROT_READ | PROT_WRITE | PROT_EXEC,
					  MAP_PRIVATE);
		memcpy(blocks[i], stub_hop, end_of_stub_hop - stub_hop);
		__builtin___clear_cache(blocks[i], blocks[i] + getpagesize());
	}
	for (i = 0; i < NR_BLOCKS; i++)
		call_with_record(sample_in_hop, without_table, (hop_fn *)blocks[i]);

	module_release_converter();
	ASSERT_EQ(NR_BLOCKS, recorder_read(recorder));
	for (i = 0; i < NR_BLOCKS; i++) {
		const struct stack *stack = recorder->samples.at[i]->user;
		unsigned long moved = (unsigned long)blocks[i] - (unsigned long)stub_hop;

		ASSERT_NE(NULL, stack);
		for (j = 0; j < stack->nr; j++) {
			if (stack->ips[j] == (unsigned long)without_record + moved)
				break;
		}
		ASSERT_LT(j, stack->nr);
		if (j + 1 < stack->nr)
			ASSERT_EQ((unsigned long)in_target + moved, stack->ips[j + 1]);
	}
}

static own_frame void spin_until_sampled(struct recorder *recorder)
{
	stack_of_callers(&truth);
	recorder_enable(recorder, true);
	while (__atomic_load_n(&recorder->rings[0]->data_head, __ATOMIC_RELAXED) < 16 << 10)
		;
	recorder_enable(recorder, false);
}

TEST(cycles_of_the_pmu)
{
	struct perf_event_attr attr = software_event(PERF_COUNT_HW_CPU_CYCLES);
	struct recorder *recorder;
	unsigned int i;

	warm_up();
	attr.type = PERF_TYPE_HARDWARE;
	attr.sample_period = 4000000;
	attr.disabled = 1;
	recorder = recorder_open(attr, THIS_THREAD);
	spin_until_sampled(recorder);

	ASSERT_LT(10, recorder_read(recorder));
	for (i = 0; i < recorder->samples.nr; i++)
		ASSERT_TRUE(stack_ends_with(recorder->samples.at[i]->user, &truth));
}

FIXTURE(no_converter) {};

FIXTURE_SETUP(no_converter)
{
	setting_change(MODULE_CONVERTER, "");
}

TEARDOWN_RESTORES_SETTINGS(no_converter)

/* Return: the frames that are found above a new file's hop, whose caller has a record. */
static unsigned long frames_past(const char *library)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	struct image image = image_read(library);
	hop_fn *hops[] = { note_callers, image_map(&image, image_write_new(&image)) };
	const struct record *sample;
	struct stack inner;
	unsigned int i;

	REQUIRE(module_prepare(hops[1]) == ENODATA);
	for (i = 0; i < 2; i++) {
		asm("" : "+r" (i));	/* or the loop is unrolled */
		call_with_record((void (*)(void *))sample_here, &inner, hops[i]);
	}
	sample = recorder_next(recorder);
	REQUIRE(sample->user->nr == FRAMES_TO_HOP || stack_ends_with(sample->user, &truth));
	return sample->user->nr - FRAMES_TO_HOP;
}

/* x29 still points at the caller's record there, and would lead past the caller. */
TEST_F(no_converter, stack_is_cut_in_a_function_without_a_record)
{
	EXPECT_EQ(0, frames_past("./libhop.so"));
}

/* A stack that waits for the conversion to be retried has no prologues to read, and is cut. */
TEST_F(no_converter, record_is_followed)
{
	unsigned long nr;

	ASSERT_TRUE(EVENTUALLY(nr = frames_past("./libhop_record.so")));
	EXPECT_EQ(truth.nr, nr);
}

#ifdef HAVE_NEW_BINUTILS
/* It is built without frame pointers, so its rows save x30 alone. */
TEST_F(no_converter, own_section_needs_no_converter)
{
	EXPECT_TRUE(target_is_whole("./target_sframe_2.45-arm64"));
}
#endif

TEST_HARNESS_MAIN
