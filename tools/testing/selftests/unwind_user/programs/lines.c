// SPDX-License-Identifier: GPL-2.0
/*
 * Each scenario makes one getppid() call. source_lines.sh finds the lines by
 * their comments. The line after each one has code too, so that an address which
 * is off by one gives another line.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../lib/arch.h"
#include "../lib/system.h"

static own_frame void sample(void)
{
	INLINE_SYSCALL("", SYS_getppid, 0, 0, 0);
	asm volatile("nop");			/* sampled */
}

static own_frame void other_call(void)
{
}

static own_frame void handler(int number)
{
	sample();				/* in_handler */
	_exit(0);
}

static own_frame void raises(void)
{
	raise(SIGILL);				/* raise */
	other_call();
}

static own_frame void faults(void)
{
	other_call();
	asm volatile(ASM_UNDEFINED);		/* interrupted */
	other_call();
}

static own_frame __attribute__((noreturn)) void gives_up(void)
{
	sample();				/* in_noreturn */
	_exit(0);
}

static own_frame void ends_with_call(void)
{
	gives_up();				/* last_call */
}

static void nap(void)
{
	usleep(300000);
}

static void (*at_bottom)(void) = sample;

static own_frame void recurse(int depth)
{
	if (depth > 1)
		recurse(depth - 1);
	else
		at_bottom();
}

/* The stack of each call is cut: a table says that the return address is lost. */
static own_frame void without_rule(void)
{
	asm volatile(".cfi_escape 0x0f, 1, 0x96");	/* the CFA is an empty expression */
	sample();
}

int main(int argc, char **argv)
{
	const char *name = argv[1];
	int i, number = argc > 2 ? atoi(argv[2]) : 0;
	void (*scenario)(void) = !strcmp(name, "raises") ? raises :
				 !strcmp(name, "faults") ? faults : ends_with_call;

	signal(SIGILL, handler);
	if (!strcmp(name, "sleep"))
		at_bottom = nap;
	if (!strcmp(name, "recurse") || !strcmp(name, "sleep")) {
		for (i = 0; i < 20; i++)
			recurse(number);
	} else if (!strcmp(name, "without_rule")) {
		for (i = 0; i < 1000; i++)
			(i < number ? without_rule : sample)();
	} else {
		scenario();			/* in_main */
		other_call();
	}
	return 0;
}
