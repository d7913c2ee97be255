/* SPDX-License-Identifier: GPL-2.0 */
/* Makes older kernels look like the newest. features.mk finds the differences. */
#ifndef _UNWIND_USER_COMPAT_H
#define _UNWIND_USER_COMPAT_H

#include <linux/fs.h>
#include <linux/fsnotify_backend.h>
#include <linux/ftrace.h>
#include <linux/sched.h>

#include <unwind_user/port.h>

#ifndef PF_USER_WORKER
#define PF_USER_WORKER	0
#endif

/* Later kernels treat every group this way. */
#ifndef FSNOTIFY_GROUP_NOFS
#define FSNOTIFY_GROUP_NOFS	0
#endif

#ifndef UW_HAVE_FIND_INODE_MARK
#define fsnotify_find_inode_mark(inode, group) \
	fsnotify_find_mark(&(inode)->i_fsnotify_marks, group)
#endif

#ifndef UW_HAVE_FILE_USER_PATH
#define file_user_path(file)	(&(file)->f_path)
#endif

#ifndef UW_HAVE_INODE_GET_CTIME
#define inode_get_ctime(inode)	((inode)->i_ctime)
#endif

#ifndef UW_HAVE_INODE_GET_MTIME
#define inode_get_mtime(inode)	((inode)->i_mtime)
#endif

#ifndef UW_HAVE_FTRACE_REGS_ACCESSORS
#define ftrace_regs_get_instruction_pointer(fregs)	instruction_pointer(&(fregs)->regs)
#define ftrace_regs_set_instruction_pointer(fregs, ip)	instruction_pointer_set(&(fregs)->regs, ip)
#define ftrace_regs_get_argument(fregs, n)	regs_get_kernel_argument(&(fregs)->regs, n)
#endif

#endif /* _UNWIND_USER_COMPAT_H */
