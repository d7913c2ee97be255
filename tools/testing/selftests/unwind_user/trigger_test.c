// SPDX-License-Identifier: GPL-2.0
/* ftrace's "userstacktrace" trigger, and the option of that name. */
#include <dlfcn.h>
#include <limits.h>
#include <sys/stat.h>

#include "lib/selftest.h"
#include "lib/tracefs.h"

WAITS_FOR_TABLES;

#define MINE		"unwind_user_test"
#define OTHER		"unwind_user_other"
#define GETPPID		"events/syscalls/sys_enter_getppid/trigger"
#define PROBE		"events/unwind_user_test/probe/trigger"
#define TASK_NAME	"triggered"
#define FOR_ME		" if comm == \"" TASK_NAME "\""

FIXTURE(trigger) {
	struct stack truth;
};

FIXTURE_SETUP(trigger)
{
	prctl(PR_SET_NAME, TASK_NAME);
	REQUIRE(!mkdir(TRACEFS "/instances/" MINE, 0700));
	REQUIRE(!mkdir(TRACEFS "/instances/" OTHER, 0700));
}

/* Removing an instance removes its triggers. */
FIXTURE_TEARDOWN_PARENT(trigger)
{
	EXPECT_EQ(0, rmdir(TRACEFS "/instances/" MINE));
	rmdir(TRACEFS "/instances/" OTHER);
	trace_write(NULL, "dynamic_events", "-:unwind_user_test/probe\n");
	settings_restore();
}

#define SET(file, ...)	ASSERT_EQ(0, trace_write(MINE, file, __VA_ARGS__))

/* Whether the instance has @nr_cookies that all stand for one stack, which is @truth. */
static bool has_one_stack(const char *instance, unsigned int nr_cookies, const struct stack *truth)
{
	const struct traced *traced = trace_stacks(instance, getpid());
	const struct traced_stack *stack = traced->stacks;
	bool right = traced->nr_cookies == nr_cookies && traced->nr_stacks == 1 &&
		     stack->pid == getpid() && !strcmp(stack->end, "root") &&
		     stack_equals(&stack->frames, truth);

	while (right && nr_cookies--)
		right = traced->cookies[nr_cookies] == stack->cookie;
	if (!right)
		fprintf(stderr, "%.4000s", trace_text(instance, "trace"));
	return right;
}

TEST_F(trigger, on_a_tracepoint_with_nothing_else_enabled)
{
	SET(GETPPID, "userstacktrace");
	sample_here(&self->truth);
	EXPECT_TRUE(has_one_stack(MINE, 1, &self->truth));
	EXPECT_EQ(0, trace_stacks(OTHER, getpid())->nr_cookies);
	EXPECT_EQ(0, trace_stacks(NULL, getpid())->nr_cookies);
}

TEST_F(trigger, is_listed_counted_and_removed)
{
	unsigned int i;

	EXPECT_NE(NULL, strstr(trace_text(MINE, GETPPID), " userstacktrace"));
	SET(GETPPID, "userstacktrace:5" FOR_ME);
	EXPECT_STREQ("userstacktrace:count=5" FOR_ME "\n", trace_text(MINE, GETPPID));
	EXPECT_EQ(EEXIST, trace_write(MINE, GETPPID, "userstacktrace"));

	for (i = 0; i < 7; i++)
		sample_here(&self->truth);
	EXPECT_EQ(5, trace_stacks(MINE, getpid())->nr_stacks);
	EXPECT_STREQ("userstacktrace:count=0" FOR_ME "\n", trace_text(MINE, GETPPID));

	SET(GETPPID, "!userstacktrace");
	SET(GETPPID, "userstacktrace");
	SET(GETPPID, "stacktrace");
	EXPECT_STREQ("stacktrace:unlimited\nuserstacktrace:unlimited\n", trace_text(MINE, GETPPID));
	SET(GETPPID, "!userstacktrace");
	EXPECT_STREQ("stacktrace:unlimited\n", trace_text(MINE, GETPPID));
	SET(GETPPID, "!stacktrace");
	sample_here(&self->truth);
	EXPECT_EQ(5, trace_stacks(MINE, getpid())->nr_cookies);
}

TEST_F(trigger, filter_chooses_and_bad_input_is_refused)
{
	EXPECT_EQ(EINVAL, trace_write(MINE, GETPPID, "userstacktrace:many"));
	EXPECT_EQ(EINVAL, trace_write(MINE, GETPPID, "userstacktrace if no_such_field == 1"));

	SET(GETPPID, "userstacktrace:1" FOR_ME);
	prctl(PR_SET_NAME, "another");
	sample_here(&self->truth);
	prctl(PR_SET_NAME, TASK_NAME);
	sample_here(&self->truth);
	EXPECT_TRUE(has_one_stack(MINE, 1, &self->truth));
}

TEST_F(trigger, one_stack_for_each_entry_and_instance)
{
	ASSERT_EQ(0, trace_write(NULL, "dynamic_events",
				 "p:unwind_user_test/probe %s\n", SYSCALL_FUNCTION("getppid")));
	SET(GETPPID, "userstacktrace");
	SET(PROBE, "userstacktrace");
	SET("events/syscalls/sys_exit_getppid/trigger", "userstacktrace");
	ASSERT_EQ(0, trace_write(OTHER, PROBE, "userstacktrace"));
	sample_here(&self->truth);
	EXPECT_TRUE(has_one_stack(MINE, 3, &self->truth));
	EXPECT_TRUE(has_one_stack(OTHER, 1, &self->truth));
}

static own_frame void probed(struct stack *truth)
{
	stack_of_callers(truth);
	memmove(truth->ips + 1, truth->ips, truth->nr++ * sizeof(truth->ips[0]));
	truth->ips[0] = (unsigned long)probed;
}

TEST_F(trigger, on_a_uprobe)
{
	Dl_info program;

	ASSERT_NE(0, dladdr(probed, &program));
	ASSERT_EQ(0, trace_write(NULL, "dynamic_events", "p:unwind_user_test/probe %s:%#tx\n",
				 realpath("/proc/self/exe", NULL),
				 (char *)probed - (char *)program.dli_fbase));
	SET(PROBE, "userstacktrace");
	probed(&self->truth);
	EXPECT_TRUE(has_one_stack(MINE, 1, &self->truth));
}

TEST_F(trigger, logs_the_full_depth)
{
	SET(GETPPID, "userstacktrace");
	sample_at_depth(&self->truth, 1000);
	EXPECT_TRUE(has_one_stack(MINE, 1, &self->truth));
}

TEST_F(trigger, gives_the_top_instance_its_full_buffer)
{
	ASSERT_EQ(0, trace_write(NULL, GETPPID, "userstacktrace"));
	EXPECT_EQ(NULL, strstr(trace_text(NULL, "buffer_size_kb"), "expanded"));
	ASSERT_EQ(0, trace_write(NULL, GETPPID, "!userstacktrace"));
}

/* If the second attempt succeeded, the probe could be deleted while the trigger uses it. */
TEST_F(trigger, is_refused_twice_on_a_probe_that_cannot_be_enabled)
{
	ASSERT_EQ(0, trace_write(NULL, "dynamic_events",
				 "p:unwind_user_test/probe /bin/true:0x7fffffff\n"));
	EXPECT_NE(0, trace_write(MINE, PROBE, "userstacktrace"));
	EXPECT_NE(0, trace_write(MINE, PROBE, "userstacktrace"));
}

static void (*far_hop)(void (*callback)(void *), void *argument);
static unsigned int hops_left;

static void hop_on(void *truth)
{
	if (hops_left--)
		far_hop(hop_on, truth);
	else
		sample_here(truth);
}

TEST_F(trigger, text_of_a_stack_is_bounded)
{
	char path[NAME_MAX] = "/tmp/";
	const char *text;

	memset(path + strlen(path), '\377', sizeof(path) - strlen(path) - 1);
	REQUIRE(!linkat(AT_FDCWD, fresh_copy("./libhop.so", NULL), AT_FDCWD, path,
			AT_SYMLINK_FOLLOW));
	far_hop = dlsym(dlopen(path, RTLD_NOW), "hop");
	ASSERT_NE(NULL, far_hop);
	/* The stack is too large to wait for a table. */
	ASSERT_EQ(0, module_prepare(far_hop));
	hops_left = 500;
	SET(GETPPID, "userstacktrace");
	hop_on(&self->truth);
	unlink(path);

	text = trace_text(MINE, "trace");
	EXPECT_NE(NULL, strstr(text, "end=root"));
	EXPECT_NE(NULL, strstr(text, "\n => 0x"));
	EXPECT_GT(320 << 10, strlen(text));
}

TEST_F(trigger, sleeping_call_has_one_stack_under_a_pid_filter)
{
	const struct timespec moment = { .tv_nsec = 1000000 };

	warm_up();
	SET("set_event_pid", "%d", getpid());
	SET("events/syscalls/sys_enter_nanosleep/trigger", "userstacktrace");
	SET("events/syscalls/sys_exit_nanosleep/trigger", "userstacktrace");
	traced_syscall(&self->truth, SYS_nanosleep, (long)&moment, 0, 0);
	EXPECT_TRUE(has_one_stack(MINE, 2, &self->truth));
}

TEST_F(trigger, task_that_never_wakes_has_its_stack_from_no_tables)
{
	const struct traced *traced;
	struct target target;

	target_fork(&target, fresh_copy("./target", NULL), NULL);
	ASSERT_TRUE(EVENTUALLY(is_asleep(target.pid)));
	SET("events/syscalls/sys_enter_read/trigger", "userstacktrace if common_pid == %d",
	    target.pid);
	target_advance(&target);
	ASSERT_TRUE(EVENTUALLY((traced = trace_stacks(MINE, target.pid))->nr_stacks));
	EXPECT_EQ(target.pid, traced->stacks[0].pid);
	EXPECT_EQ(traced->cookies[0], traced->stacks[0].cookie);
	EXPECT_TRUE(stack_equals(&traced->stacks[0].frames, &target.truth));

	target_finish(&target);
	EXPECT_EQ(1, trace_stacks(MINE, getpid())->nr_stacks);
}

TEST_F(trigger, path_stays_text)
{
	static const char path[] = "/tmp/a b\n => \033[2J\\\377%s";
	void *library;

	REQUIRE(!linkat(AT_FDCWD, fresh_copy("./libhop.so", NULL), AT_FDCWD, path,
			AT_SYMLINK_FOLLOW));
	library = dlopen(path, RTLD_NOW);
	ASSERT_NE(NULL, library);
	SET(GETPPID, "userstacktrace");
	sample_through(dlsym(library, "hop"), &self->truth);
	unlink(path);

	EXPECT_NE(NULL, strstr(trace_text(MINE, "trace"),
			       "\n => /tmp/a b\\012 => \\033[2J\\134\\377%s+0x"));
	EXPECT_EQ(self->truth.nr, trace_stacks(MINE, getpid())->stacks[0].frames.nr);
}

/* Each of these is on the way to user mode, or is what logging a stack does. */
TEST_F(trigger, does_not_loop)
{
	static const char * const functions[] = {
		"task_work_run", "blkcg_maybe_throttle_current",
		"unwind_user:uw_log_cookie", "unwind_user:uw_log_stack",
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(functions); i++)
		ASSERT_EQ(0, trace_write(NULL, "dynamic_events", "p:unwind_user_test/probe %s\n",
					 functions[i]));
	SET(PROBE, "userstacktrace" FOR_ME);
	SET(GETPPID, "userstacktrace");
	sample_here(&self->truth);
	SET(PROBE, "!userstacktrace");
	EXPECT_NE(NULL, strstr(trace_text(MINE, "trace"), "end=root"));
}

TEST_F(trigger, keeps_the_module_only_while_it_is_set)
{
	ASSERT_EQ(0, trace_write(OTHER, GETPPID, "userstacktrace"));
	SET(GETPPID, "userstacktrace");
	sample_here(&self->truth);
	SET(GETPPID, "!userstacktrace");
	EXPECT_EQ(EWOULDBLOCK, module_try_unload(MODULE));

	ASSERT_EQ(0, rmdir(TRACEFS "/instances/" OTHER));
	module_unload(MODULE);
	EXPECT_EQ(NULL, strstr(trace_text(MINE, GETPPID), "userstacktrace"));
	EXPECT_EQ(EINVAL, trace_write(MINE, GETPPID, "userstacktrace"));
	/* Unloading has cleared the buffer, because nothing could print the module's events. */
	EXPECT_NE(NULL, strstr(trace_text(MINE, "trace"), "entries-written: 0/0"));
	module_load(MODULE);
}

#define OPTION_FRAMES	8

static const struct stack *last_stack(void)
{
	const struct traced *traced = trace_stacks(MINE, getpid());

	REQUIRE(traced->nr_stacks);
	return &traced->stacks[traced->nr_stacks - 1].frames;
}

TEST_F(trigger, option_gets_right_frames)
{
	NEEDS_KERNEL_OPTION("USER_STACKTRACE_SUPPORT", find_kernel_symbol("stack_trace_save_user"));
	module_load_own_tables();
	SET("options/userstacktrace", "1");
	SET("events/syscalls/sys_enter_getppid/enable", "1");
	sample_at_depth(&self->truth, OPTION_FRAMES);
	EXPECT_TRUE(stack_is_cut(last_stack(), &self->truth, OPTION_FRAMES));

	/* The module would otherwise forget the mappings between rare events. */
	sleep(5);
	EXPECT_EQ(1, module_stat("watching"));

	setting_change("/sys/module/unwind_user/parameters/stock_tools", "N");
	sample_at_depth(&self->truth, OPTION_FRAMES);
	EXPECT_NE(self->truth.ips[1], last_stack()->ips[1]);
}

/* Its CFI takes a pointer to data for the return address. */
hop_fn misleading_hop;
asm(".pushsection .text\n"
".globl misleading_hop\n"
"misleading_hop:\n"
"	.cfi_startproc\n"
	ASM_OPEN_FRAME ASM_MISLEAD ASM_CALL_BACK ASM_CLOSE_FRAME ASM_RETURN
"	.cfi_endproc\n"
".popsection");

TEST_F(trigger, option_shows_no_refused_frame)
{
	NEEDS_KERNEL_OPTION("USER_STACKTRACE_SUPPORT", find_kernel_symbol("stack_trace_save_user"));
	warm_up();
	SET("options/userstacktrace", "1");
	SET("events/syscalls/sys_enter_getppid/enable", "1");
	sample_through(misleading_hop, &self->truth);
	EXPECT_TRUE(stack_is_cut(last_stack(), &self->truth, FRAMES_TO_HOP));
}

TEST_HARNESS_MAIN
