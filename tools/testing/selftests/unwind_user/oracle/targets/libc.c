// SPDX-License-Identifier: GPL-2.0
/* What programs ask of a C library. This is built with each linker and each library. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "frames.h"
#include "scenario.h"

#define STACK_SIZE	(64 << 10)

static sigjmp_buf landing;
static int nr_handled;

static opaque const char *unknown(const char *text)
{
	return text;
}

/* The first call is bound lazily, and in a static program these are ifuncs. */
static void play_plt(void)
{
	int i;

	for (i = 0; i < 2; i++)
		ensure(strlen(unknown("four")) == 4 && strchr(unknown("four"), 'u'));
}

static opaque void small_function(void)
{
	keep(unknown(""));
}

static void play_small(void)
{
	small_function();
	keep(0);
}

static void on_interruption(int signal, siginfo_t *info, void *context)
{
}

/* Some architectures have another signal frame for such a handler. */
static void ask_for_siginfo(void)
{
	struct sigaction action = {
		.sa_sigaction = on_interruption,
		.sa_flags = SA_NODEFER | SA_SIGINFO,
	};

	ensure(!sigaction(INTERRUPTION, &action, NULL));
}

static void play_vdso(void)
{
	struct timespec now;

	ensure(!clock_getres(CLOCK_MONOTONIC, &now) && time(NULL) > 0);
	/* For this one the vDSO makes the system call. */
	ensure(!clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now));
	/* These start again if a tick comes between, so stepping needs a limit. */
	ensure(!clock_gettime(CLOCK_REALTIME_COARSE, &now));
	ensure(!clock_gettime(CLOCK_MONOTONIC, &now));
}

static opaque void jump_from(int depth)
{
	if (!depth)
		siglongjmp(landing, 1);
	if (depth > 0)
		jump_from(depth - 1);
	keep(depth);
}

static void play_longjmp(void)
{
	if (!sigsetjmp(landing, 0))
		jump_from(3);
}

static void reap(pid_t pid)
{
	int status;

	if (!pid) {
		small_function();
		_exit(0);
	}
	ensure(pid > 0 && waitpid(pid, &status, 0) == pid && !status);
}

static void play_vfork(void)
{
	reap(vfork());
}

static void play_fork(void)
{
	reap(fork());
}

static void *in_thread(void *result)
{
	small_function();
	return result;
}

static void play_thread(void)
{
	pthread_t thread;
	void *result;

	ensure(!pthread_create(&thread, NULL, in_thread, &result));
	ensure(!pthread_join(thread, &result) && result == &result);
}

/* The third handler in the nest leaves them all by a jump, the second time round. */
static void on_signal(int signal)
{
	if (++nr_handled == 6)
		siglongjmp(landing, 1);
	if (nr_handled % 3)
		raise(signal);
	keep(signal);
}

static void play_signals(void)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_NODEFER | SA_ONSTACK };

	nr_handled = 0;
	ensure(!sigaction(SIGUSR2, &action, NULL));
	raise(SIGUSR2);
	if (!sigsetjmp(landing, 1))
		raise(SIGUSR2);
	ensure(nr_handled == 6);
}

static void play_signals_on(char *stack)
{
	ensure(!sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = STACK_SIZE }, NULL));
	play_signals();
	ensure(!sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL));
}

static void play_altstack(void)
{
	static char below[STACK_SIZE];
	char above[STACK_SIZE];

	play_signals_on(below);
	play_signals_on(above);
}

static int by_value(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void play_stdlib(void)
{
	int numbers[] = { 5, 3, 8, 1, 9, 2 };
	char *text = malloc(64);

	qsort(numbers, 6, sizeof(numbers[0]), by_value);
	snprintf(text, 64, "%d %s", numbers[0], unknown("first"));
	ensure(!strcmp(text, "1 first"));
	free(text);
}

/* glibc does this with its own copy of GMP's assembly. */
static void play_floats(void)
{
	double number = strtod(unknown("1.2345678901234567890123e200"), NULL);
	char text[64];

	snprintf(text, sizeof(text), "%.20g", number);
	ensure(!strncmp(text, "1.23456789012345", 16));
}

const struct scenario scenarios[] = {
	{ "frames", play_frames },
	{ "small", play_small },
	{ "siginfo", play_small, ask_for_siginfo },
	{ "plt", play_plt },
	/* Played once beforehand, these have their symbols bound. */
	{ "vdso", play_vdso, play_vdso },
	{ "longjmp", play_longjmp, play_longjmp },
	{ "signals", play_signals, play_signals },
	{ "altstack", play_altstack, play_altstack },
	{ "vfork", play_vfork },
	{ "fork", play_fork },
	{ "thread", play_thread },
	{ "stdlib", play_stdlib },
	{ "floats", play_floats },
	{}
};
