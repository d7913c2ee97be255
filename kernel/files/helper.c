// SPDX-License-Identifier: GPL-2.0
/*
 * Starts the converter as a user-mode helper without privilege, and keeps it for the next file,
 * since starting it costs many times as much as converting a small one.
 *
 * A file may take its helper over, and then decides the tables of those that come after it. So
 * a helper sees only the files of one user on one mounted file system.
 */
#include <linux/cleanup.h>
#include <linux/cred.h>
#include <linux/oom.h>
#include <linux/sched/signal.h>
#include <linux/sched/user.h>
#include <linux/umh.h>

#include "base/core.h"
#include "compat/symbols.h"
#include "helper.h"

/* Idle helpers of root, and again of all other users. */
#define MAX_IDLE	16
/* An older helper gets no more files, because its limit on CPU time covers them all. */
#define MAX_AGE		(10 * HZ)
/* A helper that gets no file for this long is killed. */
#define IDLE_TIME	HZ

UW_DEFINE_FUNCTION(alloc_uid);
UW_DEFINE_FUNCTION(free_uid);
UW_DEFINE_FUNCTION(set_cred_ucounts);

/* Protects the list, and each helper's pid, thread and idle_since. */
static DEFINE_SPINLOCK(helpers_lock);
static LIST_HEAD(helpers);	/* most recently used first */

/*
 * The helper cannot give up root by itself: SELinux may deny it the capabilities for that.
 *
 * Its real and effective groups differ, so that a process with its user ID cannot trace it
 * even before it has entered its sandbox. The one capability lets exec find the converter
 * in a directory that only root may search, and exec then drops it.
 */
static int drop_privilege(struct cred *cred, unsigned int id)
{
	struct user_struct *user = uw_kernel(alloc_uid)(KUIDT_INIT(id));
	struct group_info *no_groups;

	if (!user)
		return -ENOMEM;
	uw_kernel(free_uid)(cred->user);
	cred->user = user;

	no_groups = groups_alloc(0);
	if (!no_groups)
		return -ENOMEM;
	set_groups(cred, no_groups);
	put_group_info(no_groups);

	cred->uid = user->uid;
	cred->euid = user->uid;
	cred->suid = user->uid;
	cred->fsuid = user->uid;
	cred->gid = KGIDT_INIT(UW_NO_GROUP);
	cred->egid = KGIDT_INIT(id);
	cred->sgid = cred->egid;
	cred->fsgid = cred->egid;

	cap_clear(cred->cap_bset);
	cap_clear(cred->cap_inheritable);
	cap_clear(cred->cap_ambient);
	cap_clear(cred->cap_permitted);
	cap_raise(cred->cap_permitted, CAP_DAC_OVERRIDE);
	cred->cap_effective = cred->cap_permitted;
	return uw_kernel(set_cred_ucounts)(cred);
}

/* Context: Under the lock, which orders this with a change of the thread's nice value. */
static void follow_thread(const struct uw_helper *helper)
{
	struct task_struct *task;

	guard(rcu)();
	task = pid_task(helper->pid, PIDTYPE_PID);
	if (task)
		set_user_nice(task, task_nice(helper->thread));
}

/* Passes a new nice value of a job's @thread on to the helper that it is using. */
void uw_helpers_renice(struct task_struct *thread)
{
	const struct uw_helper *helper;

	guard(spinlock)(&helpers_lock);
	list_for_each_entry(helper, &helpers, node) {
		if (helper->thread == thread)
			follow_thread(helper);
	}
}

/* Runs in the helper before its exec. */
static int set_up_helper(struct subprocess_info *info, struct cred *cred)
{
	struct uw_helper *helper = info->data;

	scoped_guard(spinlock, &helpers_lock) {
		helper->pid = get_pid(task_tgid(current));
		follow_thread(helper);
	}

	/* The helper is outside the requester's cgroup, so let the OOM killer pick it first. */
	current->signal->oom_score_adj = OOM_SCORE_ADJ_MAX;
	return uw_proxies_install(helper->proxies) ?: drop_privilege(cred, helper->clearance.id);
}

static int execute(struct uw_helper *helper, char *path)
{
	char *argv[3] = { path, "helper" };
	char *envp[1] = {};
	struct subprocess_info *info;
	int error;

	info = call_usermodehelper_setup(path, argv, envp, GFP_KERNEL, set_up_helper, NULL, helper);
	if (!info)
		return -ENOMEM;

	/* Wait only for the exec: UMH_WAIT_PROC would hold up suspend until the helper exits. */
	error = call_usermodehelper_exec(info, UMH_WAIT_EXEC);

	/* A kernel with helpers configured out reports success, and runs nothing. */
	return error ?: helper->pid ? 0 : -ENOENT;
}

/* Kills @helper, which the caller is using. Afterwards nothing reads its source. */
void uw_helper_end(struct uw_helper *helper)
{
	scoped_guard(spinlock, &helpers_lock)
		list_del(&helper->node);
	kill_pid(helper->pid, SIGKILL, 1);
	uw_proxies_drain(helper->proxies);
	uw_proxies_put(helper->proxies);
	put_pid(helper->pid);
	kfree(helper);
}

/**
 * uw_helper_start() - start a new helper on a file
 * @clearance: what it may be given later
 * @path: the converter
 * @source: the file
 * @log: gets its reads
 *
 * Context: A job's thread, which pins the module.
 * Return: the helper, for uw_helper_keep() or uw_helper_end(); or an error.
 */
struct uw_helper *uw_helper_start(const struct uw_clearance *clearance, char *path,
				  const struct uw_source *source, struct uw_read_log *log)
{
	struct uw_helper *helper = kzalloc(sizeof(*helper), GFP_KERNEL);
	int error;

	if (helper)
		helper->proxies = uw_proxies_new(source, log);
	if (!helper || !helper->proxies) {
		kfree(helper);
		return ERR_PTR(-ENOMEM);
	}

	helper->clearance = *clearance;
	helper->thread = current;
	helper->started = jiffies;
	scoped_guard(spinlock, &helpers_lock)
		list_add(&helper->node, &helpers);

	error = execute(helper, path);
	if (error)
		uw_helper_end(helper);
	return error ? ERR_PTR(error) : helper;
}

static bool is_same(const struct uw_clearance *a, const struct uw_clearance *b)
{
	return uid_eq(a->user, b->user) && a->fs == b->fs && a->space == b->space &&
	       a->generation == b->generation && a->id == b->id;
}

/* Return: a helper that has been idle for @time, and has @clearance unless that is %NULL. */
static struct uw_helper *take_idle(const struct uw_clearance *clearance, unsigned long time)
{
	struct uw_helper *helper;

	guard(spinlock)(&helpers_lock);
	list_for_each_entry(helper, &helpers, node) {
		if (!helper->thread && jiffies - helper->idle_since >= time &&
		    (!clearance || is_same(&helper->clearance, clearance))) {
			helper->thread = current;
			follow_thread(helper);
			return helper;
		}
	}
	return NULL;
}

/* As uw_helper_start(), with an idle helper. Return: %NULL if there is none. */
struct uw_helper *uw_helper_reuse(const struct uw_clearance *clearance,
				  const struct uw_source *source, struct uw_read_log *log)
{
	struct uw_helper *helper;

	while ((helper = take_idle(clearance, 0)) &&
	       !uw_proxies_resume(helper->proxies, source, log))
		uw_helper_end(helper);
	return helper;
}

/* Context: May sleep. */
void uw_helpers_end_idle(void)
{
	struct uw_helper *helper;

	while ((helper = take_idle(NULL, 0)))
		uw_helper_end(helper);
}

static void sweep(struct work_struct *work);
static DECLARE_DELAYED_WORK(sweep_work, sweep);

static void sweep(struct work_struct *work)
{
	struct uw_helper *helper;

	while ((helper = take_idle(NULL, IDLE_TIME)))
		uw_helper_end(helper);
	if (!list_empty(&helpers))
		queue_delayed_work(uw_workqueue, &sweep_work, IDLE_TIME / 2);
}

static bool is_roots(const struct uw_helper *helper)
{
	return uid_eq(helper->clearance.user, GLOBAL_ROOT_UID);
}

static bool make_idle(struct uw_helper *helper)
{
	const struct uw_helper *other;
	unsigned int nr_idle = 0;

	guard(spinlock)(&helpers_lock);
	list_for_each_entry(other, &helpers, node)
		nr_idle += !other->thread && is_roots(other) == is_roots(helper);
	if (nr_idle >= MAX_IDLE)
		return false;

	helper->thread = NULL;
	helper->idle_since = jiffies;
	list_move(&helper->node, &helpers);
	return true;
}

/* Keeps @helper, which has done well, for another file; or else ends it. */
void uw_helper_keep(struct uw_helper *helper)
{
	if ((helper->clearance.fs || helper->clearance.space) &&
	    time_before(jiffies, helper->started + MAX_AGE) && uw_proxies_park(helper->proxies) &&
	    make_idle(helper))
		queue_delayed_work(uw_workqueue, &sweep_work, IDLE_TIME);
	else
		uw_helper_end(helper);
}

/* The converter is profiled like any program, but must not wait for its own work. */
bool uw_current_is_converter(void)
{
	const struct uw_helper *helper;

	guard(spinlock)(&helpers_lock);
	list_for_each_entry(helper, &helpers, node) {
		if (helper->pid == task_tgid(current))
			return true;
	}
	return false;
}

int __init uw_helpers_init(void)
{
	return uw_find_function(alloc_uid) ?: uw_find_function(free_uid) ?:
	       uw_find_function(set_cred_ucounts);
}

void uw_helpers_exit(void)
{
	cancel_delayed_work_sync(&sweep_work);
	uw_helpers_end_idle();
	uw_proxies_exit();
}
