// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/unwind_user/load. A walk that cannot be deferred cannot wait for a table
 * either, so root may ask for one ahead: "PID ADDRESS" names the file by a mapping.
 */
#include <linux/capability.h>
#include <linux/sched/mm.h>
#include <linux/sched/task.h>
#include <linux/uaccess.h>

#include "base/core.h"
#include "mm/update.h"
#include "proc.h"

#define MAX_ATTEMPTS	3

static int preload(pid_t number, unsigned long address)
{
	struct pid *pid = find_get_pid(number);
	struct task_struct *task = get_pid_task(pid, PIDTYPE_PID);
	struct mm_struct *mm = task ? get_task_mm(task) : NULL;
	int attempts, error = mm ? -EAGAIN : -ESRCH;

	for (attempts = 0; error == -EAGAIN && attempts < MAX_ATTEMPTS; attempts++)
		error = uw_load_table(mm, address);

	if (mm)
		mmput(mm);
	if (task)
		put_task_struct(task);
	put_pid(pid);
	return error == -EAGAIN ? -ENODATA : error;
}

static int serve_request(const char __user *buffer, size_t size)
{
	unsigned long address;
	char text[48], rest;
	int pid;

	if (size >= sizeof(text))
		return -EINVAL;
	if (copy_from_user(text, buffer, size))
		return -EFAULT;

	text[size] = '\0';
	if (sscanf(text, "%d %lx %c", &pid, &address, &rest) != 2)
		return -EINVAL;
	return preload(pid, address);
}

static ssize_t write_request(struct file *file, const char __user *buffer, size_t size,
			     loff_t *position)
{
	int error;

	/* The answers tell where any process has code. */
	if (!file_ns_capable(file, &init_user_ns, CAP_SYS_PTRACE))
		return -EPERM;

	/* Even the copy can block, and rmmod would then hang in proc_remove(). */
	if (!uw_pin_module())
		return -EBUSY;
	error = serve_request(buffer, size);
	module_put(THIS_MODULE);
	return error ?: size;
}

/* As a stream it has no f_pos_lock, which a writer would hold while it is frozen. */
const struct proc_ops uw_load_ops = {
	.proc_open = stream_open,
	.proc_write = write_request,
};
