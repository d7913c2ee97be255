// SPDX-License-Identifier: GPL-2.0
/* Finds unexported symbols by name. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cleanup.h>
#include <linux/kprobes.h>

#include <asm/unwind_user_hooks.h>

#include "symbols.h"

UW_DEFINE_FUNCTION(kallsyms_lookup_name);
UW_DEFINE_FUNCTION(ftrace_location);
UW_DEFINE_FUNCTION(get_callchain_entry);
UW_DEFINE_FUNCTION(put_callchain_entry);
UW_DEFINE_FUNCTION(task_call_func);
UW_DEFINE_FUNCTION(task_work_add);
UW_DEFINE_FUNCTION(task_work_cancel_match);

/* A kprobe's address may be past the function's start. See UW_DEFINE_ORIGINAL() for the stub. */
UW_ARCH_JUMP(uw_lookup_name, uw_kernel_kallsyms_lookup_name);

unsigned long uw_find_symbol(const char *name)
{
	unsigned long address = uw_lookup_name(name);

	if (!address)
		pr_err("this kernel is not supported: it has no symbol %s\n", name);
	return address;
}

/* perf's call-chain buffers exist exactly as long as somebody collects stacks. */
bool uw_callchain_users_exist(void)
{
	struct perf_callchain_entry *entry;
	int context;

	guard(preempt)();
	guard(rcu)();
	entry = uw_kernel(get_callchain_entry)(&context);
	if (!entry)
		return false;

	uw_kernel(put_callchain_entry)(context);
	return true;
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
	       uw_find_function(ftrace_location) ?:
	       uw_find_function(get_callchain_entry) ?:
	       uw_find_function(put_callchain_entry) ?:
	       uw_find_function(task_call_func) ?:
	       uw_find_function(task_work_add) ?:
	       uw_find_function(task_work_cancel_match);
}
