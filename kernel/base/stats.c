// SPDX-License-Identifier: GPL-2.0
/* /proc/unwind_user. Anyone may read the counts; only root may learn paths and offsets. */
#include <linux/cleanup.h>
#include <linux/proc_fs.h>

#include "file.h"
#include "health.h"
#include "main.h"
#include "preload.h"
#include "process.h"
#include "space.h"
#include "stats.h"
#include "watch.h"

DEFINE_PER_CPU(unsigned long, uw_stats[UW_NR_STATS]);

const char *const uw_end_names[UNWIND_USER_NR_ENDS] = {
	[UNWIND_USER_ROOT]		= "root",
	[UNWIND_USER_DEPTH_LIMIT]	= "depth_limit",
	[UNWIND_USER_NO_RULE]		= "no_rule",
	[UNWIND_USER_NOT_READY]		= "not_ready",
	[UNWIND_USER_UNREADABLE]	= "unreadable",
	[UNWIND_USER_BAD_TABLE]		= "bad_table",
	[UNWIND_USER_NO_TABLE]		= "no_table",
	[UNWIND_USER_MEMORY_LIMIT]	= "memory_limit",
};

static struct proc_dir_entry *directory;

/* Another CPU's counters cannot be cleared safely, so a reset notes what they were. */
static DEFINE_MUTEX(reset_lock);
static unsigned long at_reset[UW_NR_STATS];
static unsigned long nr_resets;

unsigned long uw_stat(unsigned int stat)
{
	unsigned long sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu(uw_stats[stat], cpu));
	return sum;
}

void uw_seq_text(struct seq_file *seq, const char *text)
{
	seq_escape_str(seq, text, UW_ESCAPE_FLAGS, UW_ESCAPE_ALSO);
}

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
	seq_printf(seq, "address_spaces %lu\n", uw_spaces_count());
	seq_printf(seq, "watching %d\n", uw_is_watching());
	seq_printf(seq, "resets %lu\n", nr_resets);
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

/* A reader can make the copy wait for ever. Removing the file would wait with him. */
ssize_t uw_read_listing(struct kiocb *iocb, struct iov_iter *to)
{
	ssize_t result;

	if (!uw_pin_module())
		return -EBUSY;
	result = seq_read_iter(iocb, to);
	module_put(THIS_MODULE);
	return result;
}

/* A seek waits for nothing but such a read, so it needs no pin of its own. */
static const struct proc_ops listing_ops = {
	.proc_open = open_listing,
	.proc_read_iter = uw_read_listing,
	.proc_lseek = seq_lseek,
	.proc_release = single_release,
};

int __init uw_stats_init(void)
{
	directory = proc_mkdir(KBUILD_MODNAME, NULL);
	if (directory &&
	    proc_create_data("stats", 0444, directory, &listing_ops, show_stats) &&
	    proc_create_data("converter", 0444, directory, &listing_ops, uw_health_show) &&
	    proc_create_data("tables", 0400, directory, &listing_ops, uw_files_show) &&
	    proc_create_data("cuts", 0400, directory, &listing_ops, uw_cuts_show) &&
	    proc_create("process", 0600, directory, &uw_process_ops) &&
	    proc_create("reset", 0200, directory, &reset_ops) &&
	    proc_create("load", 0200, directory, &uw_preload_ops))
		return 0;

	proc_remove(directory);
	return -ENOMEM;
}

void uw_stats_exit(void)
{
	proc_remove(directory);
}
