// SPDX-License-Identifier: GPL-2.0
/* Adds a prctl option where security modules add theirs. */
#include <linux/security.h>
#include <linux/unwind_user_prctl.h>

#include "attach.h"
#include "hooks.h"
#include "unwind/prctl.h"

UW_DEFINE_ORIGINAL(security_task_prctl);

static int handle_prctl(int option, unsigned long arg2, unsigned long arg3, unsigned long arg4,
			unsigned long arg5)
{
	/* A security module may refuse the call; otherwise it says that it knows no such option. */
	int result = uw_original(security_task_prctl)(option, arg2, arg3, arg4, arg5);

	if (result == -ENOSYS)
		result = uw_prctl(arg2, (void __user *)arg3, arg4, arg5);
	module_put(THIS_MODULE);
	return result;
}

UW_DEFINE_PINNED(security_task_prctl, handle_prctl);

UW_CHOOSER(security_task_prctl, fregs)
{
	return uw_argument(fregs, 0, int) == PR_UNWIND_USER ? uw_pinned(handle_prctl) : NULL;
}

static struct uw_hook hook = UW_REDIRECT(security_task_prctl, "sys_prctl");

int __init uw_prctl_hooks_init(void)
{
	return uw_hooks_locate(&hook, 1) ?:
	       uw_bind_original(security_task_prctl) ?:
	       uw_hooks_attach(&hook, 1);
}

void uw_prctl_hooks_exit(void)
{
	uw_hooks_detach(&hook, 1);
}
