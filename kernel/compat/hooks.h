/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks on kernel functions, by ftrace. */
#ifndef _UNWIND_USER_HOOKS_H
#define _UNWIND_USER_HOOKS_H

#include <asm/unwind_user_hooks.h>

#include "base/core.h"
#include "symbols.h"
#include "versions.h"

#define UW_MAX_CALLERS	2

/**
 * struct uw_hook - a callback at the entry of a kernel function
 * @name: the function
 * @callers: for each call of it that has to be seen, the names of the functions that may
 *	make that call, between spaces; they differ between kernels and compilers
 * @ops: ftrace's handle
 * @function: its address
 * @site: the address of ftrace's call in the function
 * @pass: for a redirect, the stub that leads past @site
 * @called: for each of @callers, whether that call has been found
 * @next: the hook that was located before this
 *
 * The callback runs in the function's own context, and must not sleep.
 */
struct uw_hook {
	const char *name;
	const char *callers[UW_MAX_CALLERS];
	struct ftrace_ops ops;
	unsigned long function;
	unsigned long site;
	void *pass;
	bool called[UW_MAX_CALLERS];
	struct uw_hook *next;
};

/*
 * The ftrace_enabled sysctl must not switch a hook off. There is no recursion or
 * RCU flag, because with one ftrace may skip the callback without a word.
 */
#define __UW_HOOK(function, extra_flags, stub, ...) {				\
	.name = #function,							\
	.callers = { __VA_ARGS__ },						\
	.ops.func = on_##function,						\
	.ops.flags = FTRACE_OPS_FL_PERMANENT | UW_ARCH_HOOK_FLAGS | (extra_flags), \
	.pass = stub,								\
}

#define UW_CALLBACK(function, fregs)						\
	static void notrace on_##function(unsigned long ip, unsigned long parent_ip,	\
					  struct ftrace_ops *ops, struct ftrace_regs *fregs)

/* A hook whose callback does not change what the function does. */
#define UW_OBSERVER(function, ...)	__UW_HOOK(function, 0, NULL, __VA_ARGS__)

/* The callback may send the call elsewhere. A function can have one such hook or livepatch. */
#define UW_REDIRECT(function, ...) \
	__UW_HOOK(function, FTRACE_OPS_FL_IPMODIFY, uw_original(function), __VA_ARGS__)

#define uw_argument(fregs, n, type)	((type)ftrace_regs_get_argument(fregs, n))

/*
 * uw_original(@function) is a hooked function without its hook, once uw_bind_original() has
 * run. It is a stub that jumps into the function. A call must not go there directly: with
 * retbleed=stuff, the kernel wants to patch the padding before each call's target.
 */
#define UW_DEFINE_ORIGINAL(function)						\
	UW_DEFINE_FUNCTION(function);						\
	extern typeof(function) uw_original_##function;				\
	UW_ARCH_JUMP(uw_original_##function, uw_kernel_##function)

#define uw_original(function)		uw_original_##function
#define uw_bind_original(function)	uw_bind_function(function, uw_past_hook(#function))

/*
 * Begins the callback of a redirect. The body returns what runs instead of @function: a function
 * that does not sleep, which detaching waits for; uw_pinned() of one that may; or %NULL.
 *
 * With %NULL the call still goes through a stub. A BPF trampoline on the same function calls
 * indirectly to wherever the callback leaves the IP, and there is no ENDBR just past the hook.
 */
#define UW_REDIRECT_TARGET(function, fregs)						\
	static __always_inline typeof(function) *choose_##function(struct ftrace_regs *); \
	UW_CALLBACK(function, fregs)							\
	{										\
		void *target = choose_##function(fregs) ?: uw_original(function);		\
											\
		ftrace_regs_set_instruction_pointer(fregs, (unsigned long)target);	\
	}										\
	static __always_inline typeof(function) *choose_##function(struct ftrace_regs *fregs)

/*
 * For a @replacement that may sleep, and ends with module_put(THIS_MODULE). The callback
 * cannot take the reference: a BPF program may yet return in the function's stead.
 */
#define UW_DEFINE_PINNED(function, replacement)						\
	static_assert(__same_type(function, replacement));				\
	static __used typeof(function) replacement;					\
	extern typeof(function) uw_pinned_##replacement;				\
	UW_ARCH_BRANCH(uw_pinned(replacement), uw_pin_module, replacement, uw_kernel_##function)

#define uw_pinned(replacement)	uw_pinned_##replacement

int uw_hooks_locate(struct uw_hook *hooks, size_t nr);
unsigned long uw_past_hook(const char *name);
int uw_hooks_check(void);
int uw_check_callers(struct uw_hook *hooks);
int uw_hooks_attach(struct uw_hook *hooks, size_t nr);
void uw_hooks_detach(struct uw_hook *hooks, size_t nr);
void uw_hooks_exit(void);

#endif /* _UNWIND_USER_HOOKS_H */
