/* SPDX-License-Identifier: GPL-2.0 */
/* All that the oracle knows of an architecture. None of it comes from unwind information. */
#ifndef ORACLE_ARCH_H
#define ORACLE_ARCH_H

#include <stdbool.h>
#include <sys/types.h>

#ifdef __x86_64__
#define HAS_LINK_REGISTER	false
#else
#define HAS_LINK_REGISTER	true
#endif

/* On s390x a fiber begins in a root that calls its function. Elsewhere that has "been called". */
#ifdef __s390x__
#define FIBERS_HAVE_CALLER	false
#else
#define FIBERS_HAVE_CALLER	true
#endif

struct position {
	unsigned long ip, sp;
};

enum transfer {
	TRANSFER_NONE,		/* or a direct jump, which stays in its frame */
	TRANSFER_CALL,
	TRANSFER_RETURN,
	TRANSFER_JUMP,		/* to a computed address */
};

/* Each takes a thread that is stopped under ptrace. */

struct position arch_position(pid_t tid);
/* What the instruction was that took the thread from @before to @after. */
enum transfer arch_transfer(pid_t tid, struct position before, struct position after);
/* Where the function or signal handler that the thread has just entered will return to. */
struct position arch_return_position(pid_t tid);

/* Moves a thread that has stopped at play_marked()'s breakpoint past it, unless it is already. */
void arch_pass_breakpoint(pid_t tid);

/* Emulates the thread's next instruction, if that is one that cannot be single-stepped. */
void arch_pass_unsteppable(pid_t tid);

/* For the above. @request is PTRACE_GETREGSET or PTRACE_SETREGSET. */
unsigned long peek(pid_t tid, unsigned long address);
void transfer_registers(int request, pid_t tid, void *registers, size_t size);
void await_signal(pid_t tid, int signal);

#endif /* ORACLE_ARCH_H */
