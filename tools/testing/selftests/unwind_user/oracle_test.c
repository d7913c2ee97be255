// SPDX-License-Identifier: GPL-2.0
/* The stack at every instruction of short scenarios. slow_oracle_test has the long ones. */
#include "lib/module.h"
#include "oracle/oracle.h"

WAITS_FOR_TABLES;

/* In this order, since glibc 2.36's swapcontext() for arm64 calls setcontext(). */
static struct excuse fibers[] = {
#ifndef __x86_64__
	/* A fiber's base jumps to it, and the link register would make that look like a call. */
	{ "libc.so", "setcontext", 400 },
#endif
#ifdef __aarch64__
	/* It has no CFI for where it keeps x30, or for SP. */
	{ "libc.so", "swapcontext", 300 },
#else
	/* On the way into a new fiber, the "caller" is a function that has not begun. */
	{ "libc.so", "swapcontext", 40 },
#endif
	{}
};

static struct excuse glibc[] = {
#ifdef __aarch64__
	/* Its CFI does not say where SP is. */
	{ "libc.so", "__longjmp", 120 },
	/* These call a helper for SME, with their own return address in a scratch register. */
	{ "libc.so", "__longjmp", 60, "2.41" },
	{ "libc.so", "__sigsetjmp", 30, "2.41" },
#endif
	{}
};

/* musl has no CFI, and these take their return address off the stack or load another SP. */
static struct excuse musl[] = {
	{ "libc.so", "longjmp", 14 },
	{ "libc.so", "__sigsetjmp", 60 },
#ifdef __x86_64__
	{ "libc.so", "vfork", 12 },
#endif
#ifdef __s390x__
	/* Nothing marks the child's part of it as a root. */
	{ "oracle_musl_static", "__clone", 600 },
#endif
	{}
};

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
#ifndef __s390x__
	{ "ffi", "closure" },
#endif

#if defined(__x86_64__)
	{ "ibt", "plt" },
	{ "gold", "plt" },
	{ "lld", "plt" },
	{ "mold", "plt" },
	{ "static_pie", "plt" },
	{ "lld_static", "plt" },
	{ "i386", "frames", .interrupt = 1 },
	{ "i386", "small", .interrupt = 2 },
	{ "i386", "siginfo", .interrupt = 2 },
	{ "i386_frameless", "frames", .interrupt = 1 },
	{ "i386_frameless", "siginfo", .interrupt = 2 },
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
