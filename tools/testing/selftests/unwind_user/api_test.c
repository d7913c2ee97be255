// SPDX-License-Identifier: GPL-2.0
/* The API for other modules, through test_modules/unwind_user_client.c. */
#include "lib/selftest.h"
#include "test_modules/unwind_user_client.h"

LOADS_OWN_TABLES_FIRST;

struct outcome {
	struct client_report report;
	struct stack seen, truth;
};

static int open_client(void)
{
	int client = open("/sys/kernel/debug/" CLIENT_NAME, O_RDWR);
	/* A write that returned its own descriptor could be taken for a loop; see api.rst. */
	int moved = fcntl(client, F_DUPFD, sizeof(struct client_script) + 1);

	REQUIRE(moved >= 0 && !close(client));
	return moved;
}

static struct outcome run(struct client_script script)
{
	int client = open_client();
	struct outcome outcome;

	script.max_frames = script.max_frames ?: CLIENT_MAX_FRAMES;
	REQUIRE(traced_syscall(&outcome.truth, SYS_write, client, (long)&script,
			       sizeof(script)) == sizeof(script));
	REQUIRE(read(client, &outcome.report, sizeof(outcome.report)) == sizeof(outcome.report));
	close(client);

	outcome.seen.nr = outcome.report.nr_frames;
	memcpy(outcome.seen.ips, outcome.report.frames, sizeof(outcome.report.frames));
	return outcome;
}

#define RUN(...)	run((struct client_script){ __VA_ARGS__ })

FIXTURE(context) {};

FIXTURE_VARIANT(context) {
	enum client_context context;
};

FIXTURE_VARIANT_ADD(context, task) { CONTEXT_TASK };
FIXTURE_VARIANT_ADD(context, irq) { CONTEXT_IRQ };
#if HAS_NMI_BREAKPOINTS
FIXTURE_VARIANT_ADD(context, nmi) { CONTEXT_NMI };
#endif

FIXTURE_SETUP(context) {}
FIXTURE_TEARDOWN(context) {}

TEST_F(context, requests_share_one_delivery)
{
	struct outcome got = RUN({ STEP_REQUEST, STEP_REQUEST }, variant->context);
	int i;

	for (i = 0; i < 2; i++) {
		EXPECT_EQ(variant->context, got.report.steps[i].context);
		EXPECT_EQ(0, got.report.steps[i].result);
		EXPECT_EQ(got.report.cookie, got.report.steps[i].cookie);
	}
	EXPECT_EQ(1, got.report.deliveries);
	EXPECT_EQ(gettid(), got.report.tid);
	EXPECT_EQ(UNWIND_USER_ROOT, got.report.end);
	EXPECT_TRUE(stack_equals(&got.seen, &got.truth));
}

TEST_F(context, walk_now)
{
	struct outcome got;

	warm_up();
	got = RUN({ STEP_WALK_NOW }, variant->context);
	EXPECT_EQ(variant->context, got.report.steps[0].context);
	EXPECT_EQ(0, got.report.deliveries);
	EXPECT_EQ(UNWIND_USER_ROOT, got.report.end);
	EXPECT_TRUE(stack_equals(&got.seen, &got.truth));
}

TEST(max_frames)
{
	enum client_step step;

	for (step = STEP_REQUEST; step <= STEP_WALK_NOW; step++) {
		struct outcome got = RUN({ step }, .max_frames = 2);

		EXPECT_EQ(UNWIND_USER_DEPTH_LIMIT, got.report.end);
		EXPECT_TRUE(stack_is_cut(&got.seen, &got.truth, 2));
	}
}

TEST(kernel_thread_has_no_user_stack)
{
	struct outcome got = RUN({ STEP_REQUEST, STEP_WALK_NOW }, CONTEXT_KERNEL_THREAD);

	EXPECT_EQ(CONTEXT_KERNEL_THREAD, got.report.steps[0].context);
	EXPECT_GT(0, got.report.steps[0].result);
	EXPECT_EQ(0, got.report.deliveries);
	EXPECT_EQ(0, got.seen.nr);
}

TEST(delivery_precedes_sleep_and_is_repeated_on_request)
{
	int redeliver;

	warm_up();
	for (redeliver = 0; redeliver <= 1; redeliver++) {
		struct outcome got = RUN({ STEP_REQUEST, STEP_SLEEP, STEP_REQUEST },
					 .redeliver = redeliver);

		EXPECT_EQ(0, got.report.steps[0].deliveries);
		EXPECT_EQ(1, got.report.steps[1].deliveries);
		EXPECT_EQ(got.report.steps[0].cookie, got.report.steps[2].cookie);
		EXPECT_EQ(1 + redeliver, got.report.deliveries);
		EXPECT_TRUE(stack_equals(&got.seen, &got.truth));
	}
}

/* The next client gets the same slot, and must not inherit the request either. */
TEST(unregister_cancels_a_pending_request)
{
	struct outcome got = RUN({ STEP_REQUEST, STEP_REGISTER_ANEW });

	EXPECT_EQ(0, got.report.steps[0].result);
	EXPECT_EQ(0, got.report.deliveries);
}

TEST(walk_is_shared_with_perf_and_not_with_bystanders)
{
	struct recorder *recorder = recorder_open(tracepoint_event("syscalls/sys_enter_write"),
						  THIS_THREAD);
	long walks = module_stat("walks");
	int bystander = open_client();
	struct outcome got = RUN({ STEP_REQUEST });
	const struct record *sample = recorder_next(recorder);

	EXPECT_EQ(walks + 1, module_stat("walks"));
	EXPECT_TRUE(is_whole(sample, &got.truth));
	EXPECT_EQ(sample->cookie, got.report.cookie);

	ASSERT_EQ(sizeof(got.report), read(bystander, &got.report, sizeof(got.report)));
	EXPECT_EQ(0, got.report.deliveries);
}

TEST(perf_hears_nothing_that_it_did_not_ask_for)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);

	EXPECT_EQ(1, RUN({ STEP_REQUEST }).report.deliveries);
	recorder_read(recorder);
	EXPECT_EQ(0, recorder->all.nr);
}

TEST(client_pins_the_module)
{
	EXPECT_EQ(EWOULDBLOCK, module_try_unload(MODULE));
}

static pid_t harness;

/* This runs at exit of the harness and of each test's process; only the harness unloads. */
static void unload_client(void)
{
	if (getpid() == harness)
		module_unload(CLIENT_NAME);
}

int main(int argc, char **argv)
{
	harness = getpid();
	module_load(CLIENT_NAME);
	atexit(unload_client);
	return test_harness_run(argc, argv);
}
