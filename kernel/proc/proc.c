// SPDX-License-Identifier: GPL-2.0
/* Creates /proc/unwind_user. Anyone may read the counts; only root sees paths and offsets. */
#include <linux/cleanup.h>

#include "base/stats.h"
#include "files/file.h"
#include "files/health.h"
#include "listing.h"
#include "mm/counts.h"
#include "mm/space.h"
#include "proc.h"
#include "task/late.h"

static struct proc_dir_entry *directory;

/* Another CPU's counters cannot be cleared safely, so a reset notes what they were. */
static DEFINE_MUTEX(reset_lock);
static unsigned long at_reset[UW_NR_STATS];
static unsigned long nr_resets;

static unsigned long since_reset(unsigned int stat)
{
	return uw_stat(stat) - at_reset[stat];
}

static int show_stats(struct seq_file *seq, void *unused)
{
	unsigned long number;
	unsigned int i;
	size_t bytes;

	guard(mutex)(&reset_lock);
	seq_printf(seq, "requests %lu\n", since_reset(UW_STAT_REQUESTS));
	seq_printf(seq, "walks %lu\n", since_reset(UW_STAT_WALKS));
	seq_printf(seq, "deferred_walks %lu\n", since_reset(UW_STAT_DEFERRED_WALKS));
	seq_printf(seq, "late_walks %lu\n", since_reset(UW_STAT_LATE_WALKS));
	for (i = 0; i < UNWIND_USER_NR_ENDS; i++)
		seq_printf(seq, "end.%s %lu\n", uw_end_names[i], since_reset(UW_STAT_ENDS + i));
	for (i = UW_OK + 1; i < UW_NR_FAULTS; i++)
		seq_printf(seq, "fault.%s %lu\n", uw_faults[i].name,
			   since_reset(UW_STAT_FAULTS + i));
	seq_printf(seq, "conversions %lu\n", since_reset(UW_STAT_CONVERSIONS));

	uw_files_usage(&number, &bytes);
	seq_printf(seq, "tables %lu\ntable_bytes %zu\n", number, bytes);
	uw_sections_usage(&number, &bytes);
	seq_printf(seq, "sections %lu\nsection_bytes %zu\n", number, bytes);
	uw_late_usage(&number, &bytes);
	seq_printf(seq, "waiting_stacks %lu\nwaiting_stack_bytes %zu\n", number, bytes);
	seq_printf(seq, "address_spaces %lu\n", uw_spaces_count());
	seq_printf(seq, "watching %d\n", uw_spaces_are_watched());
	seq_printf(seq, "resets %lu\n", nr_resets);
	return 0;
}

/* perf reads this at each pass over its buffers, for which "stats" takes too long. */
static int show_waiting_stacks(struct seq_file *seq, void *unused)
{
	unsigned long number;
	size_t bytes;

	uw_late_usage(&number, &bytes);
	seq_printf(seq, "%lu\n", number);
	return 0;
}

static ssize_t write_reset(struct file *file, const char __user *text, size_t size,
			   loff_t *position)
{
	unsigned int i;

	guard(mutex)(&reset_lock);
	for (i = 0; i < UW_NR_STATS; i++)
		at_reset[i] = uw_stat(i);
	nr_resets++;
	uw_cuts_reset();
	uw_spaces_reset_counts();
	return size;
}

static const struct proc_ops reset_ops = {
	.proc_write = write_reset,
	.proc_lseek = noop_llseek,
};

static int open_listing(struct inode *inode, struct file *file)
{
	return single_open(file, pde_data(inode), NULL);
}

/* A seek can block only behind uw_read_listing(), which has pinned the module already. */
static const struct proc_ops listing_ops = {
	.proc_open = open_listing,
	.proc_read_iter = uw_read_listing,
	.proc_lseek = seq_lseek,
	.proc_release = single_release,
};

int __init uw_proc_init(void)
{
	directory = proc_mkdir(KBUILD_MODNAME, NULL);
	if (directory &&
	    proc_create_data("stats", 0444, directory, &listing_ops, show_stats) &&
	    proc_create_data("waiting_stacks", 0444, directory, &listing_ops,
			     show_waiting_stacks) &&
	    proc_create_data("converter", 0444, directory, &listing_ops, uw_health_show) &&
	    proc_create_data("tables", 0400, directory, &listing_ops, uw_files_show) &&
	    proc_create_data("cuts", 0400, directory, &listing_ops, uw_cuts_show) &&
	    proc_create("process", 0600, directory, &uw_process_ops) &&
	    proc_create("reset", 0200, directory, &reset_ops) &&
	    proc_create("load", 0200, directory, &uw_load_ops))
		return 0;

	proc_remove(directory);
	return -ENOMEM;
}

void uw_proc_exit(void)
{
	proc_remove(directory);
}
