// SPDX-License-Identifier: GPL-2.0
/* The stack at every instruction of short scenarios. slow_oracle_test has the long ones. */
#include "lib/module.h"
#include "oracle/oracle.h"

WAITS_FOR_TABLES;

static struct excuse fibers[] = {
#ifdef __aarch64__
	/* These have no CFI for where they keep x30, or for SP. */
	{ "libc.so", "setcontext", CUT, 260 },
	{ "libc.so", "swapcontext", CUT, 300 },
	{ "libc.so", "setcontext", CUT, 60, "2.41" },
#else
	/* On the way into a new fiber, the "caller" is a function that has not begun. */
	{ "libc.so", "swapcontext", CUT, 40 },
#endif
#ifndef __x86_64__
	/* A fiber's base jumps to it, but the link register makes that look like a call. */
	{ "libc.so", "setcontext", WRONG, 52 },
#endif
	{}
};

static struct excuse glibc[] = {
#ifdef __aarch64__
	/* Its CFI does not say where SP is. */
	{ "libc.so", "__longjmp", CUT, 120 },
	/* These call a helper for SME, with their own return address in a scratch register. */
	{ "libc.so", "__longjmp", CUT, 60, "2.41" },
	{ "libc.so", "__sigsetjmp", CUT, 30, "2.41" },
#endif
	{}
};

/* musl has no CFI, and these take their return address off the stack or load another SP. */
static struct excuse musl[] = {
	{ "libc.so", "longjmp", CUT, 14 },
	{ "libc.so", "__sigsetjmp", CUT, 60 },
#ifdef __x86_64__
	{ "libc.so", "vfork", CUT, 12 },
#endif
#ifdef __s390x__
	/* Nothing marks the child's part of it as a root. */
	{ "oracle_musl_static", "__clone", CUT, 600 },
#endif
	{}
};

#ifdef __x86_64__
static struct excuse compat[] = {
	/* Without a table, an indirect tail call passes for a switch, and skips a caller. */
	{ "oracle_i386", "tail_calls_through", WRONG, 8 },
	/* In the root itself, a null frame pointer could be any number. */
	{ "oracle_i386", "play_marked", CUT, 1 },
	{}
};
#endif

static const struct run runs[] = {
	{ "faulty", "lose", .must_find = CUT },
	{ "faulty", "root", .must_find = FALSELY_WHOLE },
	{ "faulty", "skip", .must_find = WRONG },

	{ "bfd", "frames", .interrupt = 1 },
	{ "bfd", "small", .interrupt = 2 },
	{ "bfd", "vdso", .limit = 500 },
	{ "bfd", "longjmp", .interrupt = 1, .excuses = glibc },
	{ "bfd", "signals", .excuses = glibc },
	{ "bfd", "altstack", .excuses = glibc },
	{ "static", "vfork", .interrupt = 1 },
	{ "static", "thread" },
	{ "fibers", "switch", .excuses = fibers },

	{ "bfd", "plt" },
	{ "now", "plt" },
	{ "static", "plt" },

	{ "musl", "small", .interrupt = 2 },
	{ "musl", "signals", .excuses = musl },
	{ "musl", "vfork", .excuses = musl },
	{ "musl_static", "thread", .excuses = musl },

	{ "bare", "frames" },

#if defined(__x86_64__)
	{ "ibt", "plt" },
	{ "gold", "plt" },
	{ "lld", "plt" },
	{ "mold", "plt" },
	{ "static_pie", "plt" },
	{ "lld_static", "plt" },
	{ "i386", "frames", .interrupt = 1, .excuses = compat },
	{ "i386", "small", .interrupt = 2, .excuses = compat },
	{ "i386", "siginfo", .interrupt = 2, .excuses = compat },
#elif defined(__aarch64__)
	{ "frameless", "frames", .interrupt = 1 },
	{ "signed", "frames", .interrupt = 1 },
	{ "signed", "plt" },
	{ "static_pie", "plt" },
#elif defined(__s390x__)
	{ "packed", "frames" },
	{ "unoptimized", "frames" },
	{ "bfd", "siginfo", .interrupt = 2 },
#endif
	{}
};

int main(int argc, char **argv)
{
	return oracle_main(runs, argv[1]);
}
