// SPDX-License-Identifier: GPL-2.0
/* Finds unexported symbols by name. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/kprobes.h>

#include "symbols.h"

UW_DEFINE_FUNCTION(kallsyms_lookup_name);
UW_DEFINE_FUNCTION(ftrace_find_rec_direct);
UW_DEFINE_FUNCTION(ftrace_location);
UW_DEFINE_FUNCTION(task_work_add);
UW_DEFINE_FUNCTION(task_work_cancel_match);
UW_DEFINE_FUNCTION(nmi_uaccess_okay);

static atomic_t *nr_callchain_users;

unsigned long uw_find_symbol(const char *name)
{
	unsigned long address = uw_kernel(kallsyms_lookup_name)(name);

	if (!address)
		pr_err("this kernel is not supported: it has no symbol %s\n", name);
	return address;
}

bool uw_user_memory_is_current(void)
{
	return uw_kernel(nmi_uaccess_okay)();
}

bool uw_callchain_users_exist(void)
{
	return atomic_read(nr_callchain_users);
}

/* kallsyms_lookup_name() is itself unexported, but a kprobe learns any function's address. */
static int __init find_kallsyms(void)
{
	struct kprobe probe = {
		.symbol_name = "kallsyms_lookup_name",
		.flags = KPROBE_FLAG_DISABLED,
	};
	int error = register_kprobe(&probe);

	if (error) {
		pr_err("cannot find %s: error %d\n", probe.symbol_name, error);
		return error;
	}
	unregister_kprobe(&probe);
	return uw_bind_function(kallsyms_lookup_name, probe.addr);
}

int __init uw_symbols_init(void)
{
	return find_kallsyms() ?:
	       uw_find_function(ftrace_find_rec_direct) ?:
	       uw_find_function(ftrace_location) ?:
	       uw_find_function(task_work_add) ?:
	       uw_find_function(task_work_cancel_match) ?:
	       uw_find_function(nmi_uaccess_okay) ?:
	       uw_find_variable(nr_callchain_users, nr_callchain_events);
}
