// SPDX-License-Identifier: GPL-2.0
/* Sleeping threads keep their slots. There are as many as promised, and a task can do without. */
#include "lib/selftest.h"

WAITS_FOR_TABLES;

#define PROMISED	8192
#define TOO_MANY	10500
#define STACK_SIZE	(16 << 10)
#define MAX_VICTIMS	50

static _Noreturn void *sleep_for_ever(void *unused)
{
	const sigset_t none = {};

	/* Not pause(), which is another system call on arm64. */
	for (;;)
		sigsuspend(&none);
}

static void start_sleeping_threads(int nr)
{
	char *stacks = map_anonymous(nr * STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE);
	struct perf_event_attr attr = tracepoint_event("syscalls/sys_enter_rt_sigsuspend");
	pthread_attr_t attributes;
	pthread_t thread;
	int i;

	/* Its ring is left to overflow. */
	recorder_open(attr, EVERY_TASK);
	pthread_attr_init(&attributes);
	for (i = 0; i < nr; i++) {
		pthread_attr_setstack(&attributes, stacks + i * STACK_SIZE, STACK_SIZE);
		REQUIRE(!pthread_create(&thread, &attributes, sleep_for_ever, NULL));
	}
}

/* A victim that has found a slot stops, so that the next one's task lies at another address. */
static void be_victim(void)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	struct image image = image_read("./libhop.so");
	hop_fn *hop = image_map(&image, fresh_copy("./libhop.so", NULL));

	REQUIRE(EVENTUALLY(is_walked_whole(recorder, hop)));
	if (recorder->deferred.nr)
		raise(SIGSTOP);
	_exit(0);
}

/* Return: a process with @nr threads that have each asked for a stack, and sleep. */
static pid_t take_slots(int nr)
{
	pid_t pid = fork_bound();

	if (!pid) {
		start_sleeping_threads(nr - 1);
		sleep_for_ever(NULL);
	}
	while (atoi(strstr(read_text("/proc/%d/status", pid), "Threads:") + 8) < nr)
		REQUIRE(!sleep(1) && !waitpid(pid, NULL, WNOHANG));
	return pid;
}

/* A task that finds no slot is walked at once. */
TEST(promised_number_of_tasks_can_defer)
{
	long requests = module_stat("requests");
	long at_once = module_stat("walks") - module_stat("deferred_walks");
	pid_t pid;

	pid = take_slots(PROMISED);
	ASSERT_TRUE(EVENTUALLY(module_stat("requests") >= requests + PROMISED));
	kill_and_reap(pid);
	EXPECT_EQ(at_once, module_stat("walks") - module_stat("deferred_walks"));
}

TEST(task_without_a_slot_gets_its_map_and_tables)
{
	int i, status;
	pid_t pid;

	warm_up();
	pid = take_slots(TOO_MANY);
	for (i = 0; i < MAX_VICTIMS; i++) {
		pid_t victim = fork_bound();

		if (!victim)
			be_victim();
		ASSERT_EQ(victim, waitpid(victim, &status, WUNTRACED));
		if (!WIFSTOPPED(status))
			break;
	}
	EXPECT_EQ(0, status);
	kill_and_reap(pid);
}

TEST_HARNESS_MAIN
