// SPDX-License-Identifier: GPL-2.0
/* Stops and steps a thread of this machine by ptrace. */
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "thread.h"

static long pending_signal;

/* Return: the signal that the thread is to get, or -1 if it has gone. */
static long wait_for_stop(pid_t tid)
{
	int status;

	if (waitpid(tid, &status, __WALL) != tid || !WIFSTOPPED(status))
		return -1;
	return status >> 16 || WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);
}

/* The trap flag would come back with a later popf, and kill a thread that is no longer traced. */
static long step(pid_t tid, long signal)
{
	const long pushf = 0x9c, trap_flag = 0x100;
	long ip = ptrace(PTRACE_PEEKUSER, tid, offsetof(struct user, regs.rip), NULL), sp, flags;

	ptrace(PTRACE_SINGLESTEP, tid, NULL, signal);
	signal = wait_for_stop(tid);
	if ((u8)ptrace(PTRACE_PEEKTEXT, tid, ip, NULL) == pushf &&
	    ptrace(PTRACE_PEEKUSER, tid, offsetof(struct user, regs.rip), NULL) == ip + 1) {
		sp = ptrace(PTRACE_PEEKUSER, tid, offsetof(struct user, regs.rsp), NULL);
		flags = ptrace(PTRACE_PEEKDATA, tid, sp, NULL);
		ptrace(PTRACE_POKEDATA, tid, sp, flags & ~trap_flag);
	}
	return signal;
}

bool stop_thread(pid_t pid, pid_t tid)
{
	if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) || ptrace(PTRACE_INTERRUPT, tid, NULL, NULL))
		return false;

	pending_signal = wait_for_stop(tid);
	return pending_signal >= 0;
}

bool step_thread(pid_t tid)
{
	pending_signal = step(tid, pending_signal);
	return pending_signal >= 0;
}

void release_thread(pid_t tid)
{
	ptrace(PTRACE_DETACH, tid, NULL, max(pending_signal, 0L));
}

bool read_registers(pid_t tid, struct uw_regs *regs, unsigned long *thread_pointer)
{
	struct user_regs_struct r;

	if (ptrace(PTRACE_GETREGS, tid, NULL, &r))
		return false;

	*regs = (struct uw_regs){ r.rip, { r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp,
					   r.r8, r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15 } };
	*thread_pointer = r.fs_base;
	return true;
}

FILE *open_maps(pid_t pid)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/maps", pid);
	return fopen(path, "r");
}
