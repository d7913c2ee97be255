// SPDX-License-Identifier: GPL-2.0
/* Attaches and detaches sets of hooks. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "hooks.h"

static struct uw_hook *located;

static int __init locate(struct uw_hook *hook)
{
	unsigned long site, function = uw_find_symbol(hook->name);

	if (!function)
		return -ENOENT;

	site = uw_kernel(ftrace_location)(function);
	if (!site) {
		pr_err("this kernel is not supported: %s is not traceable\n", hook->name);
		return -ENOENT;
	}

	hook->resume = site + MCOUNT_INSN_SIZE;
	hook->next = located;
	located = hook;
	return ftrace_set_filter_ip(&hook->ops, site, 0, 0);
}

/* Finds each function, so that a kernel that lacks one is refused at once. */
int __init uw_hooks_locate(struct uw_hook *hooks, size_t nr)
{
	int error = 0;

	while (nr-- && !error)
		error = locate(hooks++);
	return error;
}

/* Not at each detach: on older kernels an ftrace_ops cannot be used again after this. */
void uw_hooks_exit(void)
{
	for (; located; located = located->next)
		ftrace_free_filter(&located->ops);
}

static int attach(struct uw_hook *hook)
{
	int error = register_ftrace_function(&hook->ops);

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
	while (nr--)
		unregister_ftrace_function(&hooks[nr].ops);
}
