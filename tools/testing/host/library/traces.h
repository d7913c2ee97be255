/* SPDX-License-Identifier: GPL-2.0 */
/* Compares the library's traces with glibc's, or with return addresses that a test recorded. */
#ifndef _LIBRARY_TRACES_H
#define _LIBRARY_TRACES_H

#include <execinfo.h>
#include <signal.h>

#include <unwind_user.h>

#include "support.h"
#include "hop.h"

#define MAX_FRAMES	512
#define own_frame	__attribute__((__noipa__))

/* No header has these. */
void *__libc_malloc(size_t size);
void __register_frame(void *section);

struct trace {
	int nr;
	void *frames[MAX_FRAMES];
};

struct library {
	void *handle;
	typeof(hop) *hop;
};

/* Opens libframe_@kind.so, which lies beside the program. */
struct library open_hop(const char *kind);

void handle(int signal, void (*handler)(int, siginfo_t *, void *), int flags);

/* Takes both traces from one call site, so that their first addresses agree too. */
void take_traces(struct trace *ours, struct trace *glibcs);
void check_trace(const struct trace *got, void *const *wanted, int nr);
void check_against_glibc(void);

#endif /* _LIBRARY_TRACES_H */
