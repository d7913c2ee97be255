// SPDX-License-Identifier: GPL-2.0
/*
 * Loads files in workers, a few at a time.
 *
 * A read from a FUSE or network file system may never return, and cannot be
 * killed. So one user does not get all the workers, nor one file system all of a user's.
 */
#include <linux/cleanup.h>
#include <linux/cred.h>
#include <linux/magic.h>
#include <linux/sched/signal.h>
#include <linux/user_namespace.h>

#include "jobs.h"
#include "loader.h"
#include "main.h"
#include "stats.h"

#define MAX_RUNNING		16
#define MAX_RUNNING_PER_USER	4
#define MAX_RUNNING_PER_FS	2
#define MAX_JOBS		1024
#define MAX_JOBS_PER_USER	256
#define MAX_JOBS_PER_FS		128

/* It pins the module, the file and the file's mount until it has run. */
struct job {
	struct list_head node;
	struct work_struct work;
	struct uw_file *file;
	struct uw_source source;
	const struct super_block *fs;
	kuid_t user;
};

/* Protects both lists, and each file's loading and load_started. */
static DEFINE_MUTEX(jobs_lock);
static LIST_HEAD(waiting);
static LIST_HEAD(running);
static DECLARE_WAIT_QUEUE_HEAD(job_done);
static struct workqueue_struct *workers;

struct load {
	unsigned int all;
	unsigned int of_user;
	unsigned int of_fs;
};

/* A user who mounts a file system can make its files seem to be anyone's. */
static bool belongs_to_system(const struct inode *inode)
{
	return uid_eq(inode->i_uid, GLOBAL_ROOT_UID) && inode->i_sb->s_user_ns == &init_user_ns &&
	       inode->i_sb->s_magic != FUSE_SUPER_MAGIC;
}

/*
 * The system's files are root's concern, so that a user who is past his limits cannot
 * keep them from everybody. All the IDs of a user namespace count as the user who made it.
 */
static kuid_t responsible_user(const struct uw_source *source, struct task_struct *task)
{
	const struct user_namespace *ns;
	kuid_t user;

	if (!source->file || belongs_to_system(file_inode(source->file)))
		return GLOBAL_ROOT_UID;

	guard(rcu)();
	user = __task_cred(task)->uid;
	for (ns = __task_cred(task)->user_ns; ns->parent; ns = ns->parent)
		user = ns->owner;
	return user;
}

static void add_load(struct load *load, const struct list_head *jobs, const struct job *job)
{
	const struct job *other;

	list_for_each_entry(other, jobs, node) {
		load->all++;
		load->of_user += uid_eq(other->user, job->user);
		load->of_fs += other->fs == job->fs && uid_eq(other->user, job->user);
	}
}

static void dispatch(void)
{
	struct job *job, *next;

	list_for_each_entry_safe(job, next, &waiting, node) {
		struct load load = {};

		add_load(&load, &running, job);
		if (load.all < MAX_RUNNING && load.of_user < MAX_RUNNING_PER_USER &&
		    load.of_fs < MAX_RUNNING_PER_FS) {
			list_move(&job->node, &running);
			queue_work(workers, &job->work);
		}
	}
}

static void run_job(struct work_struct *work)
{
	struct job *job = container_of(work, struct job, work);
	struct uw_file_data *data = kzalloc(sizeof(*data), GFP_KERNEL);

	if (data) {
		data->user = job->user;
		uw_load(&job->source, data);
		uw_file_publish(job->file, &job->source, data);
	} else {
		uw_count_fault(UW_FAULT_NO_MEMORY);
	}
	uw_source_put(&job->source);

	scoped_guard(mutex, &jobs_lock) {
		/* Pairs with is_loading(), after which the waiter reads the data. */
		smp_store_release(&job->file->loading, false);
		list_del(&job->node);
		dispatch();
	}
	wake_up_all(&job_done);

	uw_file_put(job->file);
	kfree(job);
	module_put(THIS_MODULE);
}

static bool wants_loading(struct uw_file *file)
{
	guard(rcu)();
	return !file->loading && !uw_file_data(file) && !READ_ONCE(file->stale);
}

/**
 * uw_job_start() - have a file loaded, unless it is or is being
 * @file: the file
 * @source: its bytes
 * @task: whom it is wanted for
 *
 * Context: With the module pinned. May sleep.
 * Return: 0, or a negative errno.
 */
int uw_job_start(struct uw_file *file, const struct uw_source *source, struct task_struct *task)
{
	struct job *job __free(kfree) = kzalloc(sizeof(*job), GFP_KERNEL);
	struct load load = {};

	if (!job)
		return uw_count_fault(UW_FAULT_NO_MEMORY);

	job->fs = source->file ? file_inode(source->file)->i_sb : NULL;
	job->user = responsible_user(source, task);

	guard(mutex)(&jobs_lock);
	if (!wants_loading(file))
		return 0;

	add_load(&load, &waiting, job);
	add_load(&load, &running, job);
	if (load.all >= MAX_JOBS || load.of_user >= MAX_JOBS_PER_USER ||
	    load.of_fs >= MAX_JOBS_PER_FS)
		return uw_count_fault(UW_FAULT_BUSY);

	__module_get(THIS_MODULE);
	refcount_inc(&file->refs);
	job->file = file;
	job->source = uw_source_get(source);
	INIT_WORK(&job->work, run_job);
	WRITE_ONCE(file->load_started, jiffies);
	WRITE_ONCE(file->loading, true);
	list_add_tail(&no_free_ptr(job)->node, &waiting);
	dispatch();
	return 0;
}

static bool is_loading(struct uw_file *file)
{
	/* Pairs with run_job(). */
	return smp_load_acquire(&file->loading);
}

/**
 * uw_job_wait() - wait for a file's job
 * @file: the file
 * @deadline: in jiffies; wait no longer than this
 * @patience: nor than this many jiffies from the job's start, so that a slow
 *	file holds a task up once and not at each sample
 *
 * Context: May sleep, killably.
 * Return: whether the job is done.
 */
bool uw_job_wait(struct uw_file *file, unsigned long deadline, unsigned long patience)
{
	unsigned long give_up = READ_ONCE(file->load_started) + patience;
	unsigned int state = TASK_KILLABLE | TASK_NOLOAD;
	DEFINE_WAIT(wait);

	/* exec holds a mutex, which a frozen task must not. */
	if (!current->in_execve)
		state |= TASK_FREEZABLE;
	if (time_before(give_up, deadline))
		deadline = give_up;

	for (;;) {
		long left = deadline - jiffies;

		prepare_to_wait(&job_done, &wait, state);
		if (!is_loading(file) || left <= 0 || fatal_signal_pending(current))
			break;
		schedule_timeout(left);
	}
	finish_wait(&job_done, &wait);
	return !is_loading(file);
}

int __init uw_jobs_init(void)
{
	workers = alloc_workqueue("unwind_user_load", WQ_UNBOUND, MAX_RUNNING);
	return workers ? 0 : -ENOMEM;
}

void uw_jobs_exit(void)
{
	destroy_workqueue(workers);
}
