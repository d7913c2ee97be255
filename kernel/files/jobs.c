// SPDX-License-Identifier: GPL-2.0
/*
 * Loads files on two workqueues: one for root's files, and one for those of all other users.
 * Each of those users has only a few jobs on it at a time, so that they take turns.
 *
 * A read from a FUSE or network file system may never return, and only a fatal signal ends
 * most such reads. A kworker must not get signals, so each job reads in a thread of its own.
 */
#include <linux/cleanup.h>
#include <linux/cred.h>
#include <linux/kthread.h>
#include <linux/mount.h>
#include <linux/sched/signal.h>

#include "base/core.h"
#include "base/stats.h"
#include "compat/versions.h"
#include "health.h"
#include "jobs.h"
#include "loader.h"

/* A cancelled job ends at once, unless it is amid a large table or a read that hangs. */
#define CANCEL_TIMEOUT	(10 * HZ)

/* Jobs that run at once: root's, those of one other user, and those of all other users. */
#define MAX_ACTIVE_OF_ROOT	clamp(num_online_cpus(), 4U, 16U)
#define MAX_ACTIVE_OF_USER	4
#define MAX_ACTIVE_OF_USERS	12
/* Jobs that run or wait: of any one user, and of all but root. */
#define MAX_JOBS_OF_USER	256
#define MAX_JOBS_OF_USERS	768

static unsigned int converter_timeout_ms = 30000;
module_param(converter_timeout_ms, uint, 0644);
MODULE_PARM_DESC(converter_timeout_ms,
		 "Time after which reading and converting a file is given up");

/* Loads one file. A job pins the module and the file; its const pointers are only compared. */
struct job {
	struct list_head node;
	struct work_struct work;
	wait_queue_head_t wait;		/* for its thread, or for cancellation */
	bool queued;			/* it has been given to a workqueue */
	bool cancelled;
	bool awaited;			/* by umount */
	bool users_fs;			/* a user may have mounted the file system */
	struct uw_file *file;
	struct uw_file_data *data;
	struct uw_source source;
	kuid_t user;
	const struct vfsmount *mount;
	const struct super_block *mounted_fs;	/* under overlayfs, not that of the inode */
};

/* Protects the list, each job's flags, and each file's loading. */
static DEFINE_MUTEX(jobs_lock);
static LIST_HEAD(jobs);		/* oldest first */
static DECLARE_WAIT_QUEUE_HEAD(job_done);
static struct workqueue_struct *root_workqueue, *users_workqueue, *cancelled_workqueue;

static bool is_roots(const struct job *job)
{
	return uid_eq(job->user, GLOBAL_ROOT_UID);
}

static bool has_room_for(const struct job *new)
{
	unsigned int of_user = 0, of_users = 0;
	const struct job *job;

	list_for_each_entry(job, &jobs, node) {
		of_user += uid_eq(job->user, new->user);
		of_users += !is_roots(job);
	}
	return of_user < MAX_JOBS_OF_USER && (is_roots(new) || of_users < MAX_JOBS_OF_USERS);
}

/* Queues as many of @user's oldest jobs as may be on the workqueue. */
static void queue_jobs_of(kuid_t user)
{
	unsigned int nr = 0;
	struct job *job;

	list_for_each_entry(job, &jobs, node) {
		if (!uid_eq(job->user, user))
			continue;
		if (!is_roots(job) && nr++ == MAX_ACTIVE_OF_USER)
			break;
		if (!job->queued)
			queue_work(is_roots(job) ? root_workqueue : users_workqueue, &job->work);
		job->queued = true;
	}
}

static unsigned long time_limit(void)
{
	return msecs_to_jiffies(READ_ONCE(converter_timeout_ms));
}

enum job_step {
	LOAD_FILE,
	TEST_CONVERTER,
};

/* One step of a job, which has a thread to itself. */
struct thread_work {
	struct job *job;
	enum job_step step;
	struct uw_file_data *data;
	struct completion killable;
	bool done;
};

static int run_thread(void *argument)
{
	struct thread_work *work = argument;

	allow_kernel_signal(SIGKILL);
	complete(&work->killable);
	if (work->step == LOAD_FILE)
		uw_load(&work->job->source, work->data);
	else
		uw_test_converter(work->data);

	WRITE_ONCE(work->done, true);
	wake_up(&work->job->wait);
	return 0;
}

/* Return: whether @data has a result. It has none if the job was cancelled. */
static bool run_killably(struct job *job, enum job_step step, struct uw_file_data *data)
{
	struct thread_work work = { job, step, data };
	struct task_struct *thread = kthread_create(run_thread, &work, KBUILD_MODNAME);

	if (IS_ERR(thread)) {
		/* That is a result for a file, but says nothing of the converter. */
		data->file_fault = UW_FAULT_NO_MEMORY;
		return step == LOAD_FILE;
	}

	init_completion(&work.killable);
	get_task_struct(thread);
	wake_up_process(thread);
	wait_for_completion(&work.killable);

	wait_event_idle_timeout(job->wait, READ_ONCE(work.done) || READ_ONCE(job->cancelled),
				time_limit());
	send_sig(SIGKILL, thread, true);
	/* A read may outlast SIGKILL. Wait idly: kthread_stop() would trip the hung-task check. */
	wait_event_idle(job->wait, READ_ONCE(work.done));
	kthread_stop(thread);
	put_task_struct(thread);
	return !READ_ONCE(job->cancelled);
}

/* Only a file that is known to be good can show that the converter is broken. */
static noinline void check_converter(struct job *job)
{
	struct uw_file_data test = {};

	if (job->data->from_converter)
		uw_health_note(job->data);
	else if (uw_is_converter_fault(job->data->converter_fault) &&
		 run_killably(job, TEST_CONVERTER, &test))
		uw_health_note(&test);
}

/* A job that waited too long is dropped, so a backlog cannot pin the module for hours. */
static bool is_still_wanted(const struct job *job)
{
	return !READ_ONCE(job->cancelled) &&
	       !time_after(jiffies, job->file->load_started + time_limit());
}

static void run_job(struct work_struct *work)
{
	struct job *job = container_of(work, struct job, work);

	if (is_still_wanted(job) && run_killably(job, LOAD_FILE, job->data)) {
		check_converter(job);
		uw_file_publish(job->file, &job->source, job->data);
	} else {
		uw_file_data_free(job->data);
	}
	uw_source_put(&job->source);

	scoped_guard(mutex, &jobs_lock) {
		/* Pairs with is_loading(), after which the waiter reads the data. */
		smp_store_release(&job->file->loading, false);
		list_del(&job->node);
		queue_jobs_of(job->user);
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
 * uw_job_start() - have a file loaded, unless it is loaded or loading already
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

	if (!data || !job)
		return uw_count_fault(UW_FAULT_NO_MEMORY);

	job->user = uw_source_user(source, task);
	data->user = job->user;
	if (source->file) {
		job->users_fs = !uw_has_true_owner(file_inode(source->file));
		job->mount = file_user_path(source->file)->mnt;
		job->mounted_fs = job->mount->mnt_sb;
	}

	guard(mutex)(&jobs_lock);
	if (!wants_loading(file))
		return 0;

	if (!has_room_for(job))
		return uw_count_fault(UW_FAULT_BUSY);

	__module_get(THIS_MODULE);
	refcount_inc(&file->refs);
	job->file = file;
	job->data = no_free_ptr(data);
	job->source = uw_source_get(source);
	INIT_WORK(&job->work, run_job);
	init_waitqueue_head(&job->wait);
	WRITE_ONCE(file->load_started, jiffies);
	WRITE_ONCE(file->loading, true);
	list_add_tail(&job->node, &jobs);
	queue_jobs_of(no_free_ptr(job)->user);
	return 0;
}

static bool is_loading(struct uw_file *file)
{
	/* Pairs with the release in run_job(). */
	return smp_load_acquire(&file->loading);
}

/**
 * uw_job_wait() - wait for a file's job
 * @file: the file
 * @deadline: in jiffies; wait no longer than this
 * @max_wait: the limit in jiffies from the job's start, so that a slow
 *	file holds a task up once and not at each sample
 * @freezable: %TASK_FREEZABLE or %TASK_FREEZABLE_UNSAFE, or 0 if the task must not freeze
 *
 * Context: May sleep, killably.
 * Return: whether the job is done.
 */
bool uw_job_wait(struct uw_file *file, unsigned long deadline, unsigned long max_wait,
		 unsigned int freezable)
{
	unsigned long give_up = READ_ONCE(file->load_started) + max_wait;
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
	return !list_empty(&jobs);
}

/* Only unmounts in the initial user namespace are trusted: anybody can create another. */
static bool is_privileged(void)
{
	return current_user_ns() == &init_user_ns;
}

/* An unmount propagates to other mounts of the file system. */
static bool is_in_the_way(const struct job *job, const struct vfsmount *mount)
{
	return job->mount == mount || (job->mounted_fs == mount->mnt_sb && is_privileged());
}

static void cancel(struct job *job)
{
	WRITE_ONCE(job->cancelled, true);
	wake_up(&job->wait);

	/*
	 * A cancelled job only closes its file, so move it out from behind jobs that are stuck.
	 * But a user's FUSE server can block the close too, and must not stop other work with it.
	 */
	if (!job->queued || cancel_work(&job->work))
		queue_work(is_roots(job) ? uw_workqueue : cancelled_workqueue, &job->work);
	job->queued = true;
}

static void cancel_in_the_way(const struct vfsmount *mount)
{
	struct job *job;

	guard(mutex)(&jobs_lock);
	list_for_each_entry(job, &jobs, node) {
		if (!is_in_the_way(job, mount))
			continue;

		/* Others may need a file that the user only bind-mounted: wait, do not cancel. */
		job->awaited = true;
		if (is_privileged() || job->users_fs)
			cancel(job);
	}
}

static bool is_still_held(const struct vfsmount *mount)
{
	const struct job *job;

	guard(mutex)(&jobs_lock);
	list_for_each_entry(job, &jobs, node) {
		if (job->awaited && is_in_the_way(job, mount))
			return true;
	}
	return false;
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
	DEFINE_WAIT_FUNC(wait, woken_wake_function);
	long left = CANCEL_TIMEOUT;

	cancel_in_the_way(mount);
	/* Not wait_event(), since the condition takes a mutex. */
	add_wait_queue(&job_done, &wait);
	while (is_still_held(mount) && left && !fatal_signal_pending(current))
		left = wait_woken(&wait, TASK_KILLABLE, left);
	remove_wait_queue(&job_done, &wait);
}

int __init uw_jobs_init(void)
{
	root_workqueue = alloc_workqueue("unwind_user_root", WQ_UNBOUND, MAX_ACTIVE_OF_ROOT);
	users_workqueue = alloc_workqueue("unwind_user_users", WQ_UNBOUND, MAX_ACTIVE_OF_USERS);
	/* It has room for more than one user's jobs. */
	cancelled_workqueue = alloc_workqueue("unwind_user_cancelled", WQ_UNBOUND, WQ_MAX_ACTIVE);
	if (root_workqueue && users_workqueue && cancelled_workqueue)
		return 0;

	uw_jobs_exit();
	return -ENOMEM;
}

void uw_jobs_exit(void)
{
	if (cancelled_workqueue)
		destroy_workqueue(cancelled_workqueue);
	if (users_workqueue)
		destroy_workqueue(users_workqueue);
	if (root_workqueue)
		destroy_workqueue(root_workqueue);
}
