// SPDX-License-Identifier: GPL-2.0
/* Hooks umount() to cancel the jobs whose open files would make it fail with EBUSY. */
#include <linux/security.h>

#include "compat/hooks.h"
#include "jobs.h"
#include "umount.h"

UW_DEFINE_ORIGINAL(security_sb_umount);

/* The last call that can be hooked before the kernel counts the mount's users. */
static int prepare_umount(struct vfsmount *mount, int flags)
{
	int error = uw_original(security_sb_umount)(mount, flags);

	if (!error)
		uw_jobs_release_mount(mount);
	module_put(THIS_MODULE);
	return error;
}

UW_DEFINE_PINNED(security_sb_umount, prepare_umount);

UW_REDIRECT_TARGET(security_sb_umount, fregs)
{
	bool lazy = uw_argument(fregs, 1, int) & MNT_DETACH;

	return !lazy && uw_jobs_exist() ? uw_pinned(prepare_umount) : NULL;
}

static struct uw_hook hook = UW_REDIRECT(security_sb_umount, "path_umount do_umount");

int __init uw_umount_hook_init(void)
{
	return uw_hooks_locate(&hook, 1) ?:
	       uw_bind_original(security_sb_umount) ?:
	       uw_hooks_attach(&hook, 1);
}

void uw_umount_hook_exit(void)
{
	uw_hooks_detach(&hook, 1);
}
