// SPDX-License-Identifier: GPL-2.0
/* Unloading and loading, and what must be the same with and without the module. */
#include <dlfcn.h>
#include <netinet/in.h>

#include "lib/selftest.h"

WAITS_FOR_TABLES;

#define GO_ON	"/tmp/converter-may-go-on"

FIXTURE(reload) {};

FIXTURE_SETUP(reload)
{
	unlink(GO_ON);
}

FIXTURE_TEARDOWN_PARENT(reload)
{
	module_load(MODULE);
	settings_restore();
	unlink(GO_ON);
}

/* A copy of its descriptor keeps a killed helper's proxies alive, as freezing it would. */
TEST_F(reload, wait_for_a_helper_does_not_keep_the_system_from_freezing)
{
	struct image image = image_read("./libhop.so");
	hop_fn *hop = image_map(&image, image_write_new(&image));
	pid_t asker, remover;
	int input;

	NEEDS_KERNEL_OPTION("PM_SLEEP", !access("/sys/power/pm_freeze_timeout", F_OK));
	module_count_helpers("until [ -e " GO_ON " ]; do sleep 0.1; done");
	asker = fork_bound();
	if (!asker)
		_exit(module_prepare(hop));
	ASSERT_TRUE(EVENTUALLY(module_helpers_started()));
	input = syscall(SYS_pidfd_getfd, syscall(SYS_pidfd_open, module_last_helper(), 0), 0, 0);
	ASSERT_LE(0, input);
	close(creat(GO_ON, 0644));
	ASSERT_TRUE(exits_cleanly(asker));

	remover = fork_bound();
	if (!remover) {
		close(input);
		module_unload(MODULE);
		_exit(0);
	}
	ASSERT_TRUE(EVENTUALLY(strstr(read_text("/proc/%d/stack", remover), "uw_proxies_exit")));
	EXPECT_EQ(0, freeze_and_thaw());
	close(input);
	EXPECT_TRUE(exits_cleanly(remover));
}

/* Its requests come and go while the module does. Its ring is left to overflow. */
static pid_t start_spinner(void)
{
	struct recorder *recorder;
	pid_t pid = fork_bound();

	while (!pid)
		getppid();
	recorder = recorder_open(timer_event(), pid);
	recorder_add(recorder, marker_event());
	REQUIRE(EVENTUALLY(__atomic_load_n(&recorder->rings[0]->data_head, __ATOMIC_RELAXED)));
	return pid;
}

/* A kernel warning or oops fails the whole run, so most of this test is in surviving. */
TEST_F(reload, with_live_events_sleeping_tasks_and_sections)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	struct jit jit = jit_frameless(SFRAME_V3);
	struct unwind_user_section found;
	struct target targets[2];
	const struct record *sample;
	struct stack truth;
	pid_t spinner;
	int i;

	for (i = 0; i < 2; i++) {
		target_fork(&targets[i], "./target", NULL);
		recorder_open(from_exec(tracepoint_event("syscalls/sys_enter_read")),
			      targets[i].pid);
		target_advance(&targets[i]);
	}
	ASSERT_EQ(0, section_add(jit.section));
	spinner = start_spinner();

	module_unload(MODULE);
	EXPECT_EQ(-1, access("/proc/unwind_user", F_OK));
	EXPECT_EQ(EINVAL, section_add(jit.section));
	target_finish(&targets[0]);

	/* The event goes on, with the kernel's own unwinder. */
	sample_here(&truth);
	sample = recorder_next(recorder);
	ASSERT_NE(NULL, sample->user);
	if (kernel_has_own_walker())
		EXPECT_EQ(truth.ips[0], sample->user->ips[0]);
	EXPECT_GT(truth.nr, sample->user->nr);

	EXPECT_EQ(0, waitpid(spinner, NULL, WNOHANG));
	ASSERT_EQ(0, kill(spinner, SIGKILL));
	module_load(MODULE);
	target_finish(&targets[1]);
	EXPECT_EQ(ENOENT, section_query(jit.section.code_start, &found));

	/* This process, its libraries and its event are all older than the module now. */
	sample_here(&truth);
	EXPECT_TRUE(is_whole(recorder_next(recorder), &truth));
}

/* A socket whose last close sleeps until the peer has read what it was sent. */
static int lingering_socket(int *peer)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	int listener = socket(AF_INET, SOCK_STREAM, 0), fd = socket(AF_INET, SOCK_STREAM, 0);
	struct linger linger = { 1, 3600 };
	socklen_t size = sizeof(address);
	static const char data[1 << 16];

	REQUIRE(!bind(listener, &address, size) && !getsockname(listener, &address, &size) &&
		!listen(listener, 1) && !connect(fd, &address, size));
	*peer = accept(listener, NULL, NULL);
	REQUIRE(!setsockopt(fd, SOL_SOCKET, SO_LINGER, &linger, sizeof(linger)));
	while (send(fd, data, sizeof(data), MSG_DONTWAIT) > 0)
		;
	return fd;
}

/* The close is task work too, and runs when ours has already been taken off the list. */
TEST_F(reload, while_a_task_sleeps_in_the_work_before_ours)
{
	int peer, fd = lingering_socket(&peer);
	struct recorder *recorder;
	pid_t pid = fork_bound();

	if (!pid) {
		close(peer);
		raise(SIGSTOP);
		_exit(dup3(STDIN_FILENO, fd, 0) < 0);
	}
	close(fd);
	ASSERT_EQ(pid, waitpid(pid, NULL, WUNTRACED));
	recorder = recorder_open(tracepoint_event("syscalls/sys_enter_dup3"), pid);
	ASSERT_EQ(0, kill(pid, SIGCONT));
	ASSERT_TRUE(EVENTUALLY(recorder_read(recorder) && is_asleep(pid)));

	module_unload(MODULE);
	EXPECT_TRUE(is_asleep(pid));
	close(peer);
	EXPECT_TRUE(exits_cleanly(pid));
}

/* While programs keep starting, the watch's own hooks must not start it again. */
TEST_F(reload, watch_ends_on_a_busy_machine)
{
	pid_t starter, profiler = fork_bound();
	unsigned int i;

	if (!profiler) {
		warm_up();
		_exit(!module_stat("watching"));
	}
	ASSERT_TRUE(exits_cleanly(profiler));

	starter = fork_bound();
	while (!starter)
		dlclose(dlopen("./libhop.so", RTLD_NOW));
	ASSERT_TRUE(EVENTUALLY(!module_stat("watching")));
	for (i = 0; i < 200; i++, usleep(10000))
		ASSERT_EQ(0, module_stat("watching"));
	EXPECT_EQ(0, waitpid(starter, NULL, WNOHANG));
	kill_and_reap(starter);
}

struct odd_attr {
	const char *name;
	__u32 size;
	unsigned int set_byte;		/* the offset of one to set to 0x80, or 0 */
	unsigned int readable;		/* bytes before an inaccessible page, or 0 for plenty */
	bool read_only;
};

#define KNOWN		sizeof(struct perf_event_attr)
#define LATER		1024
#define FLAGS		(offsetof(struct perf_event_attr, read_format) + sizeof(__u64))

static const struct odd_attr odd_attrs[] = {
	{ "size 0", 0 },
	{ "size 0 at the end of a page", 0, .readable = PERF_ATTR_SIZE_VER0 },
	{ "size 1", 1 },
	{ "too small", PERF_ATTR_SIZE_VER0 - 1 },
	{ "first version", PERF_ATTR_SIZE_VER0, .readable = PERF_ATTR_SIZE_VER0 },
	{ "unaligned size", PERF_ATTR_SIZE_VER0 + 1 },
	{ "later version", LATER },
	{ "later version in use", LATER, LATER - 1 },
	{ "a page", 4096 },
	{ "more than a page", 4097 },
	{ "huge", -1 },
	{ "reserved flag", KNOWN, FLAGS + 7 },
	{ "reserved member", KNOWN, offsetof(struct perf_event_attr, __reserved_2) },
	{ "unknown sample type", KNOWN, offsetof(struct perf_event_attr, sample_type) + 7 },
	{ "unreadable end", KNOWN, .readable = PERF_ATTR_SIZE_VER0 },
	{ "unreadable later part", LATER, .readable = LATER / 2 },
	{ "unreadable flags", KNOWN, .readable = FLAGS },
	{ "read-only", KNOWN, .read_only = true },
	{ "read-only and too small", 1, .read_only = true },
};

struct answer {
	int error;
	__u32 size;		/* the kernel may write its own back */
};

static struct answer try_attr(const struct odd_attr *odd, __u64 flags)
{
	const size_t room = 2 * getpagesize(), readable = odd->readable ?: room;
	__u8 *memory = map_anonymous(2 * room, PROT_READ | PROT_WRITE, MAP_PRIVATE);
	struct perf_event_attr *attr = (void *)(memory + room - readable);
	int fd;

	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_DUMMY;
	attr->size = odd->size;
	*event_flags(attr) = flags;
	if (odd->set_byte)
		((__u8 *)attr)[odd->set_byte] = 0x80;
	flags = *event_flags(attr);
	REQUIRE(!mprotect(memory + room, room, PROT_NONE));
	REQUIRE(!odd->read_only || !mprotect(memory, room, PROT_READ));

	fd = event_open(attr, THIS_THREAD, -1);
	REQUIRE(readable <= FLAGS || *event_flags(attr) == flags);
	return (struct answer){ fd < 0 ? fd : 0, attr->size };
}

TEST_F(reload, odd_attributes_get_the_kernels_own_answer)
{
	static const __u64 flags[] = { 0, DEFER_CALLCHAIN, DEFER_CALLCHAIN | DEFER_OUTPUT };
	struct answer stock[ARRAY_SIZE(odd_attrs)];
	unsigned int i, j;

	module_unload(MODULE);
	for (i = 0; i < ARRAY_SIZE(odd_attrs); i++)
		stock[i] = try_attr(&odd_attrs[i], 0);
	ASSERT_EQ(0, stock[0].error);

	module_load(MODULE);
	for (i = 0; i < ARRAY_SIZE(odd_attrs); i++) {
		for (j = 0; j < ARRAY_SIZE(flags); j++) {
			struct answer ours = try_attr(&odd_attrs[i], flags[j]);

			EXPECT_EQ(stock[i].error, ours.error)
				TH_LOG("%s, flags %#llx", odd_attrs[i].name, flags[j]);
			EXPECT_EQ(stock[i].size, ours.size)
				TH_LOG("%s, flags %#llx", odd_attrs[i].name, flags[j]);
		}
	}
	EXPECT_EQ(-EFAULT, event_open(NULL, THIS_THREAD, -1));
}

TEST_HARNESS_MAIN
