// SPDX-License-Identifier: GPL-2.0
/*
 * Starts and stops the watch: the hooks on mmap, munmap and context switches. They cost every task
 * something, so they are attached only while somebody collects stacks. Without them a map cannot be
 * kept up to date, so all maps are dropped when the watch ends. Tables stay.
 */
#include <linux/cleanup.h>
#include <linux/rwsem.h>

#include "base/core.h"
#include "base/stats.h"
#include "compat/ftrace.h"
#include "compat/symbols.h"
#include "space.h"
#include "watch.h"

#define IDLE_INTERVAL	(2 * HZ)

/* Held for reading by whoever makes a map, and for writing to end the watch. */
static DECLARE_RWSEM(watch_sem);
static DEFINE_MUTEX(start_lock);
static const struct uw_watch_hooks *hooks __ro_after_init;
static atomic_t nr_holds;

static void check_idle(struct work_struct *work);
static DECLARE_DELAYED_WORK(idle_work, check_idle);

/* scripts/check-indirect-calls knows this function and the next by name. */
static noinline int start_watching(void)
{
	int error;

	guard(mutex)(&start_lock);
	if (uw_spaces_are_watched())
		return 0;

	error = hooks->attach();
	if (error)
		return error;

	uw_spaces_start_watching();
	queue_delayed_work(uw_workqueue, &idle_work, IDLE_INTERVAL);
	return 0;
}

static noinline void stop_watching(void)
{
	uw_spaces_stop_watching();
	hooks->detach();
}

static bool is_wanted(void)
{
	return atomic_read(&nr_holds) || uw_callchain_users_exist() ||
	       (IS_ENABLED(CONFIG_UNWIND_USER_TRACE) &&
		IS_ENABLED(CONFIG_USER_STACKTRACE_SUPPORT) && uw_trace_option_is_set());
}

static void check_idle(struct work_struct *work)
{
	static unsigned long last_walks;
	unsigned long walks = uw_stat(UW_STAT_WALKS);
	bool stopped = false;

	uw_files_tick();

	/* Only try: a reader may be stuck on an mmap lock, and a waiting writer blocks the rest. */
	if (walks == last_walks && !is_wanted() && down_write_trylock(&watch_sem)) {
		stopped = !is_wanted();
		if (stopped)
			stop_watching();
		up_write(&watch_sem);
	}

	last_walks = walks;
	if (!stopped)
		queue_delayed_work(uw_workqueue, &idle_work, IDLE_INTERVAL);
}

/**
 * uw_watch_begin() - make sure that changes to mappings are seen, until uw_watch_end()
 *
 * Context: May sleep, and takes ftrace's locks. The mmap lock must not be held.
 * Return: 0, or a negative errno.
 */
int uw_watch_begin(void)
{
	int error = down_read_killable(&watch_sem);

	if (error || uw_spaces_are_watched())
		return error;

	error = start_watching();
	if (error)
		up_read(&watch_sem);
	return error;
}

/*
 * As uw_watch_begin(), but only if the watch is on and not ending. Its own hooks must not
 * start it again, or it would never end on a machine that keeps starting programs.
 */
bool uw_watch_join(void)
{
	if (!down_read_trylock(&watch_sem))
		return false;
	if (uw_spaces_are_watched())
		return true;

	up_read(&watch_sem);
	return false;
}

void uw_watch_end(void)
{
	up_read(&watch_sem);
}

/* As uw_watch_begin(), but for any length of time, until uw_watch_release(). */
int uw_watch_hold(void)
{
	int error = uw_watch_begin();

	if (!error) {
		atomic_inc(&nr_holds);
		uw_watch_end();
	}
	return error;
}

void uw_watch_release(void)
{
	atomic_dec(&nr_holds);
}

void uw_watch_if_wanted(void)
{
	if (is_wanted() && !uw_watch_begin())
		uw_watch_end();
}

void __init uw_watch_init(const struct uw_watch_hooks *watch_hooks)
{
	hooks = watch_hooks;
}

/* Context: Nobody can begin the watch any more. */
void uw_watch_exit(void)
{
	cancel_delayed_work_sync(&idle_work);
	if (uw_spaces_are_watched())
		stop_watching();
}
