// SPDX-License-Identifier: GPL-2.0
/*
 * Checks that the kernel really calls the functions that are hooked.
 *
 * A compiler may inline a function, or call a clone of it such as NAME.constprop.0, and
 * still leave the function itself in the kernel. A hook on that would never run. So the
 * kernel's code is searched for a direct call from the expected caller.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/kallsyms.h>

#include "hooks.h"

/* With retbleed=stuff, calls go to the padding before a function. */
#define MAX_PADDING	15

/* A name matches by its end, so that "sys_prctl" stands for all of that call's wrappers. */
static bool __init is_listed(const char *name, size_t length, const char *list)
{
	while (*list) {
		size_t size = strcspn(list, " ");

		if (size <= length && !memcmp(name + length - size, list, size))
			return true;
		list = skip_spaces(list + size);
	}
	return false;
}

static noinline void __init note_call(struct uw_hook *hook, unsigned long from)
{
	static char caller[KSYM_SYMBOL_LEN] __initdata;
	unsigned int i;

	sprint_symbol_no_offset(caller, from);
	for (i = 0; i < UW_MAX_CALLERS && hook->callers[i]; i++)
		hook->called[i] |= is_listed(caller, strcspn(caller, "."), hook->callers[i]);
}

static void __init find_calls(struct uw_hook *hooks, unsigned long start, unsigned long end)
{
	unsigned long address;
	struct uw_hook *hook;

	for (address = start; address < end; address += UW_ARCH_INSN_ALIGN) {
		unsigned long target = uw_arch_call_target(address);

		for (hook = hooks; target && hook; hook = hook->next) {
			if (target >= hook->function - MAX_PADDING && target <= hook->site)
				note_call(hook, address);
		}
	}
}

/**
 * uw_check_callers() - refuse a kernel on which a hook would miss calls
 * @hooks: the first of a list of located hooks
 *
 * Context: May sleep.
 * Return: 0, or -ENOENT after it has logged the function's name.
 */
int __init uw_check_callers(struct uw_hook *hooks)
{
	/* Scan only ordinary text: reading a protected hypervisor's, which follows, is fatal. */
	unsigned long start = uw_find_symbol("_stext"), end = uw_find_symbol("__sched_text_start");
	const struct uw_hook *hook;
	unsigned int i;
	int error = 0;

	if (!start || !end)
		return -ENOENT;

	for (; start < end; start += SZ_64K) {
		find_calls(hooks, start, min(start + SZ_64K, end));
		cond_resched();
	}

	for (hook = hooks; hook; hook = hook->next) {
		for (i = 0; i < UW_MAX_CALLERS && hook->callers[i]; i++) {
			if (hook->called[i])
				continue;
			pr_err("this kernel is not supported: %s is inlined or renamed in its caller (%s)\n",
			       hook->name, hook->callers[i]);
			error = -ENOENT;
		}
	}
	return error;
}
