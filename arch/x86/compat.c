// SPDX-License-Identifier: GPL-2.0
/* The unexported functions that only x86 needs. */
#include <linux/cleanup.h>

#include <asm/cpufeature.h>
#include <asm/unwind_user_hooks.h>

UW_DEFINE_FUNCTION(ftrace_find_rec_direct);
UW_DEFINE_FUNCTION(nmi_uaccess_okay);

/* With IBT, always bridge: a BPF trampoline may be attached to @site at any moment. */
bool uw_arch_needs_bridge(unsigned long site)
{
	guard(preempt)();
	return (HAS_KERNEL_IBT && cpu_feature_enabled(X86_FEATURE_IBT)) ||
	       uw_kernel(ftrace_find_rec_direct)(site);
}

int __init uw_arch_symbols_init(void)
{
	return uw_find_function(ftrace_find_rec_direct) ?: uw_find_function(nmi_uaccess_okay);
}
