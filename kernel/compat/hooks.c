// SPDX-License-Identifier: GPL-2.0
/* Attaches and detaches sets of hooks. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/sched/signal.h>

#include "hooks.h"

/* Only a landing pad and the saving of the return address come before ftrace's call. */
#define MAX_SITE_OFFSET	16

static struct uw_hook *located;

/*
 * Given a function's own address, ftrace may answer with any site up to the next symbol.
 * That includes those of overridden weak functions, which keep their code but not their name.
 */
static unsigned long __init find_site(unsigned long function)
{
	unsigned long offset, site = 0;

	for (offset = 1; offset <= MAX_SITE_OFFSET && !site; offset++)
		site = uw_kernel(ftrace_location)(function + offset);
	return site;
}

static int __init locate(struct uw_hook *hook)
{
	unsigned long function = uw_find_symbol(hook->name);

	if (!function)
		return -ENOENT;

	hook->function = function;
	hook->site = find_site(function);
	if (!hook->site) {
		pr_err("this kernel is not supported: %s is not traceable\n", hook->name);
		return -ENOENT;
	}

	hook->next = located;
	located = hook;
	return ftrace_set_filter_ip(&hook->ops, hook->site, 0, 0);
}

/* Finds each function, so that a kernel that lacks one is refused at once. */
int __init uw_hooks_locate(struct uw_hook *hooks, size_t nr)
{
	int error = 0;

	while (nr-- && !error)
		error = locate(hooks++);
	return error;
}

/* Return: where the function @name goes on after its hook, or 0 if that was not located. */
unsigned long __init uw_past_hook(const char *name)
{
	const struct uw_hook *hook;

	for (hook = located; hook; hook = hook->next) {
		if (!strcmp(hook->name, name))
			return hook->site + MCOUNT_INSN_SIZE;
	}
	return 0;
}

/* Return: 0 if the kernel calls each function that has been located. */
int __init uw_hooks_check(void)
{
	return uw_check_callers(located);
}

/* Filters are freed only at unload: older kernels cannot reuse an ftrace_ops afterwards. */
void uw_hooks_exit(void)
{
	for (; located; located = located->next)
		ftrace_free_filter(&located->ops);
}

static void notrace on_bridged(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			       struct ftrace_regs *fregs)
{
	const struct uw_hook *hook = ops->private;

	if (ftrace_regs_get_instruction_pointer(fregs) == hook->site + MCOUNT_INSN_SIZE)
		ftrace_regs_set_instruction_pointer(fregs, (unsigned long)hook->pass);
}

/* Once ftrace has shut itself down it keeps calling our callbacks, so the module must stay. */
static void unregister(struct ftrace_ops *ops)
{
	while (unregister_ftrace_function(ops) == -ENODEV) {
		pr_err_once("ftrace has shut itself down, so the module cannot be unloaded\n");
		if (uw_pin_module())
			return;
		schedule_timeout_idle(HZ);
	}
}

/*
 * A BPF trampoline begins to make its indirect call (see UW_REDIRECT_TARGET) before a redirect is
 * attached, and goes on until after it is detached. A plain callback bridges those gaps.
 * Redirects come and go only with the module, so one bridge is enough.
 */
static struct ftrace_ops bridge;

static int open_bridge(struct uw_hook *hook)
{
	int error;

	if (!hook->pass || !uw_arch_needs_bridge(hook->site))
		return 0;

	/* PERMANENT, like the hook: with ftrace disabled, fail before a trampoline changes. */
	bridge = (struct ftrace_ops){
		.func = on_bridged,
		.flags = FTRACE_OPS_FL_PERMANENT,
		.private = hook,
	};
	error = ftrace_set_filter_ip(&bridge, hook->site, 0, 0) ?:
		register_ftrace_function(&bridge);
	if (error)
		ftrace_free_filter(&bridge);
	return error;
}

static void close_bridge(const struct uw_hook *hook)
{
	if (hook->pass && bridge.flags & FTRACE_OPS_FL_ENABLED) {
		unregister(&bridge);
		ftrace_free_filter(&bridge);
	}
}

static int attach(struct uw_hook *hook)
{
	int error = open_bridge(hook);

	/* BPF says -EAGAIN, after a pause, while a trampoline is being changed. */
	if (!error) {
		do {
			error = register_ftrace_function(&hook->ops);
		} while (error == -EAGAIN && !fatal_signal_pending(current));
		close_bridge(hook);
	}

	if (error == -EBUSY && hook->ops.flags & FTRACE_OPS_FL_IPMODIFY)
		pr_err("cannot hook %s: a livepatch or a kprobe redirects it already, or the sysctl kernel.ftrace_enabled is 0\n",
		       hook->name);
	else if (error)
		pr_err_ratelimited("cannot hook %s: error %d; is the sysctl kernel.ftrace_enabled 1?\n",
				   hook->name, error);
	return error;
}

/* Attaches all or none. */
int uw_hooks_attach(struct uw_hook *hooks, size_t nr)
{
	size_t i;

	for (i = 0; i < nr; i++) {
		int error = attach(&hooks[i]);

		if (error) {
			uw_hooks_detach(hooks, i);
			return error;
		}
	}
	return 0;
}

/* When this returns, nobody is in a callback, or in a replacement that does not sleep. */
void uw_hooks_detach(struct uw_hook *hooks, size_t nr)
{
	while (nr--) {
		while (open_bridge(&hooks[nr]) == -ENOMEM)
			schedule_timeout_idle(HZ / 10);
		unregister(&hooks[nr].ops);
		close_bridge(&hooks[nr]);
	}
}
