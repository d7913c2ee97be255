// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../lib/system.h"
#include "resume.h"
#include "sampler.h"
#include "stepper.h"
#include "targets/scenario.h"

#define MAX_THREADS	16
#define OPTIONS		(PTRACE_O_EXITKILL | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | \
			 PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXIT)

struct thread {
	pid_t tid;
	bool stepping;
	bool signalled;			/* it was last resumed with a signal */
	struct position position;
	struct link *stack;
	unsigned long scenario_sp;		/* its scenario is over when it returns to this */
};

struct stepper {
	const struct run *run;
	struct thread threads[MAX_THREADS];	/* the first is the target's own */
	unsigned int nr_threads, nr_checks;
	struct tally tally;
};

static void resume(struct thread *thread, int signal)
{
	thread->signalled = signal;
	if (thread->stepping)
		resume_for_step(thread->tid, thread->position.ip, signal);
	else
		resume_freely(thread->tid, signal);
}

static struct thread *find_thread(struct stepper *stepper, pid_t tid)
{
	unsigned int i;

	for (i = 0; i < stepper->nr_threads; i++) {
		if (stepper->threads[i].tid == tid)
			return &stepper->threads[i];
	}
	return NULL;
}

static struct thread *add_thread(struct stepper *stepper, pid_t tid)
{
	REQUIRE(stepper->nr_threads < MAX_THREADS);
	stepper->threads[stepper->nr_threads] = (struct thread){
		.tid = tid,
		.position = arch_position(tid),
	};
	return &stepper->threads[stepper->nr_threads++];
}

static void check(struct stepper *stepper, struct thread *thread)
{
	struct record *seen = sampler_take(thread->tid);

	if (!seen)
		errx(1, "no deferred stack came at %#lx", thread->position.ip);
	judge_stack(seen, thread->position.ip, thread->stack);
	if (++stepper->nr_checks == stepper->run->limit)
		thread->stepping = false;
}

/* Has the thread's stack judged, and lets it run an instruction or take a signal. */
static void check_and_resume(struct stepper *stepper, struct thread *thread, bool may_interrupt)
{
	unsigned int nr_signals = thread->stack ? thread->stack->nr_signals : 0;

	check(stepper, thread);
	resume(thread, may_interrupt && nr_signals < stepper->run->interrupt ? INTERRUPTION : 0);
}

static void on_step(struct stepper *stepper, struct thread *thread)
{
	struct position before = thread->position, after = arch_position(thread->tid);
	struct link *old = thread->stack;

	/* An instruction that repeats itself is checked once. */
	if (after.ip == before.ip && after.sp == before.sp) {
		resume(thread, 0);
		return;
	}

	thread->position = after;
	if (thread->signalled && has_entered_handler(thread->tid, before))
		thread->stack = shadow_signal(old, thread->tid, before);
	else
		thread->stack = shadow_step(old, thread->tid, before, after);

	if (old && !thread->stack && !old->interrupted && after.sp == thread->scenario_sp) {
		thread->stepping = false;
		resume(thread, 0);
		return;
	}
	/* Right after a handler returns, send no signal, or the instruction would never run. */
	check_and_resume(stepper, thread, !old || !old->interrupted || thread->stack != old->outer);
}

static void begin_stepping(struct stepper *stepper, struct thread *thread)
{
	thread->stepping = true;
	check_and_resume(stepper, thread, false);
}

static void on_new_child(struct stepper *stepper, struct thread *parent)
{
	struct thread *child;
	unsigned long tid;

	REQUIRE(parent->stepping && !ptrace(PTRACE_GETEVENTMSG, parent->tid, NULL, &tid));
	child = find_thread(stepper, tid);
	if (!child) {
		await_signal(tid, SIGSTOP);
		child = add_thread(stepper, tid);
	}

	/* With a stack of its own it has no callers. */
	if (child->position.sp == parent->position.sp)
		child->stack = parent->stack;
	begin_stepping(stepper, child);
	resume(parent, 0);
}

static void on_breakpoint(struct stepper *stepper, struct thread *thread)
{
	thread->stepping = true;
	thread->position = arch_position(thread->tid);
	thread->scenario_sp = thread->position.sp;
	check(stepper, thread);

	arch_pass_breakpoint(thread->tid);
	thread->position = arch_position(thread->tid);
	resume(thread, 0);
}

static void on_stop(struct stepper *stepper, struct thread *thread, int status)
{
	if (status >> 16 == PTRACE_EVENT_EXIT) {
		if (thread == stepper->threads)
			stepper->tally = judge_sum_up(thread->tid, stepper->run->excuses);
		resume(thread, 0);
	} else if (status >> 16) {
		on_new_child(stepper, thread);
	} else if (WSTOPSIG(status) != SIGTRAP) {
		/* A system call's signal may come before its step's trap. */
		if (!thread->signalled)
			thread->position = arch_position(thread->tid);
		resume(thread, WSTOPSIG(status));
	} else if (thread->stepping) {
		on_step(stepper, thread);
	} else {
		on_breakpoint(stepper, thread);
	}
}

static pid_t launch(const struct run *run)
{
	char path[64];
	pid_t pid;

	snprintf(path, sizeof(path), "./oracle_%s", run->program);
	pid = fork();
	REQUIRE(pid >= 0);
	if (!pid) {
		REQUIRE(!ptrace(PTRACE_TRACEME, 0, NULL, NULL));
		execle(path, path, run->scenario, run->whole ? "whole" : "marked", NULL,
		       (const char *[]){ run->environment, NULL });
		warn("%s", path);
		_exit(1);
	}

	await_signal(pid, SIGTRAP);
	REQUIRE(!ptrace(PTRACE_SETOPTIONS, pid, NULL, OPTIONS));
	return pid;
}

struct tally step_through(const struct run *run)
{
	struct stepper stepper = { .run = run };
	struct thread *target = add_thread(&stepper, launch(run));

	if (run->whole)
		begin_stepping(&stepper, target);
	else
		resume(target, 0);

	for (;;) {
		int status;
		pid_t tid = waitpid(-1, &status, __WALL);
		struct thread *thread = find_thread(&stepper, tid);

		REQUIRE(tid > 0);
		if (WIFSTOPPED(status)) {
			/* A new child stays stopped until its parent's event arrives. */
			if (thread)
				on_stop(&stepper, thread, status);
			else
				add_thread(&stepper, tid);
			continue;
		}

		if (status)
			errx(1, "%s %s ended with status %#x", run->program, run->scenario, status);
		if (thread == target)
			break;
	}

	sampler_forget();
	shadow_reset();
	return stepper.tally;
}
