// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: stress_all CYCLES SECONDS
 *
 * Runs all activities at once, and amid them unloads and loads the module CYCLES times.
 * It gives up after SECONDS. Much of the test is that the kernel must not warn or oops.
 */
#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <time.h>

#include "kselftest.h"

#include "../lib/faults.h"
#include "../lib/module.h"
#include "../lib/recorder.h"
#include "../lib/system.h"
#include "stress.h"

#define MAX_RUNNERS		32
/* Only one cycle in so many has the converter, which keeps the module busy for long. */
#define CYCLES_PER_FULL_ONE	20
/* On the debug kernel, each whole stack takes seconds. */
#define WHOLE_STACKS_AWAITED	(faults_are_available() ? 15 : 100)
/* A pause grows with the round before it, so that a slow guest is not swamped. */
#define PAUSE_FACTOR		3
/* An activity that has not finished its round by then is stuck. */
#define SECONDS_TO_STOP		300

struct runner {
	_Atomic unsigned long done;
	_Atomic bool failed;
	const struct activity *activity;
	pid_t pid;
};

static struct {
	struct shared shared;
	_Atomic bool stopping;
	unsigned int nr_runners;
	struct runner runners[MAX_RUNNERS];
} *state;

struct shared *shared;
const char *workload_cgroup;

static time_t deadline;
static unsigned long busy_answers, other_answers;

static bool in_time(void)
{
	return time(NULL) < deadline;
}

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void pause_until(long time_ms)
{
	long left;

	while (!state->stopping && (left = time_ms - now_ms()) > 0)
		usleep(MIN(left, 500) * 1000);
}

static void repeat(struct runner *runner, bool is_workload)
{
	srandom(getpid());
	if (is_workload) {
		REQUIRE(!write_text("0", "%s/cgroup.procs", workload_cgroup));
		REQUIRE(!write_text("0", "/proc/self/oom_score_adj"));
	}
	while (!state->stopping) {
		const struct activity *activity = runner->activity;
		long began = now_ms(), ended;

		runner->done += activity->round();
		ended = now_ms();
		pause_until(ended + activity->pause_ms +
			    (activity->pause_ms ? PAUSE_FACTOR * (ended - began) : 0));
	}
	_exit(0);
}

/* Only the OOM killer may end an activity. */
static void keep_running(struct runner *runner, bool is_workload)
{
	while (!state->stopping && !runner->failed) {
		pid_t pid = fork_bound();
		int status;

		if (!pid)
			repeat(runner, is_workload);
		REQUIRE(waitpid(pid, &status, 0) == pid);
		runner->failed = status && !(is_workload && status == SIGKILL);
	}
	_exit(0);
}

static void start(const struct activity *activity, bool is_workload)
{
	for (; activity->name; activity++) {
		struct runner *runner = &state->runners[state->nr_runners++];
		pid_t pid;

		runner->activity = activity;
		pid = fork_bound();
		if (!pid)
			keep_running(runner, is_workload);
		runner->pid = pid;
	}
}

static bool all_have_had_a_turn(void)
{
	unsigned int i;

	for (i = 0; i < state->nr_runners; i++) {
		if (!state->runners[i].done && !state->runners[i].failed)
			return false;
	}
	return true;
}

static bool unload(void)
{
	for (; in_time(); usleep(5000)) {
		int error;

		shared->epoch++;
		error = module_try_unload("unwind_user");
		if (!error)
			return true;

		shared->epoch++;
		busy_answers += error == EWOULDBLOCK;
		other_answers += error != EWOULDBLOCK;
	}
	return false;
}

static bool load(bool with_converter)
{
	while (in_time()) {
		int error = module_insert(with_converter ? "" : "converter=");

		if (!error) {
			shared->epoch++;
			return true;
		}
		/* Some of the kernel's own functions report a lack of memory as something else. */
		other_answers += error != ENOMEM && !faults_are_available();
	}
	return false;
}

static bool await_whole_stacks(void)
{
	unsigned long enough = shared->whole_stacks + WHOLE_STACKS_AWAITED;

	while (shared->whole_stacks < enough && in_time())
		usleep(100000);
	return shared->whole_stacks >= enough;
}

static unsigned int run_cycles(unsigned int wanted)
{
	unsigned int cycles;

	for (cycles = 0; cycles < wanted; cycles++) {
		bool full = (wanted - cycles) % CYCLES_PER_FULL_ONE == 1;

		if (!unload() || !load(full) || (full && !await_whole_stacks()))
			break;
		if (full)
			ksft_print_msg("%u cycles so far\n", cycles + 1);
		usleep(random() % 500000);
	}
	while (!all_have_had_a_turn() && in_time())
		sleep(1);
	return cycles;
}

/* The hung-task detector reports no wait that a signal can end. */
static void show_where_tasks_wait(void)
{
	system("for task in /proc/[0-9]*/task/*; do\n"
	       "[ -e $task/exe ] && cut -d ' ' -f 1-4 $task/stat && cat $task/stack\n"
	       "done | sed 's/^/# /'");
}

static bool stops_in_time(pid_t pid, time_t limit)
{
	pid_t reaped;
	int status;

	while (!(reaped = waitpid(pid, &status, WNOHANG)) && time(NULL) < limit)
		usleep(100000);
	if (!reaped)
		show_where_tasks_wait();
	return reaped == pid && !status;
}

static void stop_and_report(void)
{
	time_t limit = time(NULL) + SECONDS_TO_STOP;
	unsigned int i;

	state->stopping = true;
	for (i = 0; i < state->nr_runners; i++) {
		struct runner *runner = &state->runners[i];
		bool ended = stops_in_time(runner->pid, limit);

		ksft_test_result(ended && runner->done && !runner->failed, "%s: %lu\n",
				 runner->activity->name, runner->done);
	}
}

int main(int argc, char **argv)
{
	unsigned int wanted, cycles;
	time_t began = time(NULL);

	if (argc != 3)
		errx(2, "usage: stress_all CYCLES SECONDS");
	if (get_nprocs() < 4)
		errx(2, "it takes four CPUs");
	wanted = atoi(argv[1]);
	deadline = began + atoi(argv[2]);

	ksft_print_header();
	state = map_anonymous(sizeof(*state), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_LOCKED);
	shared = &state->shared;
	shared->epoch = 1;
	workload_cgroup = enter_cgroup("stress");
	REQUIRE(!write_text("0", "/sys/fs/cgroup/cgroup.procs"));
	REQUIRE(!write_text("-1000", "/proc/self/oom_score_adj"));
	system_events_set_up();

	start(checkers, false);
	REQUIRE(EVENTUALLY(shared->checker_is_ready));
	start(workloads, true);
	start(samplers, false);
	start(system_events, false);
	if (faults_are_available())
		start(injections, false);
	ksft_set_plan(state->nr_runners + 3);

	cycles = run_cycles(wanted);
	stop_and_report();
	system_events_undo();

	ksft_test_result(cycles == wanted && !other_answers,
			 "%u cycles in %ld s; rmmod said %lu times that the module is busy\n",
			 cycles, time(NULL) - began, busy_answers);
	ksft_test_result(shared->whole_stacks && !shared->wrong_stacks,
			 "%lu stacks whole, %lu wrong\n", shared->whole_stacks,
			 shared->wrong_stacks);

	ksft_test_result(EVENTUALLY(!module_try_unload("unwind_user")),
			 "nothing keeps the module busy afterwards\n");
	module_load("unwind_user");
	ksft_finished();
}
