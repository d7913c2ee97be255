// SPDX-License-Identifier: GPL-2.0
/* Attaches and detaches sets of hooks. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "hooks.h"

/* Finds each function, so that a kernel that lacks one is refused at once. */
int __init uw_hooks_locate(struct uw_hook *hooks, size_t nr)
{
	struct uw_hook *hook;

	for (hook = hooks; hook < hooks + nr; hook++) {
		unsigned long site, function = uw_find_symbol(hook->name);

		if (!function)
			return -ENOENT;

		site = uw_kernel(ftrace_location)(function);
		if (!site) {
			pr_err("this kernel is not supported: %s is not traceable\n", hook->name);
			return -ENOENT;
		}
		hook->resume = site + MCOUNT_INSN_SIZE;
	}
	return 0;
}

static int attach(struct uw_hook *hook)
{
	int error = ftrace_set_filter_ip(&hook->ops, hook->resume - MCOUNT_INSN_SIZE, 0, 1);

	if (!error)
		error = register_ftrace_function(&hook->ops);
	if (!error)
		return 0;

	ftrace_free_filter(&hook->ops);
	if (error == -EBUSY && hook->ops.flags & FTRACE_OPS_FL_IPMODIFY)
		pr_err("cannot hook %s: a livepatch or a kprobe redirects it already, or the sysctl kernel.ftrace_enabled is 0\n",
		       hook->name);
	else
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
		unregister_ftrace_function(&hooks[nr].ops);
		ftrace_free_filter(&hooks[nr].ops);
	}
}
