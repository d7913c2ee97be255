// SPDX-License-Identifier: GPL-2.0
/*
 * Loads files on two workqueues: one for root's files, and one for those of all other users.
 * Each of those users has only a few jobs on it at a time, so that they take turns. Jobs that
 * nobody needs yet have a third workqueue and limits of their own, and give way to the others.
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
#include "helper.h"
#include "jobs.h"
#include "loader.h"
#include "store.h"

/* A cancelled job ends at once, unless it is amid a large table or a read that hangs. */
#define CANCEL_TIMEOUT	(10 * HZ)

/* Jobs that run at once: root's, those of one other user, and those of all other users. */
#define MAX_ACTIVE_OF_ROOT	clamp(num_online_cpus(), 4U, 16U)
#define MAX_ACTIVE_OF_USER	4
#define MAX_ACTIVE_OF_USERS	12
/* Jobs that run ahead of need at once: root's, and again those of all other users. */
#define MAX_ACTIVE_AHEAD	2
/* Jobs of one urgency that run or wait: of any one user, and of all but root. */
#define MAX_JOBS_OF_USER	256
#define MAX_JOBS_OF_USERS	768
/* Generated code gets one part in this many of those. Such a job holds a copy of the code. */
#define SNAPSHOT_WEIGHT		4

/* Against one busy task, these get a thirtieth and nine tenths of a CPU. */
#define NICE_AHEAD	15
#define NICE_OF_ROOT	(-10)

static unsigned int converter_timeout_ms = 30000;
module_param(converter_timeout_ms, uint, 0644);
MODULE_PARM_DESC(converter_timeout_ms,
		 "Time after which reading and converting a file is given up");

/* Loads one file. A job pins the module and the file; its const pointers are only compared. */
struct uw_job {
	struct list_head node;
	struct work_struct work;
	wait_queue_head_t wait;		/* for its thread, promotion or cancellation */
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

/* Protects the list, each job's flags, each file's job, and the listener. */
static DEFINE_SPINLOCK(jobs_lock);
static LIST_HEAD(jobs);		/* oldest first */
static struct delayed_work *listener;
static DECLARE_WAIT_QUEUE_HEAD(job_done);
static struct workqueue_struct *root_workqueue, *users_workqueue, *ahead_workqueue,
			       *cancelled_workqueue;

static bool is_roots(const struct uw_job *job)
{
	return uid_eq(job->user, GLOBAL_ROOT_UID);
}

static bool is_ahead(const struct uw_job *job)
{
	return READ_ONCE(job->file->ahead);
}

static bool has_room_for(const struct uw_job *new, bool is_snapshot, bool ahead)
{
	unsigned int of_user = 0, of_users = 0, weight = is_snapshot ? SNAPSHOT_WEIGHT : 1;
	const struct uw_job *job;

	list_for_each_entry(job, &jobs, node) {
		if (is_ahead(job) != ahead)
			continue;
		of_user += weight * uid_eq(job->user, new->user);
		of_users += weight * !is_roots(job);
	}
	return of_user < MAX_JOBS_OF_USER && (is_roots(new) || of_users < MAX_JOBS_OF_USERS);
}

/* Queues as many of @user's oldest needed jobs as may be on the workqueue. */
static void queue_jobs_of(kuid_t user)
{
	unsigned int nr = 0;
	struct uw_job *job;

	list_for_each_entry(job, &jobs, node) {
		if (!uid_eq(job->user, user) || is_ahead(job))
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

static bool is_overdue(const struct uw_job *job)
{
	return time_after(jiffies, READ_ONCE(job->file->load_started) + time_limit());
}

/* Return: the smallest job that may run ahead now. Other users cannot hold up root's. */
static struct uw_job *next_ahead(bool of_root)
{
	struct uw_job *job, *smallest = NULL;
	unsigned int nr_active = 0;

	list_for_each_entry(job, &jobs, node) {
		/* A job that is overdue is stuck in a read, and takes no CPU time. */
		if (!is_ahead(job) && !is_overdue(job) && (is_roots(job) || !of_root))
			return NULL;
		if (is_roots(job) != of_root || !is_ahead(job))
			continue;
		if (job->queued)
			nr_active++;
		else if (!smallest || job->source.size < smallest->source.size)
			smallest = job;
	}
	return nr_active < MAX_ACTIVE_AHEAD ? smallest : NULL;
}

static void queue_jobs(kuid_t user)
{
	struct uw_job *job;

	queue_jobs_of(user);
	while ((job = next_ahead(true) ?: next_ahead(false))) {
		job->queued = true;
		queue_work(ahead_workqueue, &job->work);
	}
}

static void expire_jobs(struct work_struct *work);
static DECLARE_DELAYED_WORK(expiry_work, expire_jobs);

enum job_step {
	LOAD_FILE,
	TEST_CONVERTER,
};

/* One step of a job, which has a thread to itself. */
struct thread_work {
	struct uw_job *job;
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

static void set_priority(const struct uw_job *job, struct task_struct *thread, bool ahead)
{
	set_user_nice(thread, ahead ? NICE_AHEAD : is_roots(job) ? NICE_OF_ROOT : 0);
	uw_helpers_renice(thread);
}

/* Waits for the thread until the time limit, which starts afresh if the job is promoted. */
static void supervise(struct thread_work *work, struct task_struct *thread)
{
	struct uw_job *job = work->job;
	bool ahead;

	do {
		ahead = is_ahead(job);
		set_priority(job, thread, ahead);
		wait_event_idle_timeout(job->wait, READ_ONCE(work->done) ||
					READ_ONCE(job->cancelled) || ahead != is_ahead(job),
					time_limit());
	} while (ahead != is_ahead(job));

	/* umount may be waiting for it to end. */
	if (ahead)
		set_priority(job, thread, false);
}

/*
 * Return: whether @data has a result. It has none if the job was cancelled, or ran out of time
 * while it gave way to everything else.
 */
static bool run_killably(struct uw_job *job, enum job_step step, struct uw_file_data *data)
{
	struct thread_work work = { job, step, data };
	struct task_struct *thread = kthread_create(run_thread, &work, KBUILD_MODNAME);
	bool starved;

	if (IS_ERR(thread)) {
		/* That is a result for a file, but says nothing of the converter. */
		data->file_fault = UW_FAULT_NO_MEMORY;
		return step == LOAD_FILE;
	}

	init_completion(&work.killable);
	get_task_struct(thread);
	set_priority(job, thread, false);
	wake_up_process(thread);
	wait_for_completion(&work.killable);

	supervise(&work, thread);
	starved = is_ahead(job) && !READ_ONCE(work.done);
	send_sig(SIGKILL, thread, true);
	/* A read may outlast SIGKILL. Wait idly: kthread_stop() would trip the hung-task check. */
	wait_event_idle(job->wait, READ_ONCE(work.done));
	kthread_stop(thread);
	put_task_struct(thread);
	return !starved && !READ_ONCE(job->cancelled);
}

/* Only a file that is known to be good can show that the converter is broken. */
static noinline void check_converter(struct uw_job *job)
{
	struct uw_file_data test = {};

	if (job->data->converted)
		uw_health_note(job->data);
	else if (uw_is_converter_fault(job->data->converter_fault) &&
		 run_killably(job, TEST_CONVERTER, &test))
		uw_health_note(&test);
}

/* A job that waited too long is dropped, so a backlog cannot pin the module for hours. */
static bool is_still_wanted(const struct uw_job *job)
{
	return !READ_ONCE(job->cancelled) && !is_overdue(job);
}

/* Return: whether the job has a result to publish. */
static bool load(struct uw_job *job)
{
	struct inode *inode = job->source.file ? file_inode(job->source.file) : NULL;

	if (inode)
		uw_file_mark(job->file, inode);
	WRITE_ONCE(job->file->tried, true);
	if (uw_store_postpone(job->file) || !run_killably(job, LOAD_FILE, job->data))
		return false;

	check_converter(job);
	if (inode)
		uw_file_revalidate(job->file, inode, job->data);
	return true;
}

static void run_job(struct work_struct *work)
{
	struct uw_job *job = container_of(work, struct uw_job, work);

	if (is_still_wanted(job) && load(job))
		uw_store_publish(job->file, job->data);
	else
		uw_file_data_free(job->data);
	uw_source_put(&job->source);

	scoped_guard(spinlock, &jobs_lock) {
		WRITE_ONCE(job->file->ahead, false);
		/* Pairs with uw_file_is_loading(), whose caller then reads the data. */
		smp_store_release(&job->file->job, NULL);
		list_del(&job->node);
		queue_jobs(job->user);
		if (listener)
			mod_delayed_work(uw_workqueue, listener, 0);
	}
	wake_up_all(&job_done);

	uw_file_put(job->file);
	kfree(job);
	module_put(THIS_MODULE);
}

/* Context: Any context. */
bool uw_file_is_loading(struct uw_file *file)
{
	/* Pairs with the release in run_job(). */
	return smp_load_acquire(&file->job);
}

static void promote(struct uw_file *file)
{
	if (!file->ahead || !has_room_for(file->job, false, false))
		return;

	WRITE_ONCE(file->load_started, jiffies);
	WRITE_ONCE(file->ahead, false);
	wake_up(&file->job->wait);
	queue_jobs(file->job->user);
}

/* Makes the job of @file, if any, a needed one. Context: Process context; does not sleep. */
void uw_job_hurry(struct uw_file *file)
{
	if (!READ_ONCE(file->ahead))
		return;

	guard(spinlock)(&jobs_lock);
	promote(file);
}

static bool wants_job(struct uw_file *file, bool ahead)
{
	guard(rcu)();
	return !uw_file_is_loading(file) && !(ahead && READ_ONCE(file->tried)) &&
	       uw_file_wants_loading(file);
}

static int add_job(struct uw_file *file, const struct uw_source *source, struct task_struct *task,
		   bool ahead, gfp_t gfp)
{
	struct uw_file_data *data __free(kfree) = kzalloc(sizeof(*data), gfp | __GFP_ACCOUNT);
	struct uw_job *job __free(kfree) = kzalloc(sizeof(*job), gfp);

	if (!data || !job)
		return uw_count_fault(UW_FAULT_NO_MEMORY);

	job->user = uw_source_user(source, task);
	data->user = job->user;
	if (source->file) {
		job->users_fs = !uw_has_true_owner(file_inode(source->file));
		job->mount = file_user_path(source->file)->mnt;
		job->mounted_fs = job->mount->mnt_sb;
	}

	guard(spinlock)(&jobs_lock);
	if (!wants_job(file, ahead))
		return 0;

	if (!has_room_for(job, source->snapshot, ahead))
		return ahead ? -EBUSY : uw_count_fault(UW_FAULT_BUSY);

	__module_get(THIS_MODULE);
	refcount_inc(&file->refs);
	job->file = file;
	job->data = no_free_ptr(data);
	job->source = uw_source_get(source);
	INIT_WORK(&job->work, run_job);
	init_waitqueue_head(&job->wait);
	WRITE_ONCE(file->load_started, jiffies);
	WRITE_ONCE(file->ahead, ahead);
	WRITE_ONCE(file->job, job);
	list_add_tail(&job->node, &jobs);
	queue_jobs(no_free_ptr(job)->user);
	if (ahead)
		queue_delayed_work(uw_workqueue, &expiry_work, HZ);
	return 0;
}

/**
 * uw_job_start() - have a file loaded, unless it is loaded or loading already
 * @file: the file, of which the caller has a reference
 * @source: its bytes
 * @task: whom it is wanted for
 * @urgency: %UW_NEEDED also promotes a job that is under way
 * @gfp: for the job
 *
 * Context: Process context, with the module pinned. Sleeps only if @gfp does.
 * Return: 0, or a negative errno.
 */
int uw_job_start(struct uw_file *file, const struct uw_source *source, struct task_struct *task,
		 enum uw_urgency urgency, gfp_t gfp)
{
	bool ahead = urgency == UW_AHEAD;
	int error = 0;

	/* A read from a user's file system may hang or download, which is too much for a guess. */
	if (wants_job(file, ahead) && (!ahead || uw_source_is_owned(source)))
		error = add_job(file, source, task, ahead, gfp | __GFP_NOWARN);
	if (!ahead)
		uw_job_hurry(file);
	return error;
}

/* Has @work run after each job. Once this returns, the previous work is not queued again. */
void uw_jobs_notify(struct delayed_work *work)
{
	guard(spinlock)(&jobs_lock);
	listener = work;
}

/**
 * uw_job_wait() - wait for a file's job, for as long as it takes
 * @file: the file
 *
 * Context: Sleeps killably, and may freeze with the caller's locks held.
 * Return: 0 or -EINTR.
 */
int uw_job_wait(struct uw_file *file)
{
	unsigned int state = TASK_KILLABLE | TASK_NOLOAD | TASK_FREEZABLE_UNSAFE;

	return wait_event_state(job_done, !uw_file_is_loading(file), state) ? -EINTR : 0;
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
static bool is_in_the_way(const struct uw_job *job, const struct vfsmount *mount)
{
	return job->mount == mount || (job->mounted_fs == mount->mnt_sb && is_privileged());
}

static void cancel(struct uw_job *job)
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

/* A job ahead of need may never get its turn, and holds its file meanwhile. */
static void expire_jobs(struct work_struct *work)
{
	struct uw_job *job;

	guard(spinlock)(&jobs_lock);
	queue_jobs(INVALID_UID);
	list_for_each_entry(job, &jobs, node) {
		if (!is_ahead(job) || job->queued)
			continue;
		if (is_overdue(job))
			cancel(job);
		else
			queue_delayed_work(uw_workqueue, &expiry_work, HZ);
	}
}

static void cancel_in_the_way(const struct vfsmount *mount)
{
	struct uw_job *job;

	guard(spinlock)(&jobs_lock);
	list_for_each_entry(job, &jobs, node) {
		if (!is_in_the_way(job, mount))
			continue;

		/* Others may need a file that the user only bind-mounted: wait, do not cancel. */
		job->awaited = true;
		if (is_privileged() || job->users_fs || is_ahead(job))
			cancel(job);
	}
}

static bool is_still_held(const struct vfsmount *mount)
{
	const struct uw_job *job;

	guard(spinlock)(&jobs_lock);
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
	cancel_in_the_way(mount);
	wait_event_killable_timeout(job_done, !is_still_held(mount), CANCEL_TIMEOUT);
}

int __init uw_jobs_init(void)
{
	root_workqueue = alloc_workqueue("unwind_user_root", WQ_UNBOUND, MAX_ACTIVE_OF_ROOT);
	users_workqueue = alloc_workqueue("unwind_user_users", WQ_UNBOUND, MAX_ACTIVE_OF_USERS);
	ahead_workqueue = alloc_workqueue("unwind_user_ahead", WQ_UNBOUND, 0);
	/* It has room for more than one user's jobs. */
	cancelled_workqueue = alloc_workqueue("unwind_user_cancelled", WQ_UNBOUND, WQ_MAX_ACTIVE);
	if (root_workqueue && users_workqueue && ahead_workqueue && cancelled_workqueue)
		return 0;

	uw_jobs_exit();
	return -ENOMEM;
}

void uw_jobs_exit(void)
{
	cancel_delayed_work_sync(&expiry_work);
	if (cancelled_workqueue)
		destroy_workqueue(cancelled_workqueue);
	if (ahead_workqueue)
		destroy_workqueue(ahead_workqueue);
	if (users_workqueue)
		destroy_workqueue(users_workqueue);
	if (root_workqueue)
		destroy_workqueue(root_workqueue);
}
