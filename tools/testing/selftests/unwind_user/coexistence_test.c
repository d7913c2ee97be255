// SPDX-License-Identifier: GPL-2.0
/* Tracers, probes, BPF programs and livepatches on the functions that the module hooks. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <dlfcn.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "lib/selftest.h"
#include "lib/tracefs.h"

WAITS_FOR_TABLES;

#define LIVEPATCH	"unwind_user_livepatch"
#define DEAD_FTRACE	"unwind_user_dead_ftrace"
#define PATCH_STATE	"/sys/kernel/livepatch/" LIVEPATCH "/"
#define INSTANCE	"coexistence"

static const char * const hooked[] = {
	"perf_callchain", "perf_callchain_user", "perf_copy_attr", "exit_signals",
	"begin_new_exec", "security_task_prctl", "security_sb_umount", "stack_trace_save_user",
	"uprobe_dup_mmap", "uprobe_clear_state", "get_callchain_buffers", "uprobe_munmap",
	"perf_event_mmap", "get_perf_callchain",
};

#define NR_HOOKED	ARRAY_SIZE(hooked)

/* How many of them, from the first, the tool under test can attach to. */
static unsigned int nr_traced = NR_HOOKED;

static void check_exit_and_exec(void)
{
	struct recorder *recorder;
	struct target target;
	unsigned int i;

	target_fork(&target, "./target", "./target_large");
	recorder = recorder_open(from_exec(tracepoint_event("syscalls/sys_enter_execve")),
				 target.pid);
	recorder_add(recorder, from_exec(tracepoint_event("syscalls/sys_enter_exit_group")));
	target_advance(&target);
	target_advance(&target);
	target_finish(&target);
	REQUIRE(recorder_read(recorder) == 2);
	for (i = 0; i < 2; i++)
		REQUIRE(is_whole(recorder->samples.at[i], &target.truth));
}

static void check_mappings_and_sections(void)
{
	static const char * const names[] = { "./libhop.so", "./libhop_large.so" };
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	struct jit jit = jit_frameless(SFRAME_V3);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(names); i++) {
		void *library = dlopen(names[i], RTLD_NOW);

		REQUIRE(walks_through(recorder, dlsym(library, "hop")) && !dlclose(library));
	}

	REQUIRE(!section_add(jit.section));
	REQUIRE(walks_through(recorder, jit.hop));
	recorder_enable(recorder, false);
}

static void check_walks_at_once(void)
{
	struct recorder *recorder = recorder_open(undeferred(marker_event()), THIS_THREAD);
	const char *enable = "events/syscalls/sys_enter_getppid/enable";
	const struct traced *traced;
	struct stack truth;

	REQUIRE(!trace_write(INSTANCE, enable, "1"));
	sample_here(&truth);
	REQUIRE(!trace_write(INSTANCE, enable, "0"));
	REQUIRE(stack_equals(recorder_next(recorder)->user, &truth));
	recorder_enable(recorder, false);

	traced = trace_stacks(INSTANCE, getpid());
	REQUIRE(traced->nr_stacks);
	REQUIRE(stack_is_cut(&traced->stacks[traced->nr_stacks - 1].frames, &truth,
			     truth.nr < 8 ? truth.nr : 8));
}

/* Goes through each hook, and ends the test unless the module does its work there. */
static void use_every_hook(void)
{
	check_exit_and_exec();
	check_mappings_and_sections();
	check_walks_at_once();
	REQUIRE(!mount("none", "/mnt", "tmpfs", 0, NULL) && !umount("/mnt"));
}

static void start_tracer(const char *tracer)
{
	unsigned int i;

	for (i = 0; i < NR_HOOKED; i++)
		REQUIRE(!trace_write(NULL, "set_ftrace_filter", "%s\n", hooked[i]));
	REQUIRE(!trace_write(NULL, "current_tracer", "%s", tracer));
}

static void start_probes(const char *kind)
{
	unsigned int i;

	for (i = 0; i < NR_HOOKED; i++)
		REQUIRE(!trace_write(NULL, "kprobe_events", "%s:coexistence/on_%s %s\n", kind,
				     hooked[i], hooked[i]));
	REQUIRE(!trace_write(NULL, "events/coexistence/enable", "1"));
}

static void empty_file(const char *path)
{
	REQUIRE(!close(open(path, O_WRONLY | O_TRUNC)));
}

/* Return: a bit for each function that has been seen since the last call. */
static unsigned int seen_in_trace(void)
{
	const char *text = trace_text(NULL, "trace"), *at;
	unsigned int i, seen = 0;

	/* One name is the end of another, get_perf_callchain. */
	for (i = 0; i < NR_HOOKED; i++) {
		for (at = text; (at = strstr(at, hooked[i])); at++)
			seen |= (strchr(" (:", at[strlen(hooked[i])]) &&
				 strncmp(at - strlen("get_"), "get_", strlen("get_"))) << i;
	}
	empty_file(TRACEFS "/trace");
	return seen;
}

/* The value of the BPF programs' array. */
struct notes {
	__u8 seen[16];
	__u64 kernel_stack[8];
};

static int notes_map;

#define SET(reg, value)	{ BPF_ALU64 | BPF_MOV | BPF_K, reg, 0, 0, value }
#define POINT_TO(reg, member) \
	{ BPF_LD | BPF_DW | BPF_IMM, reg, BPF_PSEUDO_MAP_VALUE, 0, notes_map }, \
	{ .imm = offsetof(struct notes, member) }

/* Return: the link, which lasts until it is closed. */
static int attach_bpf(enum bpf_attach_type type, const char *function, struct bpf_insn *code,
		      size_t length)
{
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = type,
		    .attach_btf_id = libbpf_find_vmlinux_btf_id(function, type));
	int link, program;

	program = bpf_prog_load(BPF_PROG_TYPE_TRACING, NULL, "GPL", code, length, &options);
	link = program < 0 ? program : bpf_raw_tracepoint_open(NULL, program);
	if (link < 0)
		err(1, "BPF program on %s", function);
	return link;
}

static int links[NR_HOOKED];

static void start_bpf(const char *kind)
{
	enum bpf_attach_type type = strcmp(kind, "fexit") ? BPF_TRACE_FENTRY : BPF_TRACE_FEXIT;
	unsigned int i;

	/* get_perf_callchain() has more than the six arguments that older trampolines take. */
	if (strverscmp(read_text("/proc/sys/kernel/osrelease"), "6.6") < 0)
		nr_traced = NR_HOOKED - 1;

	for (i = 0; i < nr_traced; i++) {
		struct bpf_insn code[] = {
			POINT_TO(BPF_REG_1, seen),
			{ BPF_ST | BPF_MEM | BPF_B, BPF_REG_1, 0, i, true },
			SET(BPF_REG_0, 0),
			{ BPF_JMP | BPF_EXIT },
		};

		if (!links[i])
			links[i] = attach_bpf(type, hooked[i], code, ARRAY_SIZE(code));
	}
}

static void keep_first_program(void)
{
	unsigned int i;

	for (i = 1; i < nr_traced; i++) {
		close(links[i]);
		links[i] = 0;
	}
}

static struct notes take_notes(void)
{
	struct notes notes;

	REQUIRE(!bpf_map_lookup_elem(notes_map, &(__u32){ 0 }, &notes));
	REQUIRE(!bpf_map_update_elem(notes_map, &(__u32){ 0 }, &(struct notes){}, BPF_ANY));
	return notes;
}

static unsigned int seen_by_bpf(void)
{
	struct notes notes = take_notes();
	unsigned int i, seen = 0;

	for (i = 0; i < NR_HOOKED; i++)
		seen |= notes.seen[i] << i;
	return seen;
}

static void __attribute__((constructor)) create_notes(void)
{
	notes_map = bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, sizeof(__u32), sizeof(struct notes), 1,
				   NULL);
}

FIXTURE(beside) {};

FIXTURE_VARIANT(beside) {
	void (*start)(const char *kind);
	const char *kind;
	unsigned int (*seen)(void);
};

FIXTURE_VARIANT_ADD(beside, function_tracer) { start_tracer, "function", seen_in_trace };
FIXTURE_VARIANT_ADD(beside, graph_tracer) { start_tracer, "function_graph", seen_in_trace };
FIXTURE_VARIANT_ADD(beside, kprobes) { start_probes, "p", seen_in_trace };
FIXTURE_VARIANT_ADD(beside, kretprobes) { start_probes, "r", seen_in_trace };
FIXTURE_VARIANT_ADD(beside, bpf_fentry) { start_bpf, "fentry", seen_by_bpf };
FIXTURE_VARIANT_ADD(beside, bpf_fexit) { start_bpf, "fexit", seen_by_bpf };

FIXTURE_SETUP(beside)
{
	use_private_mounts();
	REQUIRE(!mkdir(TRACEFS "/instances/" INSTANCE, 0700));
	REQUIRE(!trace_write(INSTANCE, "options/userstacktrace", "1"));
	REQUIRE(!trace_write(INSTANCE, "options/sym-userobj", "0"));
}

FIXTURE_TEARDOWN_PARENT(beside)
{
	EXPECT_EQ(0, rmdir(TRACEFS "/instances/" INSTANCE));
	EXPECT_EQ(0, trace_write(NULL, "current_tracer", "nop"));
	EXPECT_EQ(0, trace_write(NULL, "events/enable", "0"));
	empty_file(TRACEFS "/set_ftrace_filter");
	empty_file(TRACEFS "/kprobe_events");
	module_load(MODULE);
}

TEST_F(beside, both_work_whichever_came_first)
{
	/* The kernel trips an assertion of its own if it changes one of several trampolines. */
	bool one_only = !strcmp(variant->kind, "fexit") && !access("/proc/lockdep", F_OK);

	/* Not in the set-up, whose failure would skip the teardown and spoil later tests. */
	variant->start(variant->kind);
	variant->seen();
	use_every_hook();
	EXPECT_EQ((1 << nr_traced) - 1, variant->seen());

	if (one_only)
		keep_first_program();
	module_reload();
	if (one_only)
		start_bpf(variant->kind);
	variant->seen();
	use_every_hook();
	EXPECT_EQ((1 << nr_traced) - 1, variant->seen());
}

/*
 * The trampoline calls its own return address through a register. A CPU that tracks
 * indirect branches allows that only at the start of a function; QEMU does not check.
 */
TEST(bpf_trampoline_is_sent_to_the_start_of_a_function)
{
	struct notes notes;
	struct bpf_insn code[] = {
		POINT_TO(BPF_REG_2, kernel_stack),
		SET(BPF_REG_3, sizeof(notes.kernel_stack)),
		SET(BPF_REG_4, 0),
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_get_stack },
		SET(BPF_REG_0, 0),
		{ BPF_JMP | BPF_EXIT },
	};
	__u64 stub = kernel_symbol("uw_original_security_task_prctl");

	attach_bpf(BPF_TRACE_FEXIT, "security_task_prctl", code, ARRAY_SIZE(code));
	ASSERT_EQ(1, prctl(PR_GET_DUMPABLE));
	notes = take_notes();
	EXPECT_NE(NULL, memmem(notes.kernel_stack, sizeof(notes.kernel_stack), &stub,
			       sizeof(stub)));
}

/* No program can tell in which way its trampoline calls, but a probe sees the bridge being used. */
TEST(bpf_trampoline_is_bridged_while_the_module_goes)
{
	struct bpf_insn code[] = { SET(BPF_REG_0, 0), { BPF_JMP | BPF_EXIT } };
	struct perf_event_attr attr = breakpoint_event(kernel_symbol("on_bridged"));
	pid_t caller = fork_bound();
	__u64 hits = 0;
	int counter;

	while (!caller)
		prctl(PR_GET_DUMPABLE);
	attach_bpf(BPF_TRACE_FEXIT, "security_task_prctl", code, ARRAY_SIZE(code));
	attr = undeferred(attr);
	attr.sample_period = 0;
	counter = event_open(&attr, caller, -1);

	module_unload(MODULE);
	EXPECT_EQ(sizeof(hits), read(counter, &hits, sizeof(hits)));
	EXPECT_LT(0, hits);
	kill_and_reap(caller);
	module_load(MODULE);
}

TEST(bpf_program_that_answers_for_the_function_leaves_no_reference)
{
	struct bpf_insn code[] = { SET(BPF_REG_0, -EPERM), { BPF_JMP | BPF_EXIT } };
	int link = attach_bpf(BPF_MODIFY_RETURN, "security_task_prctl", code, ARRAY_SIZE(code));

	EXPECT_EQ(EPERM, section_add(jit_frameless(SFRAME_V3).section));
	close(link);
	EXPECT_TRUE(EVENTUALLY(module_is_idle()));
}

TEST(module_stays_for_as_long_as_a_dead_ftrace_calls_it)
{
	char command[128];
	pid_t remover;

	/* A watch that ended meanwhile would keep the module for good. */
	module_reload();
	sprintf(command, "dmesg --clear; modprobe " DEAD_FTRACE " ftrace_disabled=%#lx",
		kernel_symbol("ftrace_disabled"));
	ASSERT_EQ(0, system(command));

	remover = fork_bound();
	if (!remover)
		_exit(module_try_unload(MODULE));
	/* Each try goes through the hooks on fork, exec and exit. */
	EXPECT_TRUE(EVENTUALLY(!system("dmesg | grep -q 'ftrace has shut itself down'")));
	EXPECT_STREQ("going\n", read_text("/sys/module/" MODULE "/initstate"));

	module_unload(DEAD_FTRACE);
	EXPECT_TRUE(exits_cleanly(remover));
	module_load(MODULE);
}

FIXTURE(livepatch) {};

FIXTURE_SETUP(livepatch)
{
	REQUIRE(!system("dmesg --clear"));
}

FIXTURE_TEARDOWN_PARENT(livepatch)
{
	if (!access("/sys/module/" LIVEPATCH, F_OK)) {
		EXPECT_TRUE(EVENTUALLY(!write_text("0", PATCH_STATE "enabled")));
		module_unload(LIVEPATCH);
	}
	module_load(MODULE);
}

TEST_F(livepatch, that_came_first_is_named_and_stays)
{
	module_unload(MODULE);
	module_load(LIVEPATCH);
	ASSERT_TRUE(EVENTUALLY(*read_text(PATCH_STATE "transition") == '0'));

	EXPECT_NE(0, system("modprobe " MODULE " 2>/dev/null"));
	EXPECT_EQ(0, system("dmesg | grep -q 'cannot hook perf_callchain_user: a livepatch'"));
	EXPECT_EQ(-1, access("/proc/unwind_user", F_OK));
	EXPECT_STREQ("1\n", read_text(PATCH_STATE "enabled"));
}

TEST_F(livepatch, that_comes_later_is_refused_by_the_kernel)
{
	EXPECT_NE(0, system("modprobe " LIVEPATCH " 2>/dev/null"));
	EXPECT_EQ(0, system("dmesg | grep -q \"livepatch: failed.*'perf_callchain_user'\""));
	warm_up();
}

TEST_HARNESS_MAIN
