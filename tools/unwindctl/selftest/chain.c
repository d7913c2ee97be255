// SPDX-License-Identifier: GPL-2.0
/*
 * The known call chain. This file becomes chain.so, without frame pointers. Each function
 * notes its own return address. The frames of libc that start the thread cannot, so libgcc's
 * unwinder finds those. Neither way shares any code with the module or the converter.
 */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include "chain.h"

#define RETURN_ADDRESS	((unsigned long)__builtin_return_address(0))
#define LARGE_FRAME	9000
#define SMALL_FRAME	40

/* The type is that of syscall(), which is one of the leaves. */
struct call {
	long (*function)(long first, ...);
	long arguments[4];
};

/* One chain runs at a time. */
static struct chain *chain;
static unsigned long leaf_return_address;

static void note(unsigned long address)
{
	if (chain->nr_callers < MAX_CALLERS)
		chain->callers[chain->nr_callers++] = address;
}

/* Not static, so that dladdr() knows its extent. It must call nothing once it is ready. */
long spin(long unused, ...)
{
	__atomic_store_n(&chain->ready, true, __ATOMIC_RELEASE);
	while (!READ_ONCE(chain->stop))
		;
	return 0;
}

/*
 * A leaf in libc cannot note its return address, so this function is first called from the same
 * call site to learn it.
 */
static long find_leaf_return_address(long unused, ...)
{
	leaf_return_address = RETURN_ADDRESS;
	return 0;
}

static noinline void call_leaf(const struct call *call)
{
	note(RETURN_ADDRESS);
	note(leaf_return_address);
	chain->leaf = call->function;
	call->function(call->arguments[0], call->arguments[1], call->arguments[2],
		       call->arguments[3]);
}

static noinline void small_frame(const struct call *call)
{
	char locals[SMALL_FRAME];

	note(RETURN_ADDRESS);
	call_leaf(call);
	asm volatile("" : : "r"(locals) : "memory");
}

static noinline void large_frame(const struct call *call)
{
	char locals[LARGE_FRAME];

	note(RETURN_ADDRESS);
	small_frame(call);
	asm volatile("" : : "r"(locals) : "memory");
}

static unsigned long interrupted_address(const ucontext_t *context)
{
#if defined(__x86_64__)
	return context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
	return context->uc_mcontext.pc;
#elif defined(__s390x__)
	return context->uc_mcontext.psw.addr;
#else
	return 0;
#endif
}

static void spin_in_handler(int number, siginfo_t *info, void *context)
{
	note(interrupted_address(context));
	note(RETURN_ADDRESS);
	large_frame(&(struct call){ .function = spin });
}

static noinline void send_signal(void)
{
	struct sigaction action = { .sa_sigaction = spin_in_handler, .sa_flags = SA_SIGINFO }, old;
	sigset_t set;

	note(RETURN_ADDRESS);
	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	sigaction(SIGUSR1, &action, &old);
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
	large_frame(&(struct call){ syscall, { SYS_tgkill, getpid(), chain->tid, SIGUSR1 } });
	sigaction(SIGUSR1, &old, NULL);
}

/* Frames come innermost first, and those before @first_caller are left out. */
static _Unwind_Reason_Code note_start_frame(struct _Unwind_Context *context, void *first_caller)
{
	unsigned long address = _Unwind_GetIP(context);
	unsigned int nr = chain->nr_callers;

	if (address && (nr || address == (unsigned long)first_caller) && nr < MAX_CALLERS) {
		memmove(chain->callers + 1, chain->callers, nr * sizeof(*chain->callers));
		chain->callers[0] = address;
		chain->nr_callers++;
	}
	return _URC_NO_REASON;
}

void *run_chain(void *argument)
{
	chain = argument;
	chain->tid = syscall(SYS_gettid);
	call_leaf(&(struct call){ .function = find_leaf_return_address });

	chain->nr_callers = 0;
	_Unwind_Backtrace(note_start_frame, __builtin_return_address(0));
	if (!chain->nr_callers)
		goto out;

	switch (chain->action) {
	case CHAIN_SPIN:
		large_frame(&(struct call){ .function = spin });
		break;
	case CHAIN_SPIN_IN_HANDLER:
		send_signal();
		break;
	case CHAIN_RENAME:
		large_frame(&(struct call){
			syscall, { SYS_prctl, PR_SET_NAME, (long)chain->name }
		});
		break;
	}
out:
	__atomic_store_n(&chain->ready, true, __ATOMIC_RELEASE);
	return NULL;
}
