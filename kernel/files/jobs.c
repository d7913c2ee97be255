// SPDX-License-Identifier: GPL-2.0
/*
 * Loads files in workers, a few at a time.
 *
 * A read from a FUSE or network file system may never return. A job that is out of
 * time gets SIGKILL, which ends most such reads but not all. So one user does not get
 * all the workers, nor one file system all of a user's, and some are kept for root.
 */
#include <linux/cleanup.h>
#include <linux/cred.h>
#include <linux/mount.h>
#include <linux/sched/signal.h>

#include "attach/compat.h"
#include "health.h"
#include "jobs.h"
#include "loader.h"
#include "main.h"
#include "stats.h"

/* A cancelled job ends at once, unless it is amid a large table or a read that hangs. */
#define CANCEL_PATIENCE	(10 * HZ)

/* Numbers of jobs, as one of them sees the others. */
struct load {
	unsigned int all;
	unsigned int of_non_root;	/* 0 for a job of root's */
	unsigned int of_user;
	unsigned int of_fs;		/* and user */
};

static const struct load max_running = { 16, 12, 4, 2 };
static const struct load max_jobs = { 1024, 768, 256, 128 };

static unsigned int converter_timeout_ms = 30000;
module_param(converter_timeout_ms, uint, 0644);
MODULE_PARM_DESC(converter_timeout_ms, "Time after which reading and converting a file is given up");

/* It pins the module and the file until it has run. Its pointers to const are only compared. */
struct job {
	struct list_head node;
	struct work_struct work;
	struct delayed_work time_limit;
	struct task_struct *worker;	/* while it takes SIGKILL */
	bool cancelled;
	bool awaited;			/* by umount */
	bool users_fs;			/* a user may have mounted fs */
	struct uw_file *file;
	struct uw_file_data *data;
	struct uw_source source;
	kuid_t user;
	const struct super_block *fs;
	const struct vfsmount *mount;
	const struct super_block *mounted_fs;	/* under overlayfs, not the same as fs */
};

/* Protects both lists, each job's worker and flags, and each file's loading. */
static DEFINE_MUTEX(jobs_lock);
static LIST_HEAD(waiting);
static LIST_HEAD(running);
static unsigned int nr_jobs;	/* on both lists, for readers without the lock */
static DECLARE_WAIT_QUEUE_HEAD(job_done);
static struct workqueue_struct *workers;

static bool is_roots(const struct job *job)
{
	return uid_eq(job->user, GLOBAL_ROOT_UID);
}

static void add_load(struct load *load, const struct list_head *jobs, const struct job *job)
{
	const struct job *other;

	list_for_each_entry(other, jobs, node) {
		load->all++;
		load->of_non_root += !is_roots(other) && !is_roots(job);
		load->of_user += uid_eq(other->user, job->user);
		load->of_fs += other->fs == job->fs && uid_eq(other->user, job->user);
	}
}

static bool is_below(const struct load *load, const struct load *limit)
{
	return load->all < limit->all && load->of_non_root < limit->of_non_root &&
	       load->of_user < limit->of_user && load->of_fs < limit->of_fs;
}

static unsigned long time_limit(void)
{
	return msecs_to_jiffies(READ_ONCE(converter_timeout_ms));
}

static void dispatch(void)
{
	struct job *job, *next;

	list_for_each_entry_safe(job, next, &waiting, node) {
		struct load load = {};

		/* Whoever still wants it asks again. A queue must not pin the module for hours. */
		if (time_after(jiffies, job->file->load_started + time_limit()))
			job->cancelled = true;

		add_load(&load, &running, job);
		if (job->cancelled || is_below(&load, &max_running)) {
			list_move(&job->node, &running);
			queue_work(workers, &job->work);
		}
	}
}

static void interrupt(struct job *job)
{
	if (job->worker)
		send_sig(SIGKILL, job->worker, true);
}

static void on_time_limit(struct work_struct *work)
{
	guard(mutex)(&jobs_lock);
	interrupt(container_of(to_delayed_work(work), struct job, time_limit));
}

/* Return: %false if the job has been cancelled. */
static bool set_worker(struct job *job, struct task_struct *worker)
{
	guard(mutex)(&jobs_lock);
	job->worker = worker;
	return !job->cancelled;
}

/* Return: %false if the job has been cancelled, which spoils the result. */
static bool run_killably(struct job *job, const struct uw_source *source, struct uw_file_data *data)
{
	bool wanted;

	allow_kernel_signal(SIGKILL);
	if (set_worker(job, current)) {
		queue_delayed_work(uw_workqueue, &job->time_limit, time_limit());
		if (source)
			uw_load(source, data);
		else
			uw_test_converter(data);
		cancel_delayed_work_sync(&job->time_limit);
	}
	wanted = set_worker(job, NULL);
	/* This also drops one that is pending, so the worker goes back as it came. */
	disallow_signal(SIGKILL);
	return wanted;
}

/* Only a file that is known to be good can show that the converter is broken. */
static noinline void judge_converter(struct job *job)
{
	struct uw_file_data test = {};

	if (job->data->from_converter)
		uw_health_note(job->data);
	else if (uw_is_converter_fault(job->data->converter_fault) &&
		 run_killably(job, NULL, &test))
		uw_health_note(&test);
}

static void run_job(struct work_struct *work)
{
	struct job *job = container_of(work, struct job, work);

	if (run_killably(job, &job->source, job->data)) {
		judge_converter(job);
		uw_file_publish(job->file, &job->source, job->data);
	} else {
		uw_file_data_free(job->data);
	}
	uw_source_put(&job->source);

	scoped_guard(mutex, &jobs_lock) {
		/* Pairs with is_loading(), after which the waiter reads the data. */
		smp_store_release(&job->file->loading, false);
		list_del(&job->node);
		WRITE_ONCE(nr_jobs, nr_jobs - 1);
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
	struct uw_file_data *data __free(kfree) = kzalloc(sizeof(*data), GFP_KERNEL_ACCOUNT);
	struct job *job __free(kfree) = kzalloc(sizeof(*job), GFP_KERNEL);
	struct load load = {};

	if (!data || !job)
		return uw_count_fault(UW_FAULT_NO_MEMORY);

	job->user = uw_source_user(source, task);
	data->user = job->user;
	if (source->file) {
		job->fs = file_inode(source->file)->i_sb;
		job->users_fs = !uw_has_true_owner(file_inode(source->file));
		job->mount = file_user_path(source->file)->mnt;
		job->mounted_fs = job->mount->mnt_sb;
	}

	guard(mutex)(&jobs_lock);
	if (!wants_loading(file))
		return 0;

	add_load(&load, &waiting, job);
	add_load(&load, &running, job);
	if (!is_below(&load, &max_jobs))
		return uw_count_fault(UW_FAULT_BUSY);

	__module_get(THIS_MODULE);
	refcount_inc(&file->refs);
	job->file = file;
	job->data = no_free_ptr(data);
	job->source = uw_source_get(source);
	INIT_WORK(&job->work, run_job);
	INIT_DELAYED_WORK(&job->time_limit, on_time_limit);
	WRITE_ONCE(file->load_started, jiffies);
	WRITE_ONCE(file->loading, true);
	WRITE_ONCE(nr_jobs, nr_jobs + 1);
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
 * @freezable: %TASK_FREEZABLE or %TASK_FREEZABLE_UNSAFE, or 0 if the task must not freeze
 *
 * Context: May sleep, killably.
 * Return: whether the job is done.
 */
bool uw_job_wait(struct uw_file *file, unsigned long deadline, unsigned long patience,
		 unsigned int freezable)
{
	unsigned long give_up = READ_ONCE(file->load_started) + patience;
	unsigned int state = TASK_KILLABLE | TASK_NOLOAD | freezable;
	DEFINE_WAIT(wait);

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

/* Context: Any context. */
bool uw_jobs_exist(void)
{
	return READ_ONCE(nr_jobs);
}

/* Anybody can mount and unmount in a user namespace. */
static bool is_privileged(void)
{
	return current_user_ns() == &init_user_ns;
}

/* An unmount propagates to other mounts of the file system. */
static bool is_in_the_way(const struct job *job, const struct vfsmount *mount)
{
	return job->mount == mount || (job->mounted_fs == mount->mnt_sb && is_privileged());
}

static void cancel_in_the_way(struct list_head *jobs, const struct vfsmount *mount)
{
	struct job *job;

	list_for_each_entry(job, jobs, node) {
		if (!is_in_the_way(job, mount))
			continue;

		/* Others may want a file that a user has only bound to his mount, so he waits. */
		job->awaited = true;
		if (is_privileged() || job->users_fs) {
			job->cancelled = true;
			interrupt(job);
		}
	}
}

static bool has_awaited(const struct list_head *jobs, const struct vfsmount *mount)
{
	const struct job *job;

	list_for_each_entry(job, jobs, node) {
		if (job->awaited && is_in_the_way(job, mount))
			return true;
	}
	return false;
}

static bool is_still_held(const struct vfsmount *mount)
{
	guard(mutex)(&jobs_lock);
	return has_awaited(&running, mount) || has_awaited(&waiting, mount);
}

/**
 * uw_jobs_release_mount() - cancel the jobs that would keep a mount busy
 * @mount: what the current task is about to unmount
 *
 * If it stays mounted, its files are loaded again when they are next needed.
 *
 * Context: With the module pinned. May sleep, killably.
 */
void uw_jobs_release_mount(const struct vfsmount *mount)
{
	unsigned long deadline = jiffies + CANCEL_PATIENCE;

	scoped_guard(mutex, &jobs_lock) {
		cancel_in_the_way(&waiting, mount);
		cancel_in_the_way(&running, mount);
		dispatch();
	}

	while (is_still_held(mount) && time_before(jiffies, deadline) &&
	       !fatal_signal_pending(current))
		schedule_timeout_killable(1);
}

int __init uw_jobs_init(void)
{
	/* dispatch() does the limiting, so that a cancelled job never waits for a worker. */
	workers = alloc_workqueue("unwind_user_load", WQ_UNBOUND, 0);
	return workers ? 0 : -ENOMEM;
}

void uw_jobs_exit(void)
{
	destroy_workqueue(workers);
}
