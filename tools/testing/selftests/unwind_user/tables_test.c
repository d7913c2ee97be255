// SPDX-License-Identifier: GPL-2.0
/* Tables are made on demand, shared, and never applied to other code. */
#include <dlfcn.h>

#include "lib/selftest.h"

WAITS_FOR_TABLES;

FIXTURE(tables) {
	struct target target;
	const char *program;
};

FIXTURE_SETUP(tables)
{
	stay_on_this_cpu();
	self->program = fresh_copy("./target", NULL);
}

TEARDOWN_RESTORES_SETTINGS(tables)

#define RUN_PROGRAM()	target_sample(&self->target, self->program, marker_event())

TEST_F(tables, one_conversion_serves_every_process)
{
	long conversions = module_stat("conversions");

	EXPECT_TRUE(is_whole(RUN_PROGRAM(), &self->target.truth));
	EXPECT_EQ(conversions + 1, module_stat("conversions"));
	EXPECT_TRUE(is_whole(RUN_PROGRAM(), &self->target.truth));
	EXPECT_EQ(conversions + 1, module_stat("conversions"));
}

TEST_F(tables, are_listed)
{
	self->program = "./target_large";
	ASSERT_TRUE(is_whole(RUN_PROGRAM(), &self->target.truth));
	EXPECT_NE(NULL, strstr(read_text(MODULE_TABLES), "target_large"));
	EXPECT_LT(0, module_stat("tables"));
	EXPECT_LT(0, module_stat("table_bytes"));
}

TEST_F(tables, missing_converter_is_counted_then_forgotten)
{
	struct fault_count missing = module_count_faults("fault.converter_missing");

	setting_change(MODULE_CONVERTER, "/no/such/converter");
	EXPECT_NE(UNWIND_USER_ROOT, RUN_PROGRAM()->end);
	EXPECT_TRUE(module_had_one_fault(&missing));

	settings_restore();
	EXPECT_TRUE(is_whole(RUN_PROGRAM(), &self->target.truth));
}

TEST_F(tables, walk_that_may_not_wait_still_has_them_made)
{
	long not_ready = module_stat("end.not_ready");

	setting_change(MODULE_WAIT_MS, "0");
	module_hold_converter();
	EXPECT_EQ(UNWIND_USER_NOT_READY, RUN_PROGRAM()->end);
	EXPECT_EQ(not_ready + 1, module_stat("end.not_ready"));

	module_release_converter();
	ASSERT_TRUE(EVENTUALLY(RUN_PROGRAM()->end != UNWIND_USER_NOT_READY));
	EXPECT_TRUE(is_whole(RUN_PROGRAM(), &self->target.truth));
}

TEST_F(tables, exec_leaves_no_stale_rule)
{
	struct target *target = &self->target;
	struct recorder *recorder;
	struct stack before;

	target_fork(target, "./target", "./target_large");
	recorder = recorder_open(from_exec(marker_event()), target->pid);
	target_advance(target);
	before = target->truth;
	EXPECT_TRUE(is_whole(recorder_next(recorder), &before));

	target_advance(target);
	EXPECT_TRUE(is_whole(recorder_next(recorder), &target->truth));
	/* The programs differ only in their frame sizes. */
	EXPECT_TRUE(stack_equals(&before, &target->truth));
	target_finish(target);
}

TEST(dlclose_leaves_no_stale_rule)
{
	static const char * const names[] = { "./libhop.so", "./libhop_large.so", "./libhop.so" };
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	__u64 return_address = 0;
	struct stack truth;
	unsigned int i;

	stay_on_this_cpu();
	/* The process is known to the module before the first library arrives. */
	sample_here(&truth);
	ASSERT_TRUE(is_whole(recorder_next(recorder), &truth));

	for (i = 0; i < ARRAY_SIZE(names); i++) {
		void *library = dlopen(names[i], RTLD_NOW);

		ASSERT_NE(NULL, library);
		sample_through(dlsym(library, "hop"), &truth);
		EXPECT_TRUE(is_whole(recorder_next(recorder), &truth));
		ASSERT_EQ(0, dlclose(library));

		/* Unless they all land in one place, this proves nothing. */
		return_address = return_address ?: truth.ips[FRAMES_TO_HOP - 1];
		ASSERT_EQ(return_address, truth.ips[FRAMES_TO_HOP - 1]);
	}
}

TEST(address_spaces_are_forgotten_at_exit)
{
	struct target targets[8];
	unsigned int i;
	long peak;

	for (i = 0; i < ARRAY_SIZE(targets); i++) {
		target_fork(&targets[i], "./target", NULL);
		recorder_open(from_exec(marker_event()), targets[i].pid);
		target_advance(&targets[i]);
	}
	peak = module_stat("address_spaces");
	ASSERT_LE(ARRAY_SIZE(targets), peak);

	for (i = 0; i < ARRAY_SIZE(targets); i++)
		target_finish(&targets[i]);
	EXPECT_TRUE(EVENTUALLY(module_stat("address_spaces") <= peak - ARRAY_SIZE(targets)));
}

TEST_HARNESS_MAIN
