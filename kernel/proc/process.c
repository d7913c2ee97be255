// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/unwind_user/process. Root writes a process ID, and then reads that process's share
 * of "stats", "tables" and "cuts". Each line begins with the name of one of those and a tab.
 */
#include <linux/capability.h>
#include <linux/cleanup.h>
#include <linux/sched/mm.h>
#include <linux/sched/task.h>

#include <asm/unwind_user_task.h>

#include "base/core.h"
#include "base/stats.h"
#include "compat/versions.h"
#include "listing.h"
#include "mm/counts.h"
#include "mm/space.h"
#include "proc.h"

/**
 * struct listing - the state of one pass over a process
 * @seq: the output
 * @cuts: a copy of the process's; the count of each is cleared when it has been shown
 * @nr_tables: how many of its files so far have a table
 * @table_bytes: the size of those
 * @path: room for a path
 */
struct listing {
	struct seq_file *seq;
	struct uw_space_cut cuts[UW_CUTS_PER_SPACE];
	unsigned long nr_tables;
	size_t table_bytes;
	char path[PATH_MAX];
};

static void show_ends(struct listing *listing, struct mm_struct *mm)
{
	struct uw_space *space;
	unsigned int end;

	guard(rcu)();
	space = uw_space_find(mm);
	for (end = 0; end < UNWIND_USER_NR_ENDS; end++)
		seq_printf(listing->seq, "stats\tend.%s %lu\n", uw_end_names[end],
			   space ? atomic_long_read(&space->counts.ends[end]) : 0);

	if (space) {
		guard(raw_spinlock_irqsave)(&space->counts.cuts_lock);
		memcpy(listing->cuts, space->counts.cuts, sizeof(listing->cuts));
	}
}

static void show_cut(struct listing *listing, struct uw_space_cut *cut, const char *path)
{
	if (!cut->count)
		return;

	seq_puts(listing->seq, "cuts\t");
	uw_show_cut(listing->seq, cut->count, cut->end, cut->offset, path);
	cut->count = 0;
}

/* @file is a reference, which this drops; or %NULL if the module has not met the file. */
static void show_file(struct listing *listing, struct uw_file *file, const char *path)
{
	unsigned int i;
	size_t bytes;

	seq_puts(listing->seq, "tables\t");
	bytes = uw_file_show(listing->seq, file, IS_ERR(path) ? "[path too long]" : path);
	listing->nr_tables += !!bytes;
	listing->table_bytes += bytes;
	if (!file)
		return;

	for (i = 0; i < UW_CUTS_PER_SPACE; i++) {
		if (listing->cuts[i].file == file->id)
			show_cut(listing, &listing->cuts[i], IS_ERR(path) ? file->name : path);
	}
	uw_file_put(file);
}

/* Context: Under the mmap lock. */
static void show_files(struct listing *listing, struct mm_struct *mm)
{
	const struct file *previous = NULL;
	struct vm_area_struct *vma;

	VMA_ITERATOR(iterator, mm, 0);

	for_each_vma(iterator, vma) {
		struct file *mapped = vma->vm_file;
		const void *image;
		size_t size;

		if (!(vma->vm_flags & VM_EXEC))
			continue;
		image = uw_arch_vdso_image(vma, &size);
		if (image)
			show_file(listing, uw_file_hold(uw_file_peek_vdso(image)), "[vdso]");
		if (!mapped || mapped == previous || !S_ISREG(file_inode(mapped)->i_mode))
			continue;

		show_file(listing, uw_file_find(file_inode(mapped)),
			  d_path(file_user_path(mapped), listing->path, PATH_MAX));
		previous = mapped;
		cond_resched();
	}
}

static int show_memory(struct seq_file *seq, struct mm_struct *mm)
{
	struct listing *listing __free(kfree) = kzalloc(sizeof(*listing), GFP_KERNEL);
	struct uw_space_cut *cut;

	if (!listing)
		return -ENOMEM;

	listing->seq = seq;
	show_ends(listing, mm);
	if (mmap_read_lock_killable(mm))
		return -EINTR;
	show_files(listing, mm);
	mmap_read_unlock(mm);

	for (cut = listing->cuts; cut < listing->cuts + UW_CUTS_PER_SPACE; cut++)
		show_cut(listing, cut, cut->file ? "[unmapped]" : UW_NO_FILE);
	seq_printf(seq, "stats\ttables %lu\nstats\ttable_bytes %zu\n", listing->nr_tables,
		   listing->table_bytes);
	return 0;
}

/* Return: the memory of the process @pid, for mmput(); or %NULL. Its main thread may be gone. */
static struct mm_struct *get_process_mm(struct pid *pid)
{
	struct task_struct *task, *thread;

	guard(rcu)();
	task = pid_task(pid, PIDTYPE_PID);
	if (!task)
		return NULL;

	/* With lockdep, for_each_thread() refers to tasklist_lock, which is not exported. */
	list_for_each_entry_rcu(thread, &task->signal->thread_head, thread_node) {
		struct mm_struct *mm = get_task_mm(thread);

		if (mm)
			return mm;
	}
	return NULL;
}

static int show_process(struct seq_file *seq, void *unused)
{
	struct mm_struct *mm;
	int error;

	/* No PID was written, as when the whole directory is copied: show nothing. */
	if (!seq->private)
		return 0;

	mm = get_process_mm(seq->private);
	if (!mm)
		return -ESRCH;

	error = show_memory(seq, mm);
	mmput(mm);
	return error;
}

static int open_process(struct inode *inode, struct file *file)
{
	return single_open(file, show_process, NULL);
}

static ssize_t choose_process(struct file *file, const char __user *text, size_t size,
			      loff_t *position)
{
	struct seq_file *seq = file->private_data;
	struct pid *pid;
	int number, error;

	/* The answers tell which files any process has mapped. */
	if (!file_ns_capable(file, &init_user_ns, CAP_SYS_PTRACE))
		return -EPERM;

	/* Pin the module, since the copy from user space can block for ever. */
	if (!uw_pin_module())
		return -EBUSY;
	error = kstrtoint_from_user(text, size, 10, &number);
	module_put(THIS_MODULE);
	if (error)
		return error;

	pid = find_get_pid(number);
	if (!pid)
		return -ESRCH;

	guard(mutex)(&seq->lock);
	put_pid(seq->private);
	seq->private = pid;
	*position = 0;
	return size;
}

static int release_process(struct inode *inode, struct file *file)
{
	struct seq_file *seq = file->private_data;

	put_pid(seq->private);
	return single_release(inode, file);
}

/* seq_lseek() would run show_process() without a pin on the module. */
const struct proc_ops uw_process_ops = {
	.proc_open = open_process,
	.proc_read_iter = uw_read_listing,
	.proc_write = choose_process,
	.proc_lseek = noop_llseek,
	.proc_release = release_process,
};
